"""One comparison as a page for a forensic reader. It gives evidence and its limits, and no verdict."""

import math
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from crossvoice.formats.model import file_sha256
from crossvoice.frontend.encoder import CarriedEncoder, Encoder
from crossvoice.model.model import Model
from crossvoice.report.evidence import VERBAL_SCALE, evidence_in_words, ratio_figures, support_in_words
from crossvoice.report.exhibits import exhibits
from crossvoice.report.page import write_page
from crossvoice.report.plots import Estimate, tippett_plot
from crossvoice.report.wording import is_rough
from crossvoice.systems.embedding.custom import CustomEncoder
from crossvoice.verification.comparison import Case
from crossvoice.verification.validation import similar_trials, validate


@dataclass(frozen=True)
class Propositions:
    """The hypotheses and the relevant population of a case, in the user's words. The report names any left out.

    >>> stated = cv.Propositions(same="The caller is Ana.", different="The caller is another adult.")
    """

    same: str | None = None
    different: str | None = None
    population: str | None = None


def write_case_report(
    path: Path | str,
    case: Case,
    propositions: Propositions | None = None,
    *,
    case_name: str | None = None,
    examiner: str | None = None,
    command: str | None = None,
    overwrite: bool = False,
) -> None:
    """Write a case from `examine` as one self-contained HTML page, dated now, with the user's `propositions`.

    `case_name`, `examiner` and the `command` that made the comparison are shown as given. The recordings are read again
    for their pictures, and `AudioError` is raised if one has changed.

    >>> cv.write_case_report("case.html", cv.examine("ana-1.opus", "ana-2.opus"), case_name="2027/014")
    """
    model, result, calibrator = case.model, case.comparison, case.model.required_calibrator
    (trials, pair), recordings = similar_trials(case), exhibits(case)
    llrs, rates = calibrator.bounds.apply(calibrator.llrs[trials]), calibrator.rates(trials)
    figures = {
        f"{number} {caption}": picture
        for number, recording in enumerate(recordings)
        for caption, picture in recording.pictures.items()
    }
    if rates.eer is not None:  # there are trials of both kinds
        marked = Estimate(result.llr, result.interval)
        figures["tippett"] = tippett_plot(llrs, calibrator.is_target[trials], marked=marked)
    write_page(
        "case",
        Path(path),
        figures,
        overwrite=overwrite,
        figure_files=False,
        title="Voice comparison",
        case_name=case_name,
        examiner=examiner,
        command=command,
        date=datetime.now().astimezone().isoformat(" ", "seconds"),
        propositions=propositions or Propositions(),
        result=result,
        evidence=evidence_in_words(result.interval),
        ratio=ratio_figures(result.llr, result.interval),
        support=support_in_words(result.interval),
        scale=VERBAL_SCALE,
        limits=[end / math.log(10) for end in (calibrator.bounds.lowest, calibrator.bounds.highest)],
        validation=validate(case),
        pair=pair,
        rates=rates,
        rough=rates.eer is None or is_rough(rates),
        recordings=recordings,
        model=model,
        model_file=model.identity.file and Path(model.identity.file).name,
        model_sha256=file_sha256(model),
        encoders=_encoders(model),
        calibrator=calibrator,
    )


def _encoders(model: Model) -> list[tuple[str, str | None]]:
    """What each neural encoder is, and its SHA-256 if it has one."""
    encoders: list[tuple[str, str | None]] = []
    for front_end in model.front_ends:
        if isinstance(front_end, CarriedEncoder):
            encoders.append(("Carried in the model file. SHA-256 of its weights:", front_end.sha256))
        elif isinstance(front_end, Encoder):
            encoders.append((f"{Path(front_end.location).name}. SHA-256 of the file:", front_end.sha256))
        elif isinstance(front_end, CustomEncoder):
            encoders.append((f"The Python function {front_end.name}, which has no file to hash.", None))
    return encoders
