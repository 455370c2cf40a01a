"""The packages form a stack: each imports only from those before it."""

import ast
import re
from graphlib import TopologicalSorter
from pathlib import Path

import crossvoice

ROOT = Path(crossvoice.__file__).parent
ARCHITECTURE = (Path(__file__).parents[1] / "docs" / "architecture.md").read_text(encoding="utf-8")
ORDER = ["errors", "arrays", *re.findall(r"^\| `(\w+)/`", ARCHITECTURE, re.MULTILINE)]


def test_no_package_imports_from_one_further_down_the_documented_list():
    backward = [
        f"{path.relative_to(ROOT)} imports {imported}"
        for path in ROOT.glob("*/**/*.py")
        for imported in re.findall(r"from crossvoice\.(\w+)", path.read_text(encoding="utf-8"))
        if ORDER.index(imported) > ORDER.index(path.relative_to(ROOT).parts[0])
    ]
    assert not backward


def test_no_modules_import_each_other_in_a_circle():
    imports = {
        ".".join(path.relative_to(ROOT.parent).with_suffix("").parts): {
            name
            for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
            if isinstance(node, ast.ImportFrom)
            for name in (node.module, *(f"{node.module}.{each.name}" for each in node.names))
        }
        for path in ROOT.rglob("*.py")
    }
    assert set(TopologicalSorter(imports).static_order()) >= set(imports)
