"""The table of pooled figures, one row for each system."""

from crossvoice.metrics.analysis import Evaluation
from crossvoice.report.wording import cost_figure, eer_figure, marked_change, span


def summary_columns(evaluation: Evaluation, *, heading: str = "System") -> dict[str, list[str]]:
    """Text under each heading. A column that would be blank is left out."""
    results = [system.pooled for system in evaluation.systems]
    columns = {
        heading: [system.name for system in evaluation.systems],
        "EER (%)": [eer_figure(one.rates) for one in results],
        "95 % interval": [span(one.eer_interval) for one in results],
        "Change": [marked_change(one.change) if one.change else "" for one in results],
        "minDCF": [cost_figure(one.rates.min_dcf, one.rates) for one in results],
        "actDCF": [cost_figure(one.rates.act_dcf, one.rates) for one in results],
        "Cllr": [cost_figure(one.rates.cllr, one.rates) for one in results],
        "minCllr": [cost_figure(one.rates.min_cllr, one.rates) for one in results],
        "Targets": [f"{one.rates.targets:,}" for one in results],
        "Non-targets": [f"{one.rates.nontargets:,}" for one in results],
    }
    if all(system.trials.raw for system in evaluation.systems):
        del columns["actDCF"], columns["Cllr"]
    return {title: texts for title, texts in columns.items() if any(texts)}
