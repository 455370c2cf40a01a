"""An encoder or a back end that the user wrote in Python.

A model stores their names, their parameters and their output for a fixed input, but never their code. The user
supplies the code again on loading, and it must reproduce that output.
"""

import copy
import hashlib
import threading
import uuid
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Protocol, Self

import numpy as np
from numpy.typing import ArrayLike

from crossvoice.arrays import Floats, Ints
from crossvoice.audio.signal import Audio
from crossvoice.backend.vectors import LabelledVectors, VectorProbe, length_normalise
from crossvoice.errors import CrossvoiceError
from crossvoice.runtime.records import Record

CUSTOM = "custom"  # a recipe's `encoder` or `back_end`, where that is the user's own

_RATE = 16000
_TOLERANCE = 0.005  # Judgement: a relative difference in output that other hardware may cause
_one_call_at_a_time = threading.RLock()  # the user's code need not be safe for threads


class EncoderFunction(Protocol):
    """Your own speaker encoder: a function from `Audio` to a vector [dimensions] of finite numbers.

    It gets speech at 16 kHz with the pauses removed, in equal windows of about the recipe's `window_seconds`, and its
    vectors are averaged. The same audio must always give the same vector, or `CrossvoiceError` is raised.

    >>> def spectrum(audio):
    ...     frames = audio.samples[: len(audio.samples) // 64 * 64].reshape(-1, 64)
    ...     return np.log(np.abs(np.fft.rfft(frames)).mean(axis=0))
    >>> cv.embed_corpus(enroll, cv.embedder_of(encoder=spectrum)).recordings[0].source.vector.shape
    (33,)
    """

    def __call__(self, audio: Audio, /) -> ArrayLike: ...


@dataclass(frozen=True, eq=False)
class Embeddings:
    """What a `BackEnd` gets of some recordings or enrolments. An enrolment's recordings are averaged by their speech.

    >>> cv.Embeddings(vectors=np.eye(3), conditions=np.ones((3, 1)), seconds=np.full(3, 5.0)).vectors.shape
    (3, 3)
    """

    vectors: Floats  # [n, dimensions] of length 1
    conditions: Floats  # [n, conditions] probabilities, in the order of the model's conditions
    seconds: Floats  # [n] of speech


class BackEnd(Protocol):
    """Your own way to score embeddings: any object with a `fit` and a `score`.

    `fit` runs on a copy of the object, once for each fold of the calibration, so it must return all that it learns.
    Scores that are random, not finite or of the wrong shape raise `CrossvoiceError`.

    >>> class Cosine:
    ...     def fit(self, training, speakers):
    ...         return {}
    ...
    ...     def score(self, parameters, enroll, test):
    ...         return enroll.vectors @ test.vectors.T
    >>> recipe = cv.make_recipe("ivector", back_end=Cosine())
    """

    def fit(self, training: Embeddings, speakers: Ints, /) -> Mapping[str, ArrayLike]:
        """Learn named arrays of numbers. `speakers` [n] numbers each recording's speaker, from 0."""

    def score(self, parameters: Mapping[str, Floats], enroll: Embeddings, test: Embeddings, /) -> ArrayLike:
        """Raw scores [enrolments, tests], higher for the same speaker. Each must depend on its own pair alone."""


class Custom(Record, frozen=True):
    """The stored part of the user's code. The code itself is attached to this record in memory only."""

    name: str
    expected: Floats  # its output for a fixed input

    argument: ClassVar[str]  # of `load_model`

    def attach(self, code: object) -> Self:
        """Take `code` for what this record stands for, if it gives the expected output."""
        output = self._check_output(code)
        if output.shape != self.expected.shape or (
            np.linalg.norm(output - self.expected) > _TOLERANCE * np.linalg.norm(self.expected)
        ):
            raise CrossvoiceError(
                f"{_name(code)} does not give the output that {self.name} gave for the same input. Give the code and "
                "weights that the model was trained with, with nothing random in them and nothing kept between calls."
            )
        vars(self)["_code"] = code
        return self

    @property
    def code(self) -> Any:
        """The attached code, or a refusal that says how to attach it."""
        if "_code" not in vars(self):
            raise CrossvoiceError(
                f"This model needs the Python code {self.name}, which no file holds. "
                f"Open it in Python with `load_model(path, {self.argument}=...)`."
            )
        return vars(self)["_code"]

    def _check_output(self, code: Any) -> Floats:
        raise NotImplementedError

    def __reduce__(self) -> tuple[Any, ...]:
        """The code goes along to a cluster's workers."""
        return *super().__reduce__(), vars(self)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)


class CustomEncoder(Custom, frozen=True, tag="custom-encoder", tag_field="kind"):
    """A front end that gives the user's embedding of each window of speech."""

    window_seconds: float

    argument: ClassVar[str] = "encoder"

    @classmethod
    def of(cls, function: EncoderFunction, window_seconds: float) -> Self:
        """The front end for a function, which is attached to it."""
        return cls(_name(function), _embedding(function, _glide()), window_seconds).attach(function)

    def attach(self, code: object) -> Self:
        # No hash can tell whether two functions are the same, so each attachment has its own entries in the cache.
        vars(self)["_key"] = uuid.uuid4().hex
        return super().attach(code)

    @property
    def key(self) -> str:
        return f"{_name(self.code)} {vars(self)['_key']}"

    @cached_property
    def origin(self) -> str:
        """Names the function by its output, so that stored vectors of another are refused."""
        return hashlib.sha256(self.name.encode() + self.expected.tobytes()).hexdigest()[:16]

    def extract(self, audio: Audio) -> Floats:
        """Embeddings [windows, dimensions]."""
        windows = np.array_split(audio.resampled(_RATE).samples, max(1, round(audio.seconds / self.window_seconds)))
        return np.array([_embedding(self.code, window, len(self.expected)) for window in windows])

    def _check_output(self, code: EncoderFunction) -> Floats:
        return _embedding(code, _glide())


class CustomBackEnd(Custom, frozen=True, tag="custom-back-end", tag_field="kind"):
    """The user's back end. A voiceprint is one row: the mean vector, the shares of the conditions, and the seconds."""

    parameters: dict[str, Floats]
    dimensions: int
    conditions: int

    argument: ClassVar[str] = "back_end"

    @classmethod
    def fitted(cls, code: BackEnd, data: LabelledVectors, seconds: Floats) -> Self:
        """Fit the user's back end on training vectors with these `seconds` [recordings] of speech."""
        seconds = np.where(seconds > 0, seconds, 1.0)  # as in the probe of a stored vector that does not say
        training = Embeddings(data.vectors.copy(), np.eye(data.condition_count)[data.conditions], seconds)
        with _one_call_at_a_time:
            # A copy, so that what one fold leaves on the object can never reach the scores of another.
            learned = copy.deepcopy(code).fit(training, data.speakers.copy())
        if not isinstance(learned, Mapping) or not all(isinstance(name, str) for name in learned):
            raise CrossvoiceError(f"{_name(code)}.fit gave no dict of arrays by name. Return what it learns in one.")
        parameters = {name: _numbers(value, f"{_name(code)}.fit, for {name!r},") for name, value in learned.items()}
        sizes = data.vectors.shape[1], data.condition_count
        expected = cls(_name(code), np.empty(0), parameters, *sizes)._check_output(code)
        return cls(_name(code), expected, parameters, *sizes).attach(code)

    def enrol(self, groups: Sequence[Sequence[VectorProbe]], speakers: Sequence[str | None]) -> list[Floats]:
        return list(map(_pooled, groups))

    def score(self, voiceprints: Sequence[Floats], probes: Sequence[VectorProbe]) -> Floats:
        return self._scores(self.code, voiceprints, [_pooled([probe]) for probe in probes])

    def facts(self) -> dict[str, object]:
        return {"back_end": f"{self.name}, in Python"}

    def _scores(self, code: BackEnd, enrolled: Sequence[Floats], tested: Sequence[Floats]) -> Floats:
        enroll, test = (
            Embeddings(length_normalise(rows[:, : self.dimensions]), rows[:, self.dimensions : -1], rows[:, -1])
            for rows in (np.array(enrolled), np.array(tested))
        )
        with _one_call_at_a_time:
            scores = _numbers(code.score(self.parameters, enroll, test), f"{self.name}.score").astype(float)
        if scores.shape != (shape := (len(enrolled), len(tested))):
            raise CrossvoiceError(
                f"{self.name}.score gave the shape {scores.shape}. Give enrolments by tests: {shape}."
            )
        return scores

    def _check_output(self, code: BackEnd) -> Floats:
        vectors = np.cos(np.outer(np.linspace(1, 2, 5), np.arange(self.dimensions)))
        shares = np.full(self.conditions, 1 / self.conditions)
        rows = [np.hstack([vector, shares, 10]).astype(np.float32) for vector in vectors]
        return self._scores(code, rows[:2], rows)


def _pooled(probes: Sequence[VectorProbe]) -> Floats:
    seconds = [probe.seconds for probe in probes]
    mean = np.average([np.hstack([probe.vector, probe.conditions]) for probe in probes], axis=0, weights=seconds)
    return np.append(mean, sum(seconds)).astype(np.float32)


def _embedding(function: EncoderFunction, samples: Floats, dimensions: int | None = None) -> Floats:
    with _one_call_at_a_time:
        vector = _numbers(function(Audio(samples.astype(np.float32), _RATE)), _name(function)).squeeze()
    if vector.ndim != 1 or dimensions not in (None, len(vector)) or not vector.any():
        raise CrossvoiceError(
            f"{_name(function)} gave an array of the shape {vector.shape}. "
            "An encoder must give one vector, not all zero, and of the same size for all audio."
        )
    return vector.astype(np.float32)


def _numbers(value: ArrayLike, giver: str) -> Floats:
    """A copy, as the user's code may fill the same array again."""
    array = np.asarray(value).copy()
    if array.dtype.kind not in "biuf" or not np.isfinite(array).all():
        raise CrossvoiceError(f"{giver} gave something other than finite numbers. Check it for NaN and its type.")
    return array


def _glide() -> Floats:
    """The fixed input of an encoder: three seconds of a sawtooth that rises in pitch and swells like syllables."""
    time = np.arange(3 * _RATE) / _RATE
    return np.asarray(0.1 * ((110 * time + 20 * time**2) % 1 - 0.5) * (1.1 + np.sin(20 * time)), np.float32)


def _name(code: object) -> str:
    return getattr(code, "__name__", type(code).__name__)
