import numpy as np

from crossvoice.metrics.analysis import KeyedScores, analyse
from crossvoice.metrics.trial_key import ConditionLabels, TrialKey
from crossvoice.report.findings import findings
from crossvoice.report.matrices import change_matrix, confusion_matrix, eer_matrix, header_groups
from crossvoice.report.summary import summary_columns

A, B = ("a",), ("b",)


def two_systems(copies=30):
    """a → a is perfect; a → b is chance in the baseline alone; b → a has no targets; b → b has no trials."""
    trial_key = TrialKey(
        np.array([True, False, True, False, False]),
        None,
        ConditionLabels((A, B), np.array([0, 0, 0, 0, 1])),
        ConditionLabels((A, B), np.array([0, 0, 1, 1, 0])),
    )
    scores = {"old": [9.0, -9, 0, 0, -9], "new": [9.0, -9, 9, -9, -9]}
    rows = np.tile(np.arange(5), copies)
    return analyse({name: KeyedScores(np.array(one), trial_key).select(rows) for name, one in scores.items()})


def texts(matrix):
    return {pair: entry.text for pair, entry in matrix.entries.items()}


def test_undefined_cells_differ_from_empty_and_perfect_ones():
    old, new = two_systems().systems
    assert texts(eer_matrix(old)) == {(A, A): "0.00", (A, B): "50.00", (B, A): "n/a"}
    assert texts(change_matrix(new, old)) == {(A, A): "+0.00", (A, B): "-50.00", (B, A): "n/a"}


def test_findings_name_the_worst_cell_and_claim_no_untested_significance():
    found = findings(two_systems())
    assert "The worst cell is a → b at 50.00 %; the best is a → a at 0.00 %." in found["old"]
    assert found["new"][0] == "Pooled EER is 0.00 %, -20.00 points from old: not tested for significance."


def test_figures_from_too_few_trials_do_not_look_measured():
    evaluation = two_systems(copies=1)
    assert texts(eer_matrix(evaluation.systems[0])) == {(A, A): "~0", (A, B): "~50", (B, A): "n/a"}
    summary = summary_columns(evaluation)
    assert [summary[title][1] for title in ("EER (%)", "minDCF", "Cllr")] == ["~0", "~0.0", "~0.0"]
    assert findings(evaluation)["old"] == [
        "Pooled EER is ~20 % (only 2 target trials: too few to measure it).",
        "Cells marked ~ (2 of 4) have under 30 target or non-target trials: too few for a measurement.",
    ]


def test_headers_span_their_group_and_stop_at_its_end():
    assert header_groups([("low", "read"), ("normal", "read"), ("normal", "talk")]) == [
        {0: ("low", 1), 1: ("normal", 2)},
        {0: ("read", 1), 1: ("read", 1), 2: ("talk", 1)},
    ]


def test_confusion_is_a_share_of_each_label():
    matrix = confusion_matrix("Detector", [("a", "a")] * 3 + [("a", "b")])
    assert (matrix.columns, matrix.rows) == ([A, B], [A])
    assert texts(matrix) == {(A, A): "75.00", (B, A): "25.00"}
