"""Probes and voiceprints for the recordings of a corpus, some of which may be unusable."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import compress, islice

from crossvoice.conditions.labelling import known_conditions
from crossvoice.conditions.quality import UNFAMILIAR
from crossvoice.corpus.recording import Recording
from crossvoice.corpus.text import some_of
from crossvoice.corpus.vectors import stored_vectors
from crossvoice.errors import AudioError
from crossvoice.frontend.extraction import Utterance, extract
from crossvoice.model.model import Model, Probe, Voiceprint
from crossvoice.runtime.failures import attempt
from crossvoice.runtime.parallel import batches, block_map, block_size, parallel_map
from crossvoice.runtime.progress import note

_ENROLMENT_BLOCKS = 4  # voiceprints are made in batches of this many blocks
_MOST_FEATURE_BYTES = 100_000_000

Labelled = tuple[Recording, int | None]  # with its condition, or None to detect it


@dataclass
class Diagnostics:
    """The recordings of a corpus that could not be used, or whose evidence is weakened."""

    failures: list[str] = field(default_factory=list)  # why recordings could not be used
    unfamiliar: list[str] = field(default_factory=list)  # the ids of those that sound unlike any trained condition
    misworded: list[str] = field(default_factory=list)  # and of those whose words do not fit them

    def add(self, other: "Diagnostics") -> None:
        """Add those of another part of the corpus."""
        self.failures += other.failures
        self.unfamiliar += other.unfamiliar
        self.misworded += other.misworded

    def note_weakening(self) -> None:
        """Tell the user whose likelihood ratios are weakened, and why."""
        causes = {
            "sound unlike any trained condition": self.unfamiliar,
            "words that do not fit the audio, as with wrong `text` or another language": self.misworded,
        }
        for cause, ids in causes.items():
            if ids:
                note(f"Likelihood ratios are weakened for {cause}: {some_of(list(dict.fromkeys(ids)))}.")


def labelled(model: Model, recordings: Sequence[Recording], name: str) -> list[Labelled]:
    """Each recording with the number of its labelled condition. Messages call the corpus `name`."""
    labels = known_conditions(recordings, model.conditions, model.condition_columns, name)
    return list(zip(recordings, labels, strict=True))


def probes_of(model: Model, recordings: Sequence[Labelled], diagnostics: Diagnostics) -> Iterator[list[Probe | None]]:
    """Probes in order, as many at a time as there is room for the features of. None for an unusable recording."""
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
            by_words = any(observation.word_fit < UNFAMILIAR for observation in utterances[i])
            (diagnostics.misworded if by_words else diagnostics.unfamiliar).append(recordings[i][0].id)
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
    model: Model, groups: Sequence[Sequence[Recording]], name: str
) -> tuple[list[Voiceprint | None], Diagnostics]:
    """A voiceprint for each group of recordings, or None for a group with any unusable one."""
    recordings = iter(labelled(model, [recording for group in groups for recording in group], name))
    size = block_size(len(groups), _ENROLMENT_BLOCKS * model.block_size)
    blocks = batches([list(islice(recordings, len(group))) for group in groups], size)
    voiceprints, diagnostics = [], Diagnostics()
    for made, of_block in block_map(partial(_enrol, model), blocks, "Enrolling"):
        voiceprints += made
        diagnostics.add(of_block)
    return voiceprints, diagnostics


def _enrol(model: Model, groups: Sequence[Sequence[Labelled]]) -> tuple[list[Voiceprint | None], Diagnostics]:
    diagnostics, waiting = Diagnostics(), deque(groups)
    voiceprints: list[Voiceprint | None] = []
    unused: deque[Probe | None] = deque()
    for probes in probes_of(model, [recording for group in groups for recording in group], diagnostics):
        unused += probes
        ready = []
        while waiting and len(waiting[0]) <= len(unused):
            group = waiting.popleft()
            usable = [probe for _ in group if (probe := unused.popleft())]
            ready.append((usable, group[0][0].speaker) if len(usable) == len(group) else None)
        whole = [enrolment for enrolment in ready if enrolment]
        made = iter(model.enrol([usable for usable, _ in whole], [speaker for _, speaker in whole]) if whole else ())
        voiceprints += [enrolment and next(made) for enrolment in ready]
    return voiceprints, diagnostics
