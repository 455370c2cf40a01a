"""What a reader should conclude from a study, in a sentence or two for each of its questions."""

from collections import Counter
from collections.abc import Iterator, Sequence

from crossvoice.metrics.analysis import Evaluation, SystemResults
from crossvoice.metrics.significance import Verdict
from crossvoice.report.findings import worst_first
from crossvoice.report.wording import JUDGEMENTS, decimal, eer_in_words, pair_name, percent
from crossvoice.runtime.grouping import by_key
from crossvoice.study.results import LeftOutResults, StudyResults, SweepResults
from crossvoice.study.runner import Detections


def conclusions(results: StudyResults) -> list[str]:
    """The sentences that lead a study's report and end its output in the terminal."""
    return [
        *_overlap(results),
        *_ranking(results.evaluation, "system"),
        *_hardest_cell(results.evaluation),
        *(_ranking(results.microphones, "microphone") if results.microphones else ()),
        *(sentence for sweep in results.sweeps for sentence in _sweep(sweep)),
        *map(_left_out, results.left_out),
        *_detector(results),
        *_word_errors(results),
    ]


def detectors(results: StudyResults) -> dict[str, Detections]:
    """Each distinct set of condition detections, under the joined names of the systems that gave it."""
    alike = by_key(results.detections, lambda name: results.detections[name].pairs)
    return {", ".join(names): results.detections[names[0]] for names in alike.values()}


def _overlap(results: StudyResults) -> Iterator[str]:
    splits = results.splits
    trained = {speaker for corpus in (splits.train, splits.cohort) if corpus for speaker in corpus.speakers}
    if shared := trained & {*splits.enroll.speakers, *splits.test.speakers}:
        yield f"These results may be too good: training included {len(shared):,} of the evaluation speakers."


def _best_first(systems: Sequence[SystemResults]) -> list[SystemResults]:
    measured = (system for system in systems if system.pooled.rates.eer is not None)
    return sorted(measured, key=lambda system: system.pooled.rates.eer or 0)


def _ranking(evaluation: Evaluation, kind: str) -> Iterator[str]:
    baseline, *others = evaluation.systems
    sentence = f"The baseline {kind}, {baseline.name}, has a pooled EER of {eer_in_words(baseline.pooled)}."
    for best in _best_first(evaluation.systems)[:1]:
        if best is not baseline:
            sentence += f" The lowest is that of {best.name}: {eer_in_words(best.pooled)}."
    yield sentence
    judged = by_key(others, lambda system: system.pooled.change.verdict if system.pooled.change else None)
    phrases: dict[Verdict, str] = {
        "better": "Significantly better than",
        "worse": "Significantly worse than",
        "neither": "Not shown to differ from",
    }
    for verdict, phrase in phrases.items():
        if named := [f"{system.name} ({_points(system)})" for system in _best_first(judged.get(verdict, []))]:
            yield f"{phrase} {baseline.name}, in points of EER: {', '.join(named)}."


def _hardest_cell(evaluation: Evaluation) -> Iterator[str]:
    baseline = evaluation.systems[0]
    if len(cells := list(worst_first(baseline))) > 1:
        hardest = cells[0]
        best = min(evaluation.systems, key=lambda system: system.cells[hardest].rates.eer or 0)
        rescue = "" if best is baseline else f"; {best.name} has {eer_in_words(best.cells[hardest])} there"
        error = eer_in_words(baseline.cells[hardest])
        yield f"The hardest cell for {baseline.name} is {pair_name(hardest)}, at {error}{rescue}."


def _sweep(results: SweepResults) -> Iterator[str]:
    sweep, points = results.sweep, results.points
    ranked = sorted(points, key=lambda value: points[value].results.pooled.rates.eer or 0)
    lowest, highest = (f"{eer_in_words(points[value].results.pooled)} at {value}" for value in (ranked[0], ranked[-1]))
    sentence = f"Over {sweep.vary}, the EER of {sweep.system} runs from {lowest} to {highest}."
    changes = {value: point.results.pooled.change for value, point in points.items()}
    verdicts = {value: change.verdict for value, change in changes.items() if change and change.verdict}
    if differing := [f"{value} ({verdict})" for value, verdict in verdicts.items() if verdict != "neither"]:
        sentence += f" Significantly different from its own setting: {', '.join(differing)}."
    elif verdicts:
        sentence += " No value differs significantly from its own setting."
    yield sentence
    if distances := {value: point.distance.nats for value, point in points.items() if point.distance}:
        nearest = min(distances, key=distances.__getitem__)
        others = "".join(
            f", against {decimal(point.distance.nats)} for {name}"
            for name, point in results.beside.items()
            if point.distance
        )
        yield (
            f"Its synthesised models lie nearest to real ones at {sweep.vary} = {nearest}: "
            f"a mean KL distance of {decimal(distances[nearest])}{others}."
        )


def _left_out(results: LeftOutResults) -> str:
    before, after = results.trained_with.pooled, results.trained_without.pooled
    return (
        f"With {results.left_out.condition} left out of training, the EER of {results.left_out.system} on "
        f"trials that involve it goes from {eer_in_words(before)} to {eer_in_words(after)}: "
        f"{JUDGEMENTS[after.change.verdict if after.change else None]}."
    )


def _detector(results: StudyResults) -> Iterator[str]:
    for names, detections in detectors(results).items():
        # A condition that was not in training cannot be detected, and is no mistake of the detector's.
        if pairs := [pair for pair in detections.pairs if pair[0] in detections.known]:
            mistakes = Counter(pair for pair in pairs if pair[0] != pair[1])
            right = percent(1 - mistakes.total() / len(pairs))
            commonest = "".join(
                f" The commonest mistake is to take {labelled} for {detected} ({count:,})."
                for (labelled, detected), count in mistakes.most_common(1)
            )
            yield (
                f"Of {len(pairs):,} tests in trained conditions, {right} % have their condition "
                f"detected rightly by {names}.{commonest}"
            )


def _word_errors(results: StudyResults) -> Iterator[str]:
    for name, rates in results.word_errors.items():
        listed = ", ".join(f"{percent(rate.wer)} % in {rate.condition or 'unlabelled speech'}" for rate in rates)
        source = "the words given" if results.study.corpora.ctm else name
        yield f"The word error rate of {source} is {listed}."


def _points(system: SystemResults) -> str:
    change = system.pooled.change
    return percent(change.absolute if change else None, signed=True)
