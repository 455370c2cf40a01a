"""Work that is done once: decoding for fused systems, and training that the cache holds."""

from unittest.mock import Mock

import numpy as np
import pytest

import crossvoice
from crossvoice.frontend import extraction
from crossvoice.frontend.cepstra import FilterBank, Mfcc
from crossvoice.systems.embedding import ivector

FRONT_ENDS = [Mfcc(), FilterBank()]


@pytest.fixture
def source(protocol, tmp_path, monkeypatch):
    monkeypatch.setenv("CROSSVOICE_CACHE", str(tmp_path))
    return Mock(wraps=crossvoice.read_corpus(protocol.test).recordings[0].source)


@pytest.mark.parametrize("use_cache", [True, False])
def test_fused_front_ends_share_one_decoding_and_one_speech_detection(use_cache, source, tmp_path, monkeypatch):
    monkeypatch.setattr(extraction, "detect_speech", vad := Mock(wraps=extraction.detect_speech))
    utterance = extraction.extract(source, FRONT_ENDS, use_cache=use_cache)
    assert (source.read.call_count, vad.call_count) == (1, 1)
    assert any(tmp_path.iterdir()) == use_cache
    for observation, front_end in zip(utterance, FRONT_ENDS, strict=True):
        (alone,) = extraction.extract(source, [front_end], use_cache=False)
        np.testing.assert_array_equal(observation.features, alone.features)


def test_a_cached_recording_is_not_decoded_again(source):
    for _ in range(2):
        extraction.extract(source, FRONT_ENDS)
    assert source.read.call_count == 1


def test_ivector_ubms_are_trained_once_for_the_same_data_and_settings(train, monkeypatch):
    first = train("ivector", calibrate=False)
    monkeypatch.setattr(ivector, "train_ubm", train_ubm := Mock(wraps=ivector.train_ubm))
    assert train("ivector", calibrate=False).id == first.id
    assert not train_ubm.called
    train("ivector", calibrate=False, seed=41)
    assert train_ubm.called


@pytest.mark.parametrize("system", ["gmm-ubm", "ivector", "neural+gmm-ubm"])
def test_only_the_neural_system_trains_on_stored_vectors(system, protocol, train):
    corpus = crossvoice.read_corpus(protocol.train)
    stored = crossvoice.with_vectors(corpus, {recording.id: np.ones(4) for recording in corpus})
    with pytest.raises(crossvoice.CrossvoiceError, match="needs audio, not stored vectors"):
        train(system, stored)
