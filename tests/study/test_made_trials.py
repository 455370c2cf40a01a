from itertools import product

import numpy as np
import pytest

from crossvoice.audio.signal import Samples
from crossvoice.corpus.recording import Corpus, NoAudio, Recording
from crossvoice.errors import CrossvoiceError
from crossvoice.study.corpora import Opening, some_speakers, split_speakers, whole_takes
from crossvoice.study.settings import TrialSettings
from crossvoice.study.trials import make_trials


def corpus_of(rows):
    return Corpus("c", tuple(Recording(f"r{i}", NoAudio("r"), *row) for i, row in enumerate(rows)))


def frtiv(speakers=30):
    """Eight conditions in two sessions. Four of each speaker's recordings read one text: 12 ordered pairs."""
    return corpus_of(
        (f"s{s}", {"sex": "mf"[s % 2], "session": str(session), "material": "address" * (condition < 2)})
        for s, session, condition in product(range(speakers), range(2), range(8))
    )


def counts(trials):
    return int((~trials.is_target).sum()), int(trials.is_target.sum())


def test_the_papers_design_gives_its_trial_counts():
    assert counts(make_trials(frtiv(), TrialSettings())) == (107_520, 6_840)


def test_rules_change_the_counts_also_beyond_one_block_of_rows():
    trials = make_trials(frtiv(70), TrialSettings(same=(), across_sessions=True))
    assert counts(trials) == (70 * 16 * 69 * 16, 70 * (16 * 8 - 8))


def test_a_take_never_meets_itself_but_two_speakers_may_number_theirs_alike():
    corpus = corpus_of([("a", {"take": "1"}), ("a", {"take": "1"}), ("a", {"take": "2"}), ("b", {"take": "1"})])
    trials = make_trials(corpus, TrialSettings())
    targets = set(zip(trials.enroll[trials.is_target], trials.test[trials.is_target], strict=True))
    assert targets == {(0, 2), (1, 2), (2, 0), (2, 1)}
    assert counts(trials) == (6, 4)
    models = whole_takes(corpus, ["r1", "r2"]).locate_models(["r1", "r2"])
    assert [[each.id for each in model] for model in models] == [["r1 (r0)", "r1 (r1)"], ["r2 (r2)"]]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([("a", {"sex": "m"}), ("a", {})], "no 'sex' for 'r1'"),
        ([("a", {}), ("b", {})], "0 target and 2 non-target"),
        ([("a", {}), (None, {})], "no speaker for 'r1'"),
    ],
)
def test_labels_that_make_no_sound_list_are_refused(rows, message):
    with pytest.raises(CrossvoiceError, match=message):
        make_trials(corpus_of(rows), TrialSettings())


def test_draws_of_speakers_are_seeded_disjoint_and_nested():
    train, judged = split_speakers(frtiv(), 0.3, seed=1)
    assert (len(train.speakers), len(judged.speakers)) == (21, 9)
    assert not set(train.speakers) & set(judged.speakers)
    assert judged.speakers == split_speakers(frtiv(), 0.3, 1)[1].speakers
    assert judged.speakers != split_speakers(frtiv(), 0.3, 2)[1].speakers
    assert set(some_speakers(train, 4, 0).speakers) < set(some_speakers(train, 9, 0).speakers)
    assert len(train.thinned(3, 0)) == 63


def test_audio_is_cut_to_its_opening_and_short_audio_is_kept_whole():
    source = Samples(np.sin(np.arange(32000) / 9), 16000)
    assert np.array_equal(Opening(source, 0.5).read().samples, source.read().samples[:8000])
    assert Opening(source, 150).read().seconds == 2
    assert Opening(source, 1).fingerprint() != Opening(source, 0.5).fingerprint()
