from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crossvoice.corpus.scores import read_keyed_scores, read_scores, write_scores
from crossvoice.corpus.trials import Trials, read_trials, write_trials
from crossvoice.errors import CrossvoiceError

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=60)
KALDI = "007 NA target\n7 NA nontarget\n007 é nontarget\n"
SCORES = "007 NA 1.5\n7 NA -2\n007 é 3e-1\n"
LAYOUTS = {
    "Kaldi": KALDI,
    "BOM and CRLF": "\ufeff" + KALDI.replace("\n", "\r\n"),
    "CR": KALDI.replace("\n", "\r"),
    "blank lines and a comment": "\n# my trials\n" + KALDI.replace("\n", "\n\n"),
    "uneven spaces": " 007  NA target \n7 NA\tnontarget\n007 é NonTarget",
    "tabs": KALDI.replace(" ", "\t"),
    "commas": KALDI.replace(" ", ", "),
    "spreadsheet": "Key;Test;Enroll\n1;NA;007\n;;\n0;NA;7\n0;é;007\n",
    "titles": "sep=,\nOur trials,,\n\nenroll,test,key\n" + KALDI.replace(" ", ","),
    "blank columns": "".join(f",{line},,\n" for line in KALDI.replace(" ", ",").splitlines()),
    "two lists joined": "enroll test key\n" + KALDI.replace("\n7", "\nenroll test key\n7"),
    "VoxCeleb": "1 007 NA\n0 7 NA\n0 007 é\n",
}


def pairs(trials):
    return [(trials.enroll_ids[e], trials.test_ids[t]) for e, t in zip(trials.enroll, trials.test, strict=True)]


@pytest.mark.parametrize("name", ["t[*].txt", "t.gz"])
@pytest.mark.parametrize("text", LAYOUTS.values(), ids=LAYOUTS)
def test_layouts(write, name, text):
    trials = read_trials(write(name, text))
    assert pairs(trials) == [("007", "NA"), ("7", "NA"), ("007", "é")]
    assert (trials.enroll_ids, trials.is_target.tolist()) == (("007", "7"), [True, False, False])


@pytest.mark.parametrize(
    ("text", "key"),
    [
        ("modelid\tsegmentid\tside\ttargettype\tgender\n1\ts\ta\ttarget\tm\n1\ts\tb\tnontarget\tm\n", [True, False]),
        ("modelid\tsegmentid\tside\n1\ts\ta\n1\ts\tb\n", None),
        ("model_id,segment_id,channel,trial_type\n1,s,a,target\n1,s,b,nontarget\n", [True, False]),
        ("1,s,A,target,Y\n1,s,B,nontarget,N\n", [True, False]),
        ("1,s,A\n1,s,B\n", None),
        ("1 f s:A\n1 f s:B\n", None),
    ],
)
def test_nist_layouts(write, text, key):
    trials = read_trials(write("t", text))
    assert pairs(trials) == [("1", "s#a"), ("1", "s#b")]
    assert trials.is_target is None if key is None else trials.is_target.tolist() == key


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n", "empty"),
        ("a b target\n\nc d\n", r"line 3 \('c d'\).*2 fields"),
        ("a b\nc d target\n", "line 2.*3 fields"),
        ("a b target\n\nc d maybe\n", "line 3.*'maybe'"),
        ("a b 0.5\n", "line 1.*no layout"),
        ("test,key\na,target\nb,nontarget\n", "line 1.*no layout"),
        ("1 5 0\n0 6 1\n", "first or last"),
        ('a b\n"c d\ne f\n', "line 2.*quotes"),
        ("a b target\na b nontarget\n", "both target and nontarget: 'a b'"),
    ],
)
def test_trial_refusals(write, text, message):
    with pytest.raises(CrossvoiceError, match=message):
        read_trials(write("t", text))


def test_rows_are_not_taken_for_titles_above_ids_that_look_like_a_header(write):
    assert pairs(read_trials(write("t", "a b\nmodel test\nc d\n"))) == [("a", "b"), ("model", "test"), ("c", "d")]


def test_repeated_trials_are_named_and_kept(write, caplog):
    trials = read_trials(write("t", "a b\nc d\na b\n"))
    assert "repeated trials" in caplog.text and "'a b'" in caplog.text
    assert read_scores(write("s", "c d 2\na b 1\na b 1\n"), trials).tolist() == [1, 2, 1]


@pytest.mark.parametrize(
    "text",
    [
        SCORES,
        "007 é 0.3\nx y 9\n7 é 9\n7 NA -2\n007 NA 1.5\n",
        "007;NA;1,5\n7;NA;-2\n007;é;0,3\n",
        "1.5 007 NA\n-2 7 NA\n0.3 007 é\n",
        "007 NA 1.5 target\n7 NA -2 nontarget\n007 é 0.3 nontarget\n",
        "007 NA 1.5 target 9.1 8.2 0.3 0.4\n7 NA -2 nontarget 9.3 8.2 0.2 0.4\n007 é 0.3 nontarget 9.1 7.7 0.3 0.1\n",
        SCORES.replace("é", "e\u0301"),
        "modelid\tsegmentid\tLLR\n" + SCORES.replace(" ", "\t"),
    ],
)
def test_scores_join_by_id(write, text):
    assert read_scores(write("s", text), read_trials(write("t", KALDI))).tolist() == [1.5, -2, 0.3]


def test_scores_may_leave_out_the_only_side(write):
    assert read_scores(write("s", "m s 2.5\n"), read_trials(write("t", "m s a target\n"))).tolist() == [2.5]


def test_sparse_lists_join(write):
    trials = read_trials(write("t", "".join(f"e{i} t{i}\n" for i in range(40))))
    lines = [f"e{i} t{i} {i}\n" for i in reversed(range(40))]
    assert read_scores(write("s", "".join(lines)), trials).tolist() == list(range(40))
    with pytest.raises(CrossvoiceError, match="1 of the 40 trials: 'e39 t39'"):
        read_scores(write("s", "".join(lines[1:])), trials)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("007 NA 1\n", "no score for 2 of the 3 trials: '7 NA', '007 é'"),
        (SCORES + "7 NA -2\n", "line 4.*repeated for '7 NA'"),
        (SCORES.replace("-2", "nan"), "line 2.*not finite"),
        (SCORES.replace("-2", "-inf"), "line 2.*not finite"),
        (SCORES.replace("-2", "n/a"), "line 2.*'n/a' is not a number"),
        ("a b target\n", "no score"),
        ("007 NA 1.5 0.25\n", "score could be any of the fields 3, 4"),
        ("007 NA 1.5 target 0.25\n", "score could be any of the fields 3, 5"),
        ("enroll test raw normalised\n007 NA 1.5 0.25\n", "score could be any of the fields 3, 4"),
    ],
)
def test_score_refusals(write, text, message):
    with pytest.raises(CrossvoiceError, match=message):
        read_scores(write("s", text), read_trials(write("t", KALDI)))


def test_keyed_scores_leave_out_spoofs(write, caplog):
    scores, is_target = read_keyed_scores(write("s", "A01 spoof 9\nbonafide target 1.5\nbonafide nontarget -2\n"))
    assert (scores.tolist(), is_target.tolist()) == ([1.5, -2], [True, False])
    assert "1 spoof rows" in caplog.text
    with pytest.raises(CrossvoiceError, match="does not say target"):
        read_keyed_scores(write("s", SCORES))


@pytest.mark.parametrize(
    "text",
    [
        "a b 2 target 9.1 8.2 0.3 0.4\na c -1.5 nontarget 9.1 7.7 0.3 0.1\n",
        "1272_1 1272_2 2 1\n1272_1 84_1 -1.5 0\n",
        "7 8 1 2\n7 9 0 -1.5\n",
        "2 target 17\n-1.5 nontarget 18\n",
        "a b 2 target false\na c -1.5 nontarget true\n",
    ],
)
def test_keyed_scores_among_other_fields(write, text):
    scores, is_target = read_keyed_scores(write("s", text))
    assert (scores.tolist(), is_target.tolist()) == ([2, -1.5], [True, False])


def test_a_key_beside_a_decision_is_refused(write):
    with pytest.raises(CrossvoiceError, match="key could be any of the fields 4, 5"):
        read_keyed_scores(write("s", "a b 0.5 1 0\na c 0.7 0 1\n"))


def test_written_files(write, tmp_path):
    trials = read_trials(write("t", KALDI))
    write_trials(tmp_path / "t2", trials)
    write_scores(tmp_path / "s", trials, np.array([1.5, -2, 1 / 3]))
    with pytest.raises(CrossvoiceError, match="not finite for '7 NA'"):
        write_scores(tmp_path / "s", trials, np.array([0, np.nan, 0]))
    assert (tmp_path / "t2").read_text("utf-8") == KALDI
    assert (tmp_path / "s").read_text("utf-8") == "007 NA 1.5\n7 NA -2.0\n007 é 0.33333334\n"


ids = st.text("abmé01 \t,;:#\"'", min_size=1, max_size=4).filter(lambda id: id == id.strip())
finite = st.floats(width=32, allow_nan=False, allow_infinity=False)


@seeded
@given(st.dictionaries(st.tuples(ids, ids), st.tuples(finite, st.booleans()), min_size=1), st.booleans())
def test_round_trip(tmp_path_factory, rows, labelled):
    folder = tmp_path_factory.getbasetemp()
    (enroll_ids, enroll), (test_ids, test) = (np.unique(side, return_inverse=True) for side in zip(*rows, strict=True))
    scores, key = map(np.array, zip(*rows.values(), strict=True))
    trials = Trials(enroll_ids.tolist(), test_ids.tolist(), enroll, test, key if labelled else None)
    write_trials(folder / "trials", trials)
    write_scores(folder / "scores.gz", trials, scores)
    again = read_trials(folder / "trials")
    assert pairs(again) == list(rows)
    np.testing.assert_equal(again.is_target, trials.is_target)
    np.testing.assert_array_equal(read_scores(folder / "scores.gz", again).astype(np.float32), scores)


@seeded
@given(st.lists(st.sampled_from(["a", "1", "0.5", "target", "test", "enroll", "score", *' \t\n\r,;"#'])))
def test_any_text_is_read_or_refused(tmp_path_factory, words):
    path = tmp_path_factory.getbasetemp() / "any"
    path.write_text("".join(words))
    for read in (read_trials, read_keyed_scores):
        with suppress(CrossvoiceError):
            assert len(read(path)) > 0
