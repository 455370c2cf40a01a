"""Write reference.md from the docstrings of the public names: `python docs/reference.py`."""

import ast
import inspect
import re
from itertools import pairwise
from pathlib import Path

PAGE = Path(__file__).with_suffix(".md")
PACKAGE = Path(__file__).parents[1] / "src" / "crossvoice"
SECTIONS = {  # the beginnings of the names of each one's modules
    "Comparing, verifying and identifying": ("verification", "calibration.decision", "report.case_page"),
    "Training and scoring": ("formats", "model", "setup", "systems.embedding.embedders"),
    "Your own encoder or back end": ("systems.embedding.custom",),
    "Corpora, trials, scores and vectors": ("corpus",),
    "Audio": ("audio",),
    "Evaluation and studies": ("metrics", "report.evaluation_page", "report.study", "study"),
    "Transcripts": ("transcript",),
    "The cache, the cluster and errors": ("runtime", "errors"),
}
INTRODUCTION = """\
# Python reference

Every name here is imported from `crossvoice`. Names from its submodules may change. `python docs/reference.py` writes
this page from the docstrings.

- A path may be a `str` or a `Path`. `ModelOrPath` is a `Model`, a path, `"built-in"`, or None for
  [your default model](setup.md). `Clips` is one `Clip` or a list of them, and `Paths` is one path or a list.
- An LLR is a natural logarithm, times are in seconds, and error rates are fractions.
- `Floats`, `Ints` and `Bools` are NumPy arrays, whose shapes are given in brackets.
- Bad input raises `CrossvoiceError`. So does a function that writes, where it would replace a file that is not its own
  [earlier output](outputs.md), unless it is given `overwrite=True`.
- Notes, such as the name of a recording that was left out, go to the logger `crossvoice`.

In the examples, `ana-1.opus` and `ana-2.opus` are of one speaker and `ben.opus` is of another. The corpora have the
conditions `mic` and `phone`, and `study.toml` is a [study](studies.md) of `gmm-ubm`. Each example starts from this:

```pycon
>>> from pathlib import Path
>>> import numpy as np
>>> import crossvoice as cv
>>> model = cv.load_model()
>>> train, enroll, test = map(cv.read_corpus, ["train.csv", "enroll.csv", "test.csv"])
>>> trials = cv.read_trials("trials.txt")
>>> scored = cv.score_trials(model, enroll, test, trials)
```"""


def page() -> str:
    exports = re.findall(r"from \.(\S+) import (\w+)", (PACKAGE / "__init__.pyi").read_text(encoding="utf-8"))
    parts = [INTRODUCTION]
    for title, modules in SECTIONS.items():
        # Functions come before the types that they take and return.
        names = sorted(((name, at) for at, name in exports if at.startswith(modules)), key=lambda x: x[0].swapcase())
        parts += [f"## {title}", ", ".join(f"[`{name}`](#{_anchor(name, exports)})" for name, _ in names)]
        parts += [entry(name, module) for name, module in names]
    return "\n\n".join(parts) + "\n"


def entry(name: str, module: str) -> str:
    """A name's declaration, its docstring, the methods that the docstring mentions, and its example."""
    lines = (PACKAGE / f"{module.replace('.', '/')}.py").read_text(encoding="utf-8").splitlines()
    for node, following in pairwise([*ast.parse("\n".join(lines)).body, None]):
        if getattr(node, "name", None) == name:
            docstring = ast.get_docstring(node)
            break
        if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == name:
            docstring = inspect.cleandoc(following.value.value)
            break
    prose, prompt, example = docstring.partition("\n\n>>> ")
    declaration = _declaration(node, lines)
    for member in node.body if isinstance(node, ast.ClassDef) else ():
        if isinstance(member, ast.AnnAssign):
            declaration += _declaration(member, lines)
        elif isinstance(member, ast.FunctionDef) and (
            member.name in ("__init__", "__call__") or f"`{member.name}`" in prose
        ):
            summary = (ast.get_docstring(member) or "").splitlines()
            declaration += ["", *(f"    @{mark.id}" for mark in member.decorator_list), *_declaration(member, lines)]
            declaration += [f"        # {line}" for line in summary if line]
    code = "\n".join(declaration).replace(f"class {name}:\n\n", f"class {name}:\n")
    return f"### {name}\n\n```py\n{code}\n```\n\n{prose}\n\n```pycon\n{prompt.lstrip()}{example}\n```"


def _declaration(node: ast.stmt, lines: list[str]) -> list[str]:
    """Its lines as the source has them, with their comments and without a body."""
    if isinstance(node, ast.ClassDef):
        return [f"class {node.name}:"]
    last = max(node.lineno, node.body[0].lineno - 1) if isinstance(node, ast.FunctionDef) else node.end_lineno
    return lines[node.lineno - 1 : last]


def _anchor(name: str, exports: list[tuple[str, str]]) -> str:
    """Anchors ignore case, so a class that shares a function's name gets a number, being the later on the page."""
    return name.lower() + "-1" * any(other == name.lower() != name for _, other in exports)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
