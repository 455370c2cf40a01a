"""`crossvoice cache`."""

from typer import Typer

from crossvoice.cli.options import AsJson
from crossvoice.cli.output import show

cache = Typer(help="Show or clear the cache of features and transcripts.", no_args_is_help=True, rich_markup_mode=None)


@cache.command("show")
def describe(as_json: AsJson = False) -> None:
    """Show where the cache is, and how full."""
    from crossvoice.runtime.cache import the_cache

    folder, size, limit = the_cache().folder, the_cache().size(), the_cache().limit
    record = {"path": str(folder), "bytes": size, "limit": limit}
    show(record, [f"{folder} holds {size / 1e9:.2f} GB of at most {limit / 1e9:g} GB."], as_json=as_json)


@cache.command()
def clear(as_json: AsJson = False) -> None:
    """Remove every entry. Models, galleries and downloaded networks are not touched."""
    from crossvoice.runtime.cache import the_cache

    the_cache().clear()
    describe(as_json)
