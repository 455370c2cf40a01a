"""The steps of `setup`, in order. Whatever can be refused is refused before the long ones."""

import shutil
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from crossvoice.calibration.folds import FEWEST_SPEAKERS
from crossvoice.corpus.recording import Corpus
from crossvoice.errors import CrossvoiceError
from crossvoice.formats.default import models_folder
from crossvoice.formats.recipe import make_recipe
from crossvoice.frontend.encoder import BUILT_IN_ENCODER, DEFAULT_ENCODER
from crossvoice.model.model import Model
from crossvoice.model.training import train_model
from crossvoice.runtime.extras import require
from crossvoice.runtime.files import blamed_on
from crossvoice.runtime.networks import runtime_version
from crossvoice.setup.librispeech import PEAK_BYTES, librispeech, read_speech
from crossvoice.setup.store import kept_encoder, set_default_model
from crossvoice.setup.subset import SECONDS, subset

_MODEL_BYTES = 200_000_000  # Judgement: for an encoder, a model, and the embeddings in the cache


def setup_model(*, encoder: Path | str | None = None, speech: Corpus | Path | str | None = None) -> Model:
    """Train `neural` through simulated channels, and make it the model that is used wherever none is named.

    `encoder` is an ONNX file, and `speech` a LibriSpeech folder or any corpus of clean speech with speakers. Whichever
    is not given is downloaded: CAM++, and LibriSpeech's dev and test sets (1.3 GB). At most 100 minutes of the speech
    are used. Raises `CrossvoiceError`, and leaves the default as it was, if the `neural` extra or disk space is
    missing, a download fails, or there are too few speakers to calibrate.

    >>> cv.setup_model(encoder="campplus.onnx", speech="LibriSpeech").id == cv.load_model().id  # doctest: +SKIP
    True
    """
    name = DEFAULT_ENCODER if encoder is None else str(encoder)
    if name != BUILT_IN_ENCODER:
        runtime_version()
    corpus = read_speech(Path(speech)) if isinstance(speech, Path | str) else speech
    if corpus is not None:
        _check_speakers(corpus)
    downloads = models_folder() / "downloads"
    _check_room(downloads, PEAK_BYTES if corpus is None else 0)

    with ExitStack() as stack:
        if corpus is None or encoder is None:
            stack.enter_context(_alone_in(downloads))
        recipe = make_recipe("neural", encoder=kept_encoder(name))
        if corpus is None:
            corpus = stack.enter_context(librispeech(downloads))
        model = train_model(subset(corpus, SECONDS, recipe.seed), recipe, simulate=True)
        if model.calibrator is None:
            raise CrossvoiceError(f"Too little of {corpus.name} is usable to calibrate a model. Give more speech.")
        return set_default_model(model)


def _check_speakers(corpus: Corpus) -> None:
    counts = Counter(recording.speaker for recording in corpus if recording.speaker is not None)
    if (repeated := sum(count > 1 for count in counts.values())) < FEWEST_SPEAKERS:
        raise CrossvoiceError(
            f"{corpus.name} has {repeated} speakers with two or more recordings, and calibration needs "
            f"{FEWEST_SPEAKERS}. Give a LibriSpeech folder, a folder for each speaker, or a table with speakers."
        )


def _check_room(downloads: Path, peak_bytes: int) -> None:
    """Refuse a disk that is too full. What an earlier run has downloaded already has its room."""
    with blamed_on(folder := downloads.parent):
        folder.mkdir(parents=True, exist_ok=True)
        held = sum(path.stat().st_size for path in downloads.rglob("*") if path.is_file())
        needed, free = _MODEL_BYTES + max(0, peak_bytes - held), shutil.disk_usage(folder).free
    if free < needed:
        raise CrossvoiceError(
            f"Setup needs {needed / 1e9:.1f} GB in {folder}, and {free / 1e9:.1f} GB are free. "
            "Free some, or set CROSSVOICE_MODELS to a folder on another disk."
        )


@contextmanager
def _alone_in(downloads: Path) -> Iterator[None]:
    """Two runs would write into the same partial files."""
    filelock = require("filelock", "neural")
    try:
        held = filelock.FileLock(downloads.with_suffix(".lock"), blocking=False).acquire()
    except filelock.Timeout:
        raise CrossvoiceError(f"Another setup is using {downloads.parent}. Wait for it to end.") from None
    with held:
        yield
