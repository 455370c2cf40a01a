"""The table of pooled results, one row for each system."""

from crossvoice.metrics.analysis import Evaluation
from crossvoice.report.wording import cost_figure, eer_figure, marked_change, span


def summary_columns(evaluation: Evaluation, *, heading: str = "System") -> dict[str, list[str]]:
    """The table as a list of texts under each heading. A column that would be blank is left out."""
    results = [system.pooled for system in evaluation.systems]
    columns = {
        heading: [system.name for system in evaluation.systems],
        "EER (%)": [eer_figure(result.rates) for result in results],
        "95 % interval": [span(result.eer_interval) for result in results],
        "Change": [marked_change(result.change) if result.change else "" for result in results],
        "minDCF": [cost_figure(result.rates.min_dcf, result.rates) for result in results],
        "actDCF": [cost_figure(result.rates.act_dcf, result.rates) for result in results],
        "Cllr": [cost_figure(result.rates.cllr, result.rates) for result in results],
        "minCllr": [cost_figure(result.rates.min_cllr, result.rates) for result in results],
        "Targets": [f"{result.rates.targets:,}" for result in results],
        "Non-targets": [f"{result.rates.nontargets:,}" for result in results],
    }
    if all(system.trials.raw for system in evaluation.systems):
        del columns["actDCF"], columns["Cllr"]
    return {title: texts for title, texts in columns.items() if any(texts)}
