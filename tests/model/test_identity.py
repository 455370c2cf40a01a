"""A model says which it is, where it came from and what it was calibrated on."""

from dataclasses import replace

import pytest

import crossvoice
from crossvoice import AudioFile, Corpus
from crossvoice.demo.story import CLIPS


@pytest.fixture(scope="module")
def corpus(protocol):
    return crossvoice.read_corpus(protocol.test)


@pytest.fixture(scope="module")
def trained(corpus):
    return crossvoice.train_model(corpus, crossvoice.make_recipe("gmm-ubm", {"ubm": {"components": 4}}))


def test_each_calibration_has_its_own_id_which_its_file_keeps(trained, corpus, tmp_path):
    fewer = Corpus("fewer.csv", corpus.recordings[4:])
    models = [trained, *(crossvoice.calibrate_model(trained, given) for given in (corpus, fewer))]
    assert len({model.identity.id for model in models}) == 1
    assert len({model.identity.calibration_id for model in models}) == 3
    assert [model.identity.calibrated_on for model in models] == ["test.csv", "test.csv", "fewer.csv"]
    assert [model.training.reference.is_training_corpus for model in models] == [True, False, False]

    crossvoice.save_model(models[2], path := tmp_path / "mine.safetensors")
    loaded = crossvoice.load_model(path)
    assert loaded.identity == replace(models[2].identity, file=str(path))
    assert f"(from {path})" in str(loaded.identity)
    assert crossvoice.calibrate_model(loaded, fewer).identity.file is None


def test_the_built_in_model_is_known_in_a_gallery_too(tmp_path):
    identity = crossvoice.load_model().identity
    assert (identity.built_in, identity.file) == (True, None)
    crossvoice.Gallery(tmp_path / "voices.db").enroll("john", f"{CLIPS}/john-test.opus#0-4")
    assert crossvoice.Gallery(tmp_path / "voices.db").model.identity == identity


def test_the_reference_hash_follows_audio_and_labels_but_not_names_or_order(trained, corpus, tmp_path):
    def sha256(recordings):
        return crossvoice.calibrate_model(trained, Corpus("any", tuple(recordings))).training.reference.sha256

    first, *rest = corpus
    (moved := tmp_path / "moved.wav").write_bytes(first.source.path.read_bytes())
    original = trained.training.reference.sha256
    assert sha256([*rest, replace(first, id="moved", source=AudioFile(moved))]) == original
    assert sha256([replace(first, source=AudioFile(moved, spans=((0.5, None),))), *rest]) != original
    assert sha256([replace(first, speaker=rest[-1].speaker), *rest]) != original
