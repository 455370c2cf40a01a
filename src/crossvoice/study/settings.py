"""The study file. All that can be checked without opening a corpus is checked here."""

from collections import Counter
from pathlib import Path, PurePath
from typing import Annotated, Any

import msgspec
from msgspec import Meta, field

from crossvoice.corpus.text import some_of
from crossvoice.errors import CrossvoiceError
from crossvoice.formats.recipe import read_toml
from crossvoice.metrics.analysis import RESAMPLES
from crossvoice.metrics.significance import FEWEST_RESAMPLES
from crossvoice.runtime.records import Settings

UNIVERSAL_COHORT = "universal_cohort"  # swept like a recipe value, though it chooses data

Value = bool | int | float | str
Text = Annotated[str, Meta(min_length=1)]


class Corpora(Settings, frozen=True, kw_only=True):
    """The [corpora] table: the data to train and evaluate on."""

    train: Text | None = None
    cohort: Text | None = None
    enroll: Text | None = None
    test: Text | None = None
    trials: Text | None = None
    evaluation: Text | None = None
    split: Annotated[float, Meta(gt=0, lt=1)] | None = None  # the share of `train`'s speakers to evaluate on
    per_speaker: Annotated[int, Meta(ge=1)] | None = None  # recordings, at most
    simulate: tuple[str, ...] = ()  # channels
    only: dict[str, Text | tuple[Text, ...]] = field(default_factory=dict)  # label: the values that take part
    ctm: Text | tuple[Text, ...] = ()  # timed words, in place of recognition

    @property
    def ctms(self) -> tuple[str, ...]:
        """The CTM files, whether one was given or several."""
        return (self.ctm,) if isinstance(self.ctm, str) else self.ctm

    def __post_init__(self) -> None:
        listed = (self.enroll, self.test, self.trials)
        if any(listed) != all(listed) or sum(map(bool, (self.trials, self.evaluation, self.split))) != 1:
            raise ValueError("give one of these: `enroll`, `test` and `trials`; `evaluation`; or `split`")
        if self.split and not self.train:
            raise ValueError("`split` divides the speakers of `train`, so give that too")


class TrialSettings(Settings, frozen=True, kw_only=True):
    """The [trials] table: the rules that make trials from labels.

    Paper: the defaults are those of Graciarena et al. (section 4), who also cut recordings to 150 seconds.
    """

    same: tuple[Text, ...] = ("sex",)  # labels on which the two sides must agree
    material: Text = "material"  # the label that says what was read
    across_sessions: bool = False  # no target pair from one session
    seconds: Annotated[float, Meta(gt=0, le=1e6)] | None = None


class StudySystem(Settings, frozen=True, kw_only=True):
    """A [[systems]] entry: a named recipe to train, or a score file from any toolkit."""

    name: str = ""
    system: Text | None = None
    scores: Text | None = None
    recipe: dict[str, Any] = field(default_factory=dict)
    raw: bool | None = None  # None follows the study
    train_on: dict[str, Text | tuple[Text, ...]] = field(default_factory=dict)  # label: its values
    upper_bound: bool = False

    def __post_init__(self) -> None:
        if (self.system is None) == (self.scores is None):
            raise ValueError("give either `system`, a recipe's name, or `scores`, a file")
        if self.scores and (self.recipe or self.train_on or self.upper_bound):
            raise ValueError("a score file is not trained, so remove `recipe`, `train_on` and `upper_bound`")

    @property
    def label(self) -> str:
        """What the study calls it: its `name`, or else that of its recipe or score file."""
        return self.name or self.system or PurePath(self.scores or "").stem


class Microphones(Settings, frozen=True, kw_only=True):
    """The [microphones] table: the label column that names the microphone, and the one to compare the others with."""

    column: Text
    baseline: Text


class Sweep(Settings, frozen=True, kw_only=True):
    """A [[sweeps]] entry: one setting of a system, tried at several values."""

    system: Text
    vary: Text  # a dotted recipe value, or UNIVERSAL_COHORT
    values: Annotated[tuple[Value, ...], Meta(min_length=1)]
    beside: tuple[Text, ...] = ()  # systems to draw as level lines
    distances: bool = False

    def __post_init__(self) -> None:
        if len(set(self.values)) < len(self.values):
            raise ValueError("give each of `values` once")
        if self.vary == UNIVERSAL_COHORT and not all(type(value) is int and value > 0 for value in self.values):
            raise ValueError(f"the values of {UNIVERSAL_COHORT} count speakers, so give whole numbers from 1")


class LeftOut(Settings, frozen=True, kw_only=True):
    """A [[left_out]] entry: a system to train again without one condition."""

    system: Text
    condition: Text


class Study(Settings, frozen=True, kw_only=True):
    """A whole study file, as docs/studies.md describes it."""

    title: str = "Speaker verification study"
    corpora: Corpora
    trials: TrialSettings | None = None
    conditions: Annotated[tuple[Text, ...], Meta(min_length=1)] = ("condition",)
    recipe: dict[str, Any] = field(default_factory=dict)  # changes to every trained system
    systems: Annotated[tuple[StudySystem, ...], Meta(min_length=1)]
    baseline: Text | None = None  # None is the first system
    microphones: Microphones | None = None
    sweeps: tuple[Sweep, ...] = ()
    left_out: tuple[LeftOut, ...] = ()
    raw: bool = False
    detect: bool = True
    resamples: Annotated[int, Meta(ge=0)] = RESAMPLES
    seed: Annotated[int, Meta(ge=0)] = 0

    def __post_init__(self) -> None:
        names = [system.label for system in self.systems]
        trained = [system.label for system in self.systems if system.system]
        if repeated := [name for name, count in Counter(names).items() if count > 1]:
            raise ValueError(f"several systems are called {some_of(repeated)}, so give each its own `name`")
        retrained = [entry.system for entry in self.left_out] + [sweep.system for sweep in self.sweeps]
        compared = [self.baseline or names[0], *(name for sweep in self.sweeps for name in sweep.beside)]
        if unknown := [name for name in (*compared, *retrained) if name not in names]:
            raise ValueError(f"no system is called {unknown[0]!r}, so choose from {some_of(names)}")
        if fixed := [name for name in retrained if name not in trained]:
            raise ValueError(f"{fixed[0]!r} is a score file, so name a system that the study trains")
        if trained and not self.corpora.train:
            raise ValueError(f"{trained[0]!r} must be trained, so give `train` under [corpora]")
        if self.trials and self.corpora.trials:
            raise ValueError("the rules under [trials] make a list, so remove them or `corpora.trials`")
        if 0 < self.resamples < FEWEST_RESAMPLES:
            raise ValueError(f"give {FEWEST_RESAMPLES} `resamples` or more, or 0")

    @property
    def baseline_first(self) -> list[StudySystem]:
        """The systems in the file's order, with the baseline moved to the front."""
        return sorted(self.systems, key=lambda system: system.label != self.baseline)


def read_study(path: Path) -> Study:
    """Read and check a study's TOML file."""
    try:
        return msgspec.convert(read_toml(path), Study)
    except msgspec.ValidationError as error:
        raise CrossvoiceError(f"{path} is not a valid study: {error}. See docs/studies.md.") from error
