"""Probes and voiceprints for the recordings of a corpus, some of which may be unusable."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import islice

from crossvoice.corpus.recording import Recording
from crossvoice.model.intake import known_conditions
from crossvoice.model.model import Model, Probe, Voiceprint
from crossvoice.runtime.failures import attempted
from crossvoice.runtime.parallel import batches, block_map, block_size
from crossvoice.systems.observation import observe

_ENROLMENT_BLOCKS = 4  # voiceprints are made in batches of this many blocks

Labelled = tuple[Recording, int | None]  # with its condition, or None to detect it


@dataclass
class Remarks:
    failures: list[str] = field(default_factory=list)  # why recordings could not be used
    unfamiliar: list[str] = field(default_factory=list)  # the ids of those that are not fully trusted

    def add(self, other: "Remarks") -> None:
        self.failures += other.failures
        self.unfamiliar += other.unfamiliar


def labelled(model: Model, recordings: Sequence[Recording], name: str) -> list[Labelled]:
    labels = known_conditions(recordings, model.conditions, model.condition_columns, name)
    return list(zip(recordings, labels, strict=True))


def probes_of(model: Model, recordings: Sequence[Labelled]) -> tuple[list[Probe | None], Remarks]:
    """None for a recording that cannot be used."""
    front_ends = model.front_ends
    heard, failures = attempted(lambda each: [observe(each[0], front_end) for front_end in front_ends], recordings)
    made = dict(zip(heard, model.probe(list(heard.values()), [recordings[i][1] for i in heard]), strict=True))
    unfamiliar = [recordings[i][0].id for i, probe in made.items() if probe.unfamiliar]
    return [made.get(i) for i in range(len(recordings))], Remarks(failures, unfamiliar)


def voiceprints_of(
    model: Model, groups: Sequence[Sequence[Recording]], name: str
) -> tuple[list[Voiceprint | None], Remarks]:
    """None for a group with any unusable recording."""
    recordings = iter(labelled(model, [each for group in groups for each in group], name))
    size = block_size(len(groups), _ENROLMENT_BLOCKS * model.block_size)
    blocks = batches([list(islice(recordings, len(group))) for group in groups], size)
    voiceprints, remarks = [], Remarks()
    for made, remarked in block_map(partial(_enrol, model), blocks, "Enrolling"):
        voiceprints += made
        remarks.add(remarked)
    return voiceprints, remarks


def _enrol(model: Model, groups: Sequence[Sequence[Labelled]]) -> tuple[list[Voiceprint | None], Remarks]:
    probes, remarks = probes_of(model, [each for group in groups for each in group])
    remaining = iter(probes)
    heard = [[probe for probe in islice(remaining, len(group)) if probe] for group in groups]
    whole = [i for i, group in enumerate(groups) if len(heard[i]) == len(group)]
    made = model.enrol([heard[i] for i in whole], [groups[i][0][0].speaker for i in whole]) if whole else []
    return list(map(dict(zip(whole, made, strict=True)).get, range(len(groups)))), remarks
