import numpy as np
import pytest

from crossvoice.corpus.recording import Corpus, NoAudio, Recording
from crossvoice.corpus.trials import Trials
from crossvoice.errors import CrossvoiceError
from crossvoice.metrics.trial_key import trial_key_of

# Ann has both enrolments and the first test; Bo has the other two tests.
TRIALS = Trials(["e0", "e1"], ["t0", "t1", "t2"], np.array([0, 1, 0, 1]), np.array([0, 0, 1, 2]), np.arange(4) < 2)


def corpus(*rows):
    return Corpus("corpus", tuple(Recording(id, NoAudio(id), speaker, labels) for id, speaker, labels in rows))


ENROLL = corpus(
    ("x", "ann", {"model": "e0", "condition": "mic", "style": "read"}),
    ("y", "ann", {"model": "e0", "condition": "far", "style": "read"}),
    ("z", "ann", {"model": "e1", "condition": "mic", "style": "talk"}),
)
TEST = corpus(("t0", "ann", {"condition": "mic"}), ("t1", "bo", {"condition": "mic"}), ("t2", "bo", {}))


def cells(trial_key):
    return {pair: trials.tolist() for pair, trials in trial_key.cells().items()}


def test_mixed_and_missing_labels_are_conditions_and_empty_cells_are_kept():
    assert cells(trial_key_of(TRIALS, ENROLL, TEST)) == {
        (("far+mic",), ("mic",)): [0, 2],
        (("far+mic",), ("unlabelled",)): [],
        (("mic",), ("mic",)): [1],
        (("mic",), ("unlabelled",)): [3],
    }


def test_columns_combine_and_a_side_without_labels_is_one_condition():
    assert cells(trial_key_of(TRIALS, ENROLL, by=["style", "condition"])) == {
        (("read", "far+mic"), ("all",)): [0, 2],
        (("talk", "mic"), ("all",)): [1, 3],
    }


def test_target_trials_join_speakers_and_labels_join_the_impostors_too():
    assert trial_key_of(TRIALS).speakers.tolist() == [[0, 0, 0, 0], [0, 0, 1, 2]]
    assert trial_key_of(TRIALS, ENROLL, TEST).speakers.tolist() == [[0, 0, 0, 0], [0, 0, 1, 1]]


def test_an_unknown_column_is_refused():
    with pytest.raises(CrossvoiceError, match="label 'room'"):
        trial_key_of(TRIALS, ENROLL, TEST, by=["room"])


def test_a_column_with_a_value_for_every_recording_is_refused():
    ids = [str(number) for number in range(60)]
    takes = corpus(*((id, id, {"take": id}) for id in ids))
    with pytest.raises(CrossvoiceError, match="fewer values"):
        trial_key_of(Trials(ids, ids, np.arange(60), np.arange(60), np.ones(60, bool)), takes, takes, by=["take"])
