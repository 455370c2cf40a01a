"""Training the MLLR-SVM (section 3.3) and the word N-gram system (3.4) of Graciarena et al."""

from collections.abc import Sequence, Set
from dataclasses import dataclass
from functools import partial
from typing import Annotated

import numpy as np
from msgspec import Meta

from crossvoice.backend.nap import nuisance_directions, project_out
from crossvoice.backend.rank_normalisation import train_ranks
from crossvoice.backend.rows import Rows
from crossvoice.backend.score_normalisation import NormalisationSettings
from crossvoice.backend.svm import Background
from crossvoice.conditions.detector import Discriminant, train_detector
from crossvoice.corpus.recording import Corpus
from crossvoice.frontend.cepstra import FilterBank
from crossvoice.frontend.front_ends import TranscribedFrontEnd
from crossvoice.frontend.training_set import TrainingSet
from crossvoice.runtime.grouping import numbered
from crossvoice.runtime.progress import note
from crossvoice.runtime.records import Settings
from crossvoice.systems.svm.mllr import AcousticSettings, MllrExtractor, train_mllr_extractor
from crossvoice.systems.svm.ngrams import train_ngram_extractor
from crossvoice.systems.svm.system import SvmSystem
from crossvoice.transcript.recognition import DEFAULT_RECOGNISER
from crossvoice.transcript.transcriber import Transcriber


class SvmSettings(Settings, frozen=True, kw_only=True):
    recogniser: str = DEFAULT_RECOGNISER
    background: Annotated[int, Meta(ge=4, le=10_000)] = 5297  # recordings, at most
    cost: Annotated[float, Meta(gt=0)] = 100.0
    normalisation: NormalisationSettings = NormalisationSettings()


class MllrSettings(SvmSettings, frozen=True, kw_only=True, tag="mllr", tag_field="kind"):
    features: FilterBank = FilterBank(rate=8000, low_hz=125, high_hz=3800, bands=48, masking=0.01)
    acoustics: AcousticSettings = AcousticSettings()
    nuisance: Annotated[int, Meta(ge=0, le=1000)] = 32  # directions that NAP removes

    def front_end(self, corpus: Corpus) -> TranscribedFrontEnd:
        return TranscribedFrontEnd(self.features, Transcriber.of(self.recogniser))

    def prepare(
        self, front_end: TranscribedFrontEnd, data: TrainingSet, cohort: TrainingSet, seed: int
    ) -> "PreparedMllr":
        train = partial(train_mllr_extractor, data, front_end, self.acoustics, seed)
        transforms = data.cached((front_end, self.acoustics, seed), MllrExtractor, train)
        detector, others = train_detector(data, data.spectral_statistics), cohort.sample(self.background, seed)
        vectors = others.cached(
            (front_end, transforms),
            Rows,
            lambda: Rows.joined(list(others.map(transforms.vector, front_end, "MLLR transforms"))),
        )
        speakers = [example.speaker for example in others.examples]
        return PreparedMllr(self, front_end, detector, transforms, speakers, vectors, seed)


@dataclass(frozen=True)
class PreparedMllr:
    """The phone models, and the background's vectors. Ranks and NAP are trained for each fold."""

    settings: MllrSettings
    front_end: TranscribedFrontEnd
    detector: Discriminant
    transforms: MllrExtractor
    speakers: Sequence[str]  # of each vector
    vectors: Rows
    seed: int

    def fit(self, exclude: Set[str] = frozenset()) -> SvmSystem:
        kept = [i for i, speaker in enumerate(self.speakers) if speaker not in exclude]
        speakers, rows = tuple(self.speakers[i] for i in kept), Rows.dense(self.vectors.matrix[kept])
        ranks, wanted = train_ranks(rows), self.settings.nuisance
        ranked = ranks.centred(rows)
        nuisance = nuisance_directions(ranked, numbered(speakers), wanted, self.seed)
        if len(nuisance) < wanted and not exclude:
            note(f"Repeated recordings support only {len(nuisance)} of the {wanted} nuisance directions.")
        background = Background.of(Rows.dense(project_out(ranked, nuisance), np.float16), speakers, self.settings.cost)
        return SvmSystem(self.front_end, self.detector, self.transforms, ranks, nuisance, background)


class NgramSettings(SvmSettings, frozen=True, kw_only=True, tag="ngram", tag_field="kind"):
    order: Annotated[int, Meta(ge=1, le=5)] = 3
    ngrams: Annotated[int, Meta(ge=1, le=1_000_000)] = 126_663

    def front_end(self, corpus: Corpus) -> TranscribedFrontEnd:
        unused = FilterBank(rate=8000, hop_ms=50, high_hz=4000, bands=4)  # its rows only mark the time
        return TranscribedFrontEnd(unused, Transcriber.of(self.recogniser, phones=False))

    def prepare(
        self, front_end: TranscribedFrontEnd, data: TrainingSet, cohort: TrainingSet, seed: int
    ) -> "PreparedNgrams":
        detector, others = train_detector(data, data.spectral_statistics), cohort.sample(self.background, seed)
        said = others.map(lambda observation: observation.said.words, front_end, "Words")
        texts = list(zip((each.speaker for each in others.examples), said, strict=True))
        return PreparedNgrams(self, front_end, detector, texts)


@dataclass(frozen=True)
class PreparedNgrams:
    """The background's words. The vocabulary and its ranks are chosen for each fold."""

    settings: NgramSettings
    front_end: TranscribedFrontEnd
    detector: Discriminant
    texts: Sequence[tuple[str, Sequence[str]]]  # the speaker and the words of each recording

    def fit(self, exclude: Set[str] = frozenset()) -> SvmSystem:
        settings, kept = self.settings, [text for text in self.texts if text[0] not in exclude]
        phrases = train_ngram_extractor(kept, settings.order, settings.ngrams)
        if len(phrases.vocabulary) < settings.ngrams and not exclude:
            note(f"Speakers share only {len(phrases.vocabulary):,} of the {settings.ngrams:,} N-grams asked for.")
        rows = Rows.joined([phrases.frequencies(words) for _, words in kept])
        ranks = train_ranks(rows)
        background = Background.of(ranks.normalised(rows), tuple(speaker for speaker, _ in kept), settings.cost)
        return SvmSystem(self.front_end, self.detector, phrases, ranks, None, background)
