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
    """The settings that `mllr-svm` and `word-ngram` share."""

    recogniser: str = DEFAULT_RECOGNISER
    background: Annotated[int, Meta(ge=4, le=10_000)] = 5297  # Paper: impostor recordings, at most (section 3.4)
    cost: Annotated[float, Meta(gt=0)] = 100.0  # Judgement: the cost of a margin error, C
    normalisation: NormalisationSettings = NormalisationSettings()  # Paper: none


class MllrSettings(SvmSettings, frozen=True, kw_only=True, tag="mllr", tag_field="kind"):
    """The settings of `mllr-svm`. Judgement: the filter bank under its PLP, which the paper does not give."""

    features: FilterBank = FilterBank(rate=8000, low_hz=125, high_hz=3800, bands=48, masking=0.01)
    acoustics: AcousticSettings = AcousticSettings()
    nuisance: Annotated[int, Meta(ge=0, le=1000)] = 32  # Paper: the directions that NAP removes (section 3.3)

    def front_end(self, corpus: Corpus) -> TranscribedFrontEnd:
        """The filter bank, with the phone alignment that MLLR needs."""
        return TranscribedFrontEnd(self.features, Transcriber.of(self.recogniser))

    def prepare(
        self, front_end: TranscribedFrontEnd, data: TrainingSet, cohort: TrainingSet, seed: int
    ) -> "PreparedMllr":
        """Train the phone models on `data`, and extract the vectors of impostors from `cohort`."""
        train = partial(train_mllr_extractor, data, front_end, self.acoustics, seed)
        extractor = data.cached((front_end, self.acoustics, seed), MllrExtractor, train)
        detector, impostors = train_detector(data, data.spectral_statistics), cohort.sample(self.background, seed)
        vectors = impostors.cached(
            (front_end, extractor),
            Rows,
            lambda: Rows.joined(list(impostors.map(extractor.vector, front_end, "MLLR transforms"))),
        )
        speakers = [example.speaker for example in impostors.examples]
        return PreparedMllr(self, front_end, detector, extractor, speakers, vectors, seed)


@dataclass(frozen=True)
class PreparedMllr:
    """The phone models, and the impostors' vectors. Ranks and NAP are trained for each fold."""

    settings: MllrSettings
    front_end: TranscribedFrontEnd
    detector: Discriminant
    extractor: MllrExtractor
    speakers: Sequence[str]  # of each vector
    vectors: Rows
    seed: int

    def fit(self, exclude: Set[str] = frozenset()) -> SvmSystem:
        """Train rank normalisation and NAP without the speakers in `exclude`."""
        kept = [i for i, speaker in enumerate(self.speakers) if speaker not in exclude]
        speakers, rows = tuple(self.speakers[i] for i in kept), Rows.dense(self.vectors.matrix[kept])
        ranks, wanted = train_ranks(rows), self.settings.nuisance
        ranked = ranks.centred(rows)
        nuisance = nuisance_directions(ranked, numbered(speakers), wanted, self.seed)
        if len(nuisance) < wanted and not exclude:
            note(f"Repeated recordings support only {len(nuisance)} of the {wanted} nuisance directions.")
        background = Background.of(Rows.dense(project_out(ranked, nuisance), np.float16), speakers, self.settings.cost)
        return SvmSystem(self.front_end, self.detector, self.extractor, ranks, nuisance, background)


class NgramSettings(SvmSettings, frozen=True, kw_only=True, tag="ngram", tag_field="kind"):
    """The settings of `word-ngram`. Paper: the longest N-gram, and how many are kept (section 3.4)."""

    order: Annotated[int, Meta(ge=1, le=5)] = 3
    ngrams: Annotated[int, Meta(ge=1, le=1_000_000)] = 126_663

    def front_end(self, corpus: Corpus) -> TranscribedFrontEnd:
        """The recogniser of words. No phones and no spectra are needed."""
        unused = FilterBank(rate=8000, hop_ms=50, high_hz=4000, bands=4)  # its rows only mark the time
        return TranscribedFrontEnd(unused, Transcriber.of(self.recogniser, phones=False))

    def prepare(
        self, front_end: TranscribedFrontEnd, data: TrainingSet, cohort: TrainingSet, seed: int
    ) -> "PreparedNgrams":
        """Transcribe impostors from `cohort`."""
        detector, impostors = train_detector(data, data.spectral_statistics), cohort.sample(self.background, seed)
        words = impostors.map(lambda observation: observation.said.words, front_end, "Words")
        texts = list(zip((example.speaker for example in impostors.examples), words, strict=True))
        return PreparedNgrams(self, front_end, detector, texts)


@dataclass(frozen=True)
class PreparedNgrams:
    """The impostors' words. The vocabulary and its ranks are chosen for each fold."""

    settings: NgramSettings
    front_end: TranscribedFrontEnd
    detector: Discriminant
    texts: Sequence[tuple[str, Sequence[str]]]  # the speaker and the words of each recording

    def fit(self, exclude: Set[str] = frozenset()) -> SvmSystem:
        """Choose the vocabulary and train rank normalisation without the speakers in `exclude`."""
        settings, kept = self.settings, [text for text in self.texts if text[0] not in exclude]
        extractor = train_ngram_extractor(kept, settings.order, settings.ngrams)
        if len(extractor.vocabulary) < settings.ngrams and not exclude:
            note(f"Speakers share only {len(extractor.vocabulary):,} of the {settings.ngrams:,} N-grams asked for.")
        rows = Rows.joined([extractor.frequencies(words) for _, words in kept])
        ranks = train_ranks(rows)
        background = Background.of(ranks.normalised(rows), tuple(speaker for speaker, _ in kept), settings.cost)
        return SvmSystem(self.front_end, self.detector, extractor, ranks, None, background)
