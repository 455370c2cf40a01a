"""Every run that a study asks for. All are settled first, so that a mistake costs no training."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import reduce
from pathlib import Path
from typing import Any

from crossvoice.corpus.recording import Corpus
from crossvoice.errors import CrossvoiceError
from crossvoice.formats.recipe import make_recipe, merged
from crossvoice.model.recipe import Recipe
from crossvoice.study.corpora import check_conditions, some_speakers, whole_takes, with_labels, without_condition
from crossvoice.study.settings import UNIVERSAL_COHORT, LeftOut, Study, StudySystem, Sweep, Value
from crossvoice.study.splits import Splits
from crossvoice.study.synthesis import synthesises


@dataclass(frozen=True, eq=False)
class Run:
    """One model, trained and then scored on the study's trials. Its scores are raw unless it calibrates."""

    name: str
    file: Path  # of its scores, within the output folder
    recipe: Recipe
    train: Corpus
    cohort: Corpus | None
    enroll: Corpus

    def has_distance(self, splits: Splits) -> bool:
        """Whether it synthesises models, whose distance from really enrolled ones can be measured."""
        return self.enroll is splits.enroll and synthesises(self.recipe, self.train)


@dataclass(frozen=True)
class Plan:
    """All of a study's runs, by their purpose."""

    systems: Mapping[str, Run]  # those that are trained
    sweeps: Mapping[Sweep, Mapping[Value, Run]]
    left_out: Mapping[LeftOut, Run]

    @property
    def runs(self) -> list[Run]:
        """The runs of the systems, then of the sweeps, then of the left-out conditions."""
        swept = (run for points in self.sweeps.values() for run in points.values())
        return [*self.systems.values(), *swept, *self.left_out.values()]


def make_plan(study: Study, splits: Splits, data: Path) -> Plan:
    """Settle the recipe and corpora of every run, and refuse any that cannot work. Nothing is trained yet."""
    if splits.train is None:
        return Plan({}, {}, {})
    trained = {system.label: system for system in study.systems if system.system}
    systems = {
        name: Run(
            name,
            _file("scores", number, name),
            _recipe(study, system, data, {}),
            with_labels(splits.train, system.train_on),
            splits.cohort and with_labels(splits.cohort, system.train_on),
            whole_takes(splits.enroll, splits.trials.enroll_ids) if system.upper_bound else splits.enroll,
        )
        for number, (name, system) in enumerate(trained.items(), 1)
    }

    def swept_run(sweep: Sweep, value: Value, file: Path) -> Run:
        run = replace(systems[sweep.system], name=f"{sweep.system}, {sweep.vary} = {value}", file=file)
        if sweep.vary == UNIVERSAL_COHORT:
            return replace(run, cohort=some_speakers(run.cohort or run.train, int(value), study.seed))
        return replace(run, recipe=_recipe(study, trained[sweep.system], data, _nested(sweep.vary, value)))

    def left_out_run(entry: LeftOut, number: int) -> Run:
        run, columns = systems[entry.system], study.conditions
        for corpus in (run.train, splits.test):
            check_conditions(corpus, columns, [entry.condition])
        name = f"{entry.system} without {entry.condition}"
        train = without_condition(run.train, columns, entry.condition)
        cohort = run.cohort and without_condition(run.cohort, columns, entry.condition)
        return replace(run, name=name, file=_file("scores/left-out", number, name), train=train, cohort=cohort)

    sweeps = {
        sweep: {
            value: swept_run(sweep, value, _file(f"scores/sweep-{number}", place, str(value)))
            for place, value in enumerate(sweep.values, 1)
        }
        for number, sweep in enumerate(study.sweeps, 1)
    }
    plan = Plan(systems, sweeps, {entry: left_out_run(entry, i) for i, entry in enumerate(study.left_out, 1)})
    for run in (run for sweep, points in sweeps.items() if sweep.distances for run in points.values()):
        if not run.has_distance(splits):
            raise CrossvoiceError(
                f"{run.name} synthesises no Gaussian models, so it has no `distances`. "
                "Use ubm-sms or cohort-sms, trained on two or more conditions and without `upper_bound`."
            )
    if any(sweep.distances for sweep in sweeps):
        whole_takes(splits.enroll, splits.trials.enroll_ids)  # refuses enrolments that have no takes
    if starved := [run for run in plan.runs if not run.train or (run.cohort is not None and not run.cohort)]:
        raise CrossvoiceError(
            f"{starved[0].name} is left with no recordings to learn from. Let it train on more conditions."
        )
    return plan


def _recipe(study: Study, system: StudySystem, data: Path, swept: Mapping[str, Any]) -> Recipe:
    layers: list[Mapping[str, Any]] = [
        {"conditions": study.conditions, "seed": study.seed, "calibrate": not study.raw},
        study.recipe,
        system.recipe,
        {} if system.raw is None else {"calibrate": not system.raw},
        swept,
    ]
    changes = dict(reduce(merged, layers))
    encoder = changes.pop("encoder", None)
    # An encoder is a file beside the data, or else the name of a published one.
    if encoder is not None and (data / str(encoder)).is_file():
        encoder = str(data / str(encoder))
    try:
        recipe = make_recipe(system.system or "", changes, encoder=encoder)
    except CrossvoiceError as error:
        raise CrossvoiceError(f"In the study's system {system.label!r}: {error}") from error
    if len(recipe.systems) > 1 and not recipe.calibrate:
        raise CrossvoiceError(f"{system.label} fuses systems, so it has no raw score. Give it `raw = false`.")
    return recipe


def _nested(dotted: str, value: Value) -> dict[str, Any]:
    """`cohort.size` and 20 as `{"cohort": {"size": 20}}`."""
    first, dot, rest = dotted.partition(".")
    return {first: _nested(rest, value) if dot else value}


def _file(folder: str, number: int, name: str) -> Path:
    """A name may hold anything, so only its plain letters are kept and the number tells files apart."""
    return Path(folder, f"{number}-{re.sub(r'[^a-z0-9]+', '-', name.lower())[:80].strip('-')}.txt")
