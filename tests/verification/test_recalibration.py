from pathlib import Path

import pytest
from msgspec.structs import replace

import crossvoice
from crossvoice import Gallery

STORED = Path(__file__).parents[1] / "stored" / "format-1"
KNOWN, QUESTIONED = [STORED / "enroll-100.flac", f"{STORED / 'test-100.flac'}#0-2"], STORED / "test-101.flac"


@pytest.mark.parametrize("order", [1, -1], ids=["now familiar", "now unfamiliar"])
def test_a_gallery_that_is_calibrated_again_answers_as_compare_does(tmp_path, order):
    model = crossvoice.load_model(STORED / "fusion.safetensors")
    strict = replace(model, familiarity=replace(model.familiarity, usual_distance=model.familiarity.usual_distance / 5))
    first, second = [strict, model][::order]
    before, after = (crossvoice.compare(KNOWN, QUESTIONED, model=each).llr for each in (first, second))
    assert abs(before - after) > 1

    path = tmp_path / "voices.db"
    Gallery(path, model=first).enroll("ana", KNOWN)
    kept_open, given = Gallery(path), Gallery(path, model=second)
    assert kept_open.verify("ana", QUESTIONED).llr == pytest.approx(before, abs=1e-3)
    assert given.verify("ana", QUESTIONED).llr == pytest.approx(after, abs=1e-3)
    given.enroll("bo", STORED / "enroll-101.flac")
    assert kept_open.verify("ana", QUESTIONED).llr == pytest.approx(after, abs=1e-3)
    found = {each.speaker: each.llr for each in kept_open.identify(QUESTIONED).candidates}
    assert found["ana"] == pytest.approx(after, abs=1e-3)
