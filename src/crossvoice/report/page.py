"""One self-contained HTML page, with its figures also saved beside it."""

import re
from base64 import b64encode
from collections.abc import Mapping
from glob import escape
from importlib.metadata import version
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.figure import Figure

from crossvoice.report.canvas import rendered
from crossvoice.report.matrices import header_groups
from crossvoice.runtime.outputs import Kind, check_outputs, writing

_TEMPLATES = Environment(
    loader=PackageLoader("crossvoice.report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.globals["header_groups"] = header_groups


def write_page(
    kind: Kind,
    path: Path,
    figures: Mapping[str, Figure],
    *,
    overwrite: bool,
    figure_files: bool = True,
    **context: object,
) -> None:
    """Render the template named after `kind`. It finds each figure's data address in `images[name]`.

    With `figure_files`, the figure `det` of `out.html` is also saved as `out-det.svg` and `out-det.pdf`.
    """
    files, images = {}, {}
    for name, figure in figures.items():
        svg = rendered(figure, "svg")
        images[name] = f"data:image/svg+xml;base64,{b64encode(svg).decode()}"
        if figure_files:
            files[path.with_name(f"{path.stem}-{name}.svg")] = svg
            files[path.with_name(f"{path.stem}-{name}.pdf")] = rendered(figure, "pdf")
    page = _TEMPLATES.get_template(f"{kind}.html").render(images=images, version=version("crossvoice"), **context)
    files[path] = page.encode(errors="backslashreplace")  # a name or an argument may hold bytes that are not text
    check_outputs(kind, files, overwrite=overwrite)
    for file, content in files.items():
        with writing(kind, file, overwrite=overwrite) as partial:
            partial.write_bytes(content)


def page_files(path: Path, figure_names: str) -> list[Path]:
    """The page, and the files beside it that would be replaced by figures whose names match this expression."""
    name = re.compile(rf"{re.escape(path.stem)}-(?:{figure_names})\.(?:svg|pdf)")
    return [path, *sorted(file for file in path.parent.glob(f"{escape(path.stem)}-*") if name.fullmatch(file.name))]
