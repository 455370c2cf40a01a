"""Score files: `enroll-id test-id score`, and perhaps `accept` or `reject`."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from crossvoice.arrays import Bools, Floats, Ints
from crossvoice.corpus.columns import Column, ListFile, write_columns
from crossvoice.corpus.layout import (
    ENROLL_NAMES,
    KEY_NAMES,
    KEY_WORDS,
    KEYS,
    SCORE_NAMES,
    TEST_NAMES,
    is_header,
    position_of,
    read_key,
    trial_columns,
)
from crossvoice.corpus.names import normal_name
from crossvoice.corpus.text import parse_number
from crossvoice.corpus.trials import Trials, id_columns
from crossvoice.errors import CrossvoiceError
from crossvoice.runtime.progress import note

_SPOOF = "spoof"
_DECISIONS = ("reject", "accept")
_SAMPLED_ROWS = 100
# WeSpeaker follows a normalised score with the key, the lengths of the two vectors and their cohort means.
_AFTER_THE_SCORE: tuple[list[str], ...] = ([], ["key"], ["key", *4 * ["number"]])


@dataclass(frozen=True, eq=False)
class ScoredTrials:
    """One system's score for each trial, as `score_trials` returns it and `evaluate` takes it.

    Raises `CrossvoiceError` unless there is one finite score for each trial.

    >>> cv.evaluate(cv.ScoredTrials(trials, np.zeros(len(trials)), name="chance")).systems[0].pooled.rates.eer
    0.5
    """

    trials: Trials
    scores: Floats  # [trials] natural-log likelihood ratios, unless `raw`
    raw: bool = False
    name: str = "scores"  # of the system, in an evaluation
    accepted: Bools | None = None  # [trials] the decisions, if an operating point was given
    warnings: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "scores", np.asarray(self.scores))
        if self.scores.shape != (len(self.trials),) or not np.isfinite(self.scores).all():
            raise CrossvoiceError(f"{self.name} needs one finite score for each of its {len(self.trials):,} trials.")

    def scores_of(self, trials: Trials) -> Floats:
        """The score [n] of each of these trials, joined by id as in `read_scores`."""
        return _joined(self.name, self.scores, _codes_among(self.trials, trials), trials)


def write_scores(
    path: Path | str, trials: Trials, scores: Floats, *, accepted: Bools | None = None, overwrite: bool = False
) -> None:
    """Write `enroll-id test-id score` in trial order, with the digits that tell all float32 values apart.

    `accepted` [trials] adds `accept` or `reject` as a fourth field. Raises `CrossvoiceError` unless `scores` [trials]
    has one finite number for each trial.

    >>> cv.write_scores("scores.txt", scored.trials, scored.scores)
    """
    if scores.shape != (len(trials),):
        raise CrossvoiceError(f"Cannot write {path}: there are {scores.size} scores for {len(trials)} trials.")
    if len(rows := np.flatnonzero(~np.isfinite(scores))):
        raise CrossvoiceError(f"Cannot write {path}: the score is not finite for {trials.named(rows)}.")
    columns: list[Column | Floats] = [*id_columns(trials), scores.astype(np.float32, copy=False)]
    if accepted is not None:
        if accepted.shape != scores.shape or accepted.dtype != bool:
            raise CrossvoiceError(f"Cannot write {path}: `accepted` needs one boolean for each trial.")
        columns.append(Column(_DECISIONS, accepted.astype(np.uint8)))
    write_columns("scores", Path(path), columns, overwrite=overwrite)


def read_scores(path: Path | str, trials: Trials) -> Floats:
    """The score [n] of each trial, joined by id. Scores of other trials are left out with a note."""
    file, columns, scores = _read(Path(path))
    enroll, test, _ = trial_columns(file, columns)
    del columns
    scored = Trials(enroll.values, test.values, enroll.codes, test.codes)
    codes = _codes_among(scored, trials)
    _check_repeats(file, scored, scores, codes, trials)
    return _joined(str(path), scores, codes, trials)


def _joined(name: str, scores: Floats, codes: Ints, trials: Trials) -> Floats:
    """Scores with these pair codes, in the order of `trials`."""
    wanted = trials.pair_codes()
    if np.array_equal(codes, wanted):
        return scores
    rows = _rows_of(wanted, codes)
    if len(gaps := np.flatnonzero(rows < 0)):
        raise CrossvoiceError(
            f"{name} has no score for {len(gaps):,} of the {len(trials):,} trials: {trials.named(gaps)}. "
            "Score these too, or remove them from the trials."
        )
    if len(scores) > len(trials):
        note(f"{name} has {len(scores) - len(trials):,} more scores than there are trials. They are left out.")
    return scores[rows]


def read_keyed_scores(path: Path | str) -> tuple[Floats, Bools]:
    """Scores [n] and whether each is a target's, from a file with its own key, such as `source key score`."""
    file, columns, scores = _read(Path(path))
    column = columns[_key_position(file, columns)]
    is_target = read_key(file, column, KEYS | {_SPOOF: False})
    human = np.array([value.lower() != _SPOOF for value in column.values])[column.codes]
    if not human.all():
        note(f"{path}: {np.count_nonzero(~human):,} spoof rows are left out.")
    return scores[human], is_target[human]


def _read(path: Path) -> tuple[ListFile, dict[int, Column], Floats]:
    file = ListFile.open(path, is_header)
    position = _score_position(file)
    columns, scores = file.read(position)
    columns = {at: column for at, column in columns.items() if at < max(3, position) or not _holds_decisions(column)}
    if len(rows := np.flatnonzero(~np.isfinite(scores))):
        raise file.line(int(rows[0])).error(
            f"The score is not finite ({len(rows):,} in all). Score these trials again, or remove them."
        )
    return file, columns, scores


def _holds_decisions(column: Column) -> bool:
    return all(value.lower() in _DECISIONS for value in column.values)


def _key_position(file: ListFile, columns: dict[int, Column]) -> int:
    """The column so named, or else the one that says `target` in words, or else the one of 0 and 1."""
    if (named := position_of(file, KEY_NAMES)) is not None:
        return named
    values = {at: {value.lower() for value in islice(column.values, _SAMPLED_ROWS)} for at, column in columns.items()}
    fitting = [at for at, sample in values.items() if sample & {*KEY_WORDS} or sample <= {*KEYS, _SPOOF}]
    if not fitting:
        raise file.first.error("It does not say target or nontarget. Give the trial list that holds the key.")
    in_words = [at for at in fitting if values[at] & {*KEY_WORDS}]
    return _only(file, "key", in_words or [at for at in fitting if len(values[at]) > 1] or fitting[-1:])


def _score_position(file: ListFile) -> int:
    """The column so named, or else the only one that can be the score. Whole numbers may be ids or the key."""
    if named := [at for at, name in enumerate(file.header) if name in SCORE_NAMES]:
        return _only(file, "score", [at for at in named if file.header[at] == "score"] or named)
    rows = [fields for _, fields in islice(file.rows(), _SAMPLED_ROWS)]
    first = [field.lower() for field in rows[0]]
    others = {at for at, name in enumerate(file.header) if name in ENROLL_NAMES | TEST_NAMES | KEY_NAMES}
    numbers = [at for at, field in enumerate(first) if _is_number(field) and at not in others]
    if not numbers:
        raise file.first.error("It holds no score. Write `enroll-id test-id score` on each line.")
    fields = [(at, field) for at, field in enumerate(first) if at < 3 or field not in _DECISIONS]
    match ["key" if field in KEY_WORDS else "number" if at in numbers else "id" for at, field in fields]:
        case ["id" | "number", "id" | "number", "number", *rest] if not file.header and rest in _AFTER_THE_SCORE:
            return 2
    fractions = [at for at in numbers if any(_is_number(row[at]) and not row[at].isdecimal() for row in rows)]
    varied = [at for at in numbers if any(row[at] not in KEYS for row in rows)]
    return _only(file, "score", fractions or varied or numbers)


def _only(file: ListFile, what: str, positions: list[int]) -> int:
    if len(positions) > 1:
        fields = ", ".join(str(at + 1) for at in positions)
        raise file.first.error(f"The {what} could be any of the fields {fields}. Name one `{what}` in a header.")
    return positions[0]


def _is_number(field: str) -> bool:
    try:
        parse_number(field)
    except CrossvoiceError:
        return False
    return True


def _codes_among(scored: Trials, trials: Trials) -> Ints:
    """The pair codes that `trials` gives to the scored pairs, negative where it lacks one of the ids."""
    enroll = _positions(scored.enroll_ids, trials.enroll_ids)[scored.enroll]
    test = _positions(scored.test_ids, trials.test_ids)[scored.test]
    codes = Trials(trials.enroll_ids, trials.test_ids, enroll, test).pair_codes()
    codes[(enroll < 0) | (test < 0)] = -1
    return codes


def _positions(ids: Sequence[str], known: Sequence[str]) -> Ints:
    index = {id: position for position, id in enumerate(known)}
    # NIST's keys give side a to mono segments, and most toolkits' scores leave it out.
    mono = {id[:-2]: at for id, at in index.items() if id.endswith("#a") and f"{id[:-2]}#b" not in index}
    index = mono | index
    if any(id not in index for id in ids):
        index = {normal_name(id): at for id, at in index.items()} | index
    return np.array([index[id] if id in index else index.get(normal_name(id), -1) for id in ids], np.int32)


def _check_repeats(file: ListFile, scored: Trials, scores: Floats, codes: Ints, trials: Trials) -> None:
    """A score may come twice only for a trial that is listed twice, and then with one value."""
    later, earlier = scored.repeats()
    if len(later):
        listed_twice = np.isin(codes[later], trials.pair_codes()[trials.repeats()[0]])
        if len(rows := np.sort(later[~listed_twice | ~np.isclose(scores[later], scores[earlier], atol=1e-5)])):
            raise file.line(int(rows[0])).error(f"Scores are repeated for {scored.named(rows)}. Keep one for each.")


def _rows_of(wanted: Ints, codes: Ints) -> Ints:
    """For each wanted code a row of `codes` that holds it, or -1."""
    size = int(max(wanted.max(initial=0), codes.max())) + 1
    if size <= 8 * len(codes):  # most lists fill much of their grid, and a table is faster than a search
        table = np.full(size + 1, -1, np.int32)  # the spare last cell takes the codes of -1
        table[codes] = np.arange(len(codes), dtype=np.int32)
        return table[wanted]
    order, visit = np.argsort(codes), np.argsort(wanted)  # searching in order stays in the CPU's cache
    rows = np.empty(len(wanted), np.int32)
    rows[visit] = order[np.searchsorted(codes[order], wanted[visit]).clip(max=len(codes) - 1)]
    rows[codes[rows] != wanted] = -1
    return rows
