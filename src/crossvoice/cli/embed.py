"""`crossvoice embed`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Option

from crossvoice.cli import options
from crossvoice.cli.output import prepare_outputs, show


def embed(
    corpus: Annotated[Path, Argument(help="A corpus, or a folder of audio files.")],
    out: Annotated[Path, Option(help="An .ark or .npz file. Labels go beside it, in OUT.csv.")],
    model: options.ModelFile = None,
    encoder: Annotated[str | None, Option(help="In place of a model: built-in, or an ONNX encoder.")] = None,
    skip_unusable: options.SkipUnusable = False,
    scheduler: options.Scheduler = None,
    overwrite: options.Overwrite = False,
    as_json: options.AsJson = False,
) -> None:
    """Write a speaker embedding for each recording."""
    from crossvoice.corpus.inputs import files_of
    from crossvoice.corpus.read import read_corpus
    from crossvoice.corpus.vectors import check_vector_file, labels_beside, write_vectors
    from crossvoice.formats.embedder import embedder_of
    from crossvoice.model.embedding import embed_corpus
    from crossvoice.runtime.cluster import cluster

    if model and encoder:
        raise BadParameter("a model has its own encoder: give one of the two.", param_hint="--encoder")
    recordings = read_corpus(corpus)
    check_vector_file(out, recordings)
    inputs = [model, Path(encoder) if encoder else None, *files_of(recordings)]
    prepare_outputs("vectors", [out, labels_beside(out)], inputs, overwrite=overwrite)
    with cluster(scheduler):
        embedded = embed_corpus(recordings, embedder_of(model, encoder), skip_unusable=skip_unusable)
    write_vectors(out, embedded, overwrite=overwrite)
    count = len(embedded)
    show({"path": str(out), "vectors": count}, [f"Vectors written to {out}: {count:,}."], as_json=as_json)
