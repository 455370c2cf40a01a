import numpy as np
import pytest
from synthetic import write_corpus

import crossvoice
from crossvoice import DetectionCost, FalseAcceptRate, Gallery

LAX = FalseAcceptRate(0.05)


@pytest.fixture(scope="module")
def people(tmp_path_factory):
    """Two recordings each of twelve synthetic voices, which the built-in model finds far more alike than people."""
    corpus = crossvoice.read_corpus(
        write_corpus(tmp_path_factory.mktemp("people") / "people.csv", range(300, 312), range(2))
    )
    takes = {}
    for recording in corpus:
        if recording.id.endswith("mic"):
            takes.setdefault(recording.speaker, []).append(recording.source)
    return takes


def enrolled(path, people):
    gallery = Gallery(path)
    for name, (first, _) in people.items():
        gallery.enroll(name, first)
    return gallery


def test_a_gallery_keeps_out_its_other_speakers_where_the_model_alone_would_not(people, tmp_path):
    gallery, claimed = enrolled(tmp_path / "voices.db", people), list(people)[:4]
    trials = [(name, takes[0]) for name in claimed for other, takes in people.items() if other != name]
    alone = [crossvoice.compare(people[name][0], clip, at=LAX) for name, clip in trials]
    answers = [gallery.verify(name, clip, at=LAX) for name, clip in trials]
    assert np.mean([answer.accepted for answer in alone]) > LAX.rate
    assert not any(answer.accepted for answer in answers)
    assert [answer.llr for answer in answers] == pytest.approx([answer.llr for answer in alone], abs=1e-3)
    for before, after in zip(alone, answers, strict=True):
        assert any("others in the gallery" in warning for warning in after.warnings) == before.accepted
    assert sum(gallery.verify(name, takes[1], at=LAX).accepted for name, takes in people.items()) >= 8
    cost = DetectionCost(target_prior=0.5)
    assert gallery.verify(*trials[0], at=cost).threshold == cost.threshold


def test_a_small_gallery_decides_as_compare_does(people, tmp_path):
    few = dict(list(people.items())[:5])
    (name, (known, _)), (_, (_, questioned)) = list(few.items())[:2]
    answer = enrolled(tmp_path / "voices.db", few).verify(name, questioned)
    assert answer.threshold == crossvoice.compare(known, questioned).threshold


def test_identify_says_why_a_person_with_two_names_is_not_named(people, tmp_path):
    gallery, (name, (known, _)) = enrolled(tmp_path / "voices.db", people), next(iter(people.items()))
    assert gallery.identify(known, at=DetectionCost(target_prior=0.5)).speaker == name
    gallery.enroll("twin", known)
    found = gallery.identify(known, at=FalseAcceptRate(0.5))
    assert found.speaker is None
    assert any("two names" in warning for warning in found.warnings)
