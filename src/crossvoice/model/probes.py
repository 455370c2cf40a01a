"""Probes and voiceprints for the recordings of a corpus, some of which may be unusable."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import compress, islice
from typing import NamedTuple

from crossvoice.conditions.labelling import known_conditions
from crossvoice.conditions.quality import POOR_FIT
from crossvoice.corpus.recording import Recording
from crossvoice.corpus.vectors import stored_vectors
from crossvoice.errors import AudioError
from crossvoice.frontend.extraction import Utterance, extract
from crossvoice.model.diagnostics import Diagnostics
from crossvoice.model.model import Model, Probe, Voiceprint
from crossvoice.model.outliers import are_outliers
from crossvoice.model.repeats import Traces
from crossvoice.model.talkers import seems_two_talkers
from crossvoice.runtime.failures import attempt
from crossvoice.runtime.parallel import batches, block_map, block_size, parallel_map
from crossvoice.systems.embedding.embedders import MeanPooling

_ENROLMENT_BLOCKS = 4  # voiceprints are made in batches of this many blocks
_MOST_FEATURE_BYTES = 100_000_000
_MOST_OTHERS = 10  # Judgement: an enrolment recording is checked against so many of its group

Labelled = tuple[Recording, int | None]  # with its condition, or None to detect it


@dataclass
class Enrolments:
    """The voiceprints of some groups of recordings, and what was found on the way."""

    voiceprints: list[Voiceprint | None] = field(default_factory=list)  # None for a group with an unusable recording
    traces: list[Traces] = field(default_factory=list)  # of each group, if checks were asked for
    diagnostics: Diagnostics = field(default_factory=Diagnostics)


def labelled(model: Model, recordings: Sequence[Recording], name: str) -> list[Labelled]:
    """Each recording with the number of its labelled condition. Messages call the corpus `name`."""
    labels = known_conditions(recordings, model.conditions, model.condition_columns, name)
    return list(zip(recordings, labels, strict=True))


def probes_of(
    model: Model, recordings: Sequence[Labelled], diagnostics: Diagnostics, *, talkers: bool = False
) -> Iterator[list[Probe | None]]:
    """Probes in order, as many at a time as there is room for the features of. None for an unusable recording.

    With `talkers`, each is also checked for a second talker.
    """
    if vectors := stored_vectors(recording.source for recording, _ in recordings):
        yield [*model.probe_stored(vectors, [condition for _, condition in recordings])]
        return
    front_ends, first, held = model.front_ends, 0, 0
    utterances: dict[int, Utterance] = {}

    def extracted(item: Labelled) -> Utterance:
        return extract(item[0].source, front_ends, item[0].wording)

    def probes(stop: int) -> list[Probe | None]:
        made = dict(
            zip(utterances, model.probe(list(utterances.values()), [recordings[i][1] for i in utterances]), strict=True)
        )
        for i in compress(made, model.unfamiliar(made.values())):
            by_words = any(observation.word_fit < POOR_FIT for observation in utterances[i])
            (diagnostics.misworded if by_words else diagnostics.unfamiliar).append(recordings[i][0].id)
        if talkers:
            verdicts = (seems_two_talkers(model, utterances[i], probe) for i, probe in made.items())
            diagnostics.two_talkers += [recordings[i][0].id for i in compress(made, verdicts)]
        utterances.clear()
        return [made.get(i) for i in range(first, stop)]

    for number, outcome in enumerate(parallel_map(partial(attempt, extracted), recordings)):
        if held > _MOST_FEATURE_BYTES:
            yield probes(number)
            first, held = number, 0
        if isinstance(outcome, AudioError):
            diagnostics.failures.append(str(outcome))
        else:
            utterances[number] = outcome
            held += sum(observation.features.nbytes for observation in outcome)
    yield probes(len(recordings))


def voiceprints_of(
    model: Model, groups: Sequence[Sequence[Recording]], name: str, *, checks: bool = False
) -> Enrolments:
    """A voiceprint for each group of recordings. With `checks`, they are looked over as `compare` would."""
    recordings = iter(labelled(model, [recording for group in groups for recording in group], name))
    size = block_size(len(groups), _ENROLMENT_BLOCKS * model.block_size)
    blocks = batches([list(islice(recordings, len(group))) for group in groups], size)
    enrolments = Enrolments()
    for of_block in block_map(partial(_enrol, model, checks), blocks, "Enrolling"):
        enrolments.voiceprints += of_block.voiceprints
        enrolments.traces += of_block.traces
        enrolments.diagnostics.add(of_block.diagnostics)
    return enrolments


def can_check_talkers(model: Model) -> bool:
    """Whether a search for two talkers is cheap enough for a whole corpus. It enrols up to 18 parts of a recording."""
    return isinstance(model.embedder, MeanPooling)


def _enrol(model: Model, checks: bool, groups: Sequence[Sequence[Labelled]]) -> Enrolments:
    enrolments, waiting = Enrolments(), deque(groups)
    unused: deque[Probe | None] = deque()
    recordings = [recording for group in groups for recording in group]
    for probes in probes_of(model, recordings, enrolments.diagnostics, talkers=checks and can_check_talkers(model)):
        unused += probes
        ready: list[_Group | None] = []
        while waiting and len(waiting[0]) <= len(unused):
            group = [recording for recording, _ in waiting.popleft()]
            usable = [probe for _ in group if (probe := unused.popleft())]
            ready.append(_Group(group, usable) if len(usable) == len(group) else None)
        whole = list(filter(None, ready))
        speakers = [group.recordings[0].speaker for group in whole]
        made = iter(model.enrol([group.probes for group in whole], speakers) if whole else ())
        enrolments.voiceprints += [next(made) if group else None for group in ready]
        if checks:
            enrolments.traces += [group.traces() if group else Traces() for group in ready]
            enrolments.diagnostics.outliers += _outliers(model, whole) if model.calibrator else []
    return enrolments


class _Group(NamedTuple):
    """The recordings of one voiceprint, with a probe for each."""

    recordings: list[Recording]
    probes: list[Probe]

    def traces(self) -> Traces:
        return Traces.of([recording.source for recording in self.recordings], self.probes)


def _outliers(model: Model, groups: Sequence[_Group]) -> list[str]:
    """The ids of the recordings that do not sound like the ones that follow them, in a ring, in their group."""
    ids, tested, others = [], [], []
    for recordings, probes in groups:
        if (size := len(probes)) > 1:
            ids += [recording.id for recording in recordings]
            tested += probes
            steps = range(1, min(size, _MOST_OTHERS + 1))
            others += [[probes[(i + step) % size] for step in steps] for i in range(size)]
    return list(compress(ids, are_outliers(model, tested, others)))
