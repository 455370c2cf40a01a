"""Batches of augmented crops. A batch depends only on the seed and its step, so a run resumes exactly."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from torch.utils.data import DataLoader, Dataset

from crossvoice.arrays import Floats
from crossvoice.audio.signal import Audio
from crossvoice.runtime.grouping import grouped, numbered
from training.augmentation import Scenes, in_a_style, rate_of, rippled_and_masked
from training.settings import Settings
from training.speech import RATE, SpeechStore, features

STRANGERS = 4  # consecutive crops that share a population and a scene

_ECHO_DELAY = 105  # steps, and odd
_BATCHES_AHEAD = 8  # for each worker


class Batch(NamedTuple):
    """The second half has the voices of the first, in the same order, in other scenes."""

    features: torch.Tensor  # [crops, frames, bands]
    voices: torch.Tensor  # [crops] a speaker played at one speed is one voice


class Batches(Dataset[Batch]):
    def __init__(self, speech: SpeechStore, scenes: Scenes, settings: Settings) -> None:
        self._speech, self._scenes, self._settings = speech, scenes, settings
        recordings, weights = speech.recordings, _weights(speech, settings)
        self._speakers = numbered(recording.speaker for recording in recordings)
        self._recordings_of = grouped(range(len(recordings)), self._speakers.__getitem__)
        members = grouped(range(len(recordings)), lambda i: recordings[i].labels.get("population"))
        self._populations = [(np.array(rows), np.cumsum(weights[rows]) / weights[rows].sum()) for rows in members]
        self._shares = np.array([weights[rows].sum() for rows in members]) / weights.sum()

    @property
    def voices(self) -> int:
        return len(self._recordings_of) * len(self._settings.speeds)

    def from_step(self, first: int, workers: int) -> Iterator[Batch]:
        """The batches of the rest of the run. Augmenting costs as much as learning, so odd steps may echo even ones."""
        settings, steps = self._settings, range(first, self._settings.steps)
        origins = [step - _ECHO_DELAY if settings.echo and step % 2 and step > _ECHO_DELAY else step for step in steps]
        uses, kept = Counter(origins), {}
        ahead = _BATCHES_AHEAD if workers else None
        fresh = iter(DataLoader(self, None, sampler=list(uses), num_workers=workers, prefetch_factor=ahead))
        for step, origin in zip(steps, origins, strict=True):
            if origin not in kept:
                kept[origin] = [part.clone() for part in next(fresh)]  # out of shared memory, which is scarce
            uses[origin] -= 1
            crops, voices = kept[origin] if uses[origin] else kept.pop(origin)
            rng = np.random.default_rng([settings.seed, step, 1])
            yield Batch(torch.from_numpy(np.stack([rippled_and_masked(crop, rng) for crop in crops.numpy()])), voices)

    def __getitem__(self, step: int) -> Batch:
        """The crops that are drawn for a step, before they are masked."""
        settings, rng = self._settings, np.random.default_rng([self._settings.seed, step])
        frames = settings.crop_frames(step)
        pairs, voices = [], []
        groups = settings.batch_frames // frames // STRANGERS // 2
        for population in rng.choice(len(self._shares), groups, p=self._shares):
            rows, cumulative = self._populations[population]
            scenes = rng.integers(2**62, size=2).tolist()
            for recording in rows[np.searchsorted(cumulative[:-1], rng.random(STRANGERS))]:
                speed = rng.integers(len(settings.speeds))
                pairs.append(self._pair(recording, settings.speeds[speed], frames, scenes, rng))
                voices.append(self._speakers[recording] * len(settings.speeds) + speed)
        return Batch(torch.from_numpy(np.concatenate(np.stack(pairs, axis=1))), torch.tensor(2 * voices))

    def _pair(self, recording: int, speed: float, frames: int, scenes: list[int], rng: Generator) -> Floats:
        """Two crops of one voice with few words in common: from two recordings, or half a recording apart."""
        others = [other for other in self._recordings_of[self._speakers[recording]] if other != recording]
        partner, place = rng.choice(others or [recording]), rng.random()
        crops = (recording, place, scenes[0]), (int(partner), (place + 0.5) % 1, scenes[1])
        return np.stack([self._crop(*crop, speed, frames, rng) for crop in crops])

    def _crop(self, recording: int, place: float, scene: int, speed: float, frames: int, rng: Generator) -> Floats:
        count = round((frames + 3) * RATE / 100 * speed)
        start = int(place * self._speech.seconds[recording] * RATE)
        played = Audio(self._speech.read(recording, start, count).samples, round(RATE * speed))
        heard = self._scenes.heard(in_a_style(played.resampled(rate_of(scene)), rng), scene, rng)
        return features(heard)[:frames]


def _weights(speech: SpeechStore, settings: Settings) -> Floats:
    """How often each recording is drawn. More speech teaches more, and another session or style more still."""
    keys = [(take.speaker, take.labels.get("session"), take.labels.get("style")) for take in speech.recordings]
    speakers, sessions = numbered(key[0] for key in keys), numbered(keys)
    session_seconds, speaker_seconds = (np.bincount(groups, speech.seconds)[groups] for groups in (sessions, speakers))
    variety = np.where(session_seconds < speaker_seconds, settings.variety_weight, 1)
    weights: Floats = variety * speech.seconds * session_seconds ** (settings.speech_weight - 1)
    return weights
