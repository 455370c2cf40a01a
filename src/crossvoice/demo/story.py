"""The demonstration: enrol from a microphone, verify and identify over a telephone, and reject an impostor."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from crossvoice.corpus.simulated import write_simulated
from crossvoice.metrics.error_rates import DetectionCost
from crossvoice.report.answers import comparison_lines, speech_in_words
from crossvoice.report.case_page import Propositions, write_case_report
from crossvoice.report.evidence import log_figures
from crossvoice.runtime.outputs import check_outputs
from crossvoice.verification.comparison import examine
from crossvoice.verification.gallery import Gallery

CLIPS = Path(__file__).with_name("clips")
ENROLLED = ("cori", "kristin", "ljspeech", "norman")
STRANGER = "john"
EVEN_ODDS = DetectionCost(target_prior=0.5)


def run_demo(out: Path, *, overwrite: bool = False) -> Iterator[str]:
    """Run the demonstration, yielding its lines. The simulated calls and a report are left in `out`."""
    calls = {name: out / f"{name}-simulated-call.wav" for name in (*ENROLLED, STRANGER)}
    report = out / "case.html"
    check_outputs("simulation", calls.values(), overwrite=overwrite)
    check_outputs("case", [report], overwrite=overwrite)
    with TemporaryDirectory() as folder:
        gallery = Gallery(Path(folder, "gallery.db"))
        yield "1. Enrol four synthetic voices from microphone clips"
        for name in ENROLLED:
            yield f"   {name:9} {speech_in_words(gallery.enroll(name, CLIPS / f'{name}-enroll.opus').speech)}"

        for name, call in calls.items():
            write_simulated(CLIPS / f"{name}-test.opus", call, ["landline"], overwrite=overwrite)
        yield "\n2. Verify each, saying other words over a simulated phone; then a stranger who claims to be one"
        yield "   (at even odds, as --prior 0.5; the default of 1 % false accepts needs stronger evidence)"
        yield "   Each LLR is followed by its 95 % interval."
        for caller, claimed in [*zip(ENROLLED, ENROLLED, strict=True), (STRANGER, ENROLLED[-1])]:
            result = gallery.verify(claimed, calls[caller], at=EVEN_ODDS)
            yield f"   {caller:9} as {claimed:9} LLR {log_figures(result.llr, result.interval):23} {result.decision}"

        yield "\n3. Identify each caller"
        for caller, call in calls.items():
            yield f"   {caller:9} is {gallery.identify(call, at=EVEN_ODDS).speaker or 'nobody that was enrolled'}"

    yield "\n4. Compare two recordings at the default operating point, and write a report"
    case = examine(CLIPS / f"{ENROLLED[0]}-enroll.opus", calls[ENROLLED[0]])
    yield from (f"   {line}" for line in comparison_lines(case.comparison))
    propositions = Propositions(
        same="The simulated call and the microphone clip are the same synthetic voice.",
        different="They are different voices.",
        population="None: this is a demonstration with synthetic speech.",
    )
    write_case_report(
        report, case, propositions, case_name="Demonstration", command="crossvoice demo", overwrite=overwrite
    )
    yield f"   Report:     {report}"
