"""The encoder's training program, on a few synthetic voices and a very small network."""

import msgspec
import numpy as np
import pytest
import torch
from synthetic import RATE, speak, write_corpus

from crossvoice import (
    CrossvoiceError,
    embed_corpus,
    embedder_of,
    error_rates,
    make_recipe,
    read_corpus,
    save_model,
    train_model,
)
from crossvoice.audio.signal import Audio
from crossvoice.backend.vectors import length_normalise
from crossvoice.formats.recipe import _built_in_encoder
from crossvoice.frontend.encoder import open_encoder
from training.__main__ import train
from training.augmentation import Scenes
from training.batches import STRANGERS, Batches
from training.built_in import built_in_model
from training.encoder import JoinedEncoder
from training.export import carried_encoder
from training.loss import VoiceCentres, pairing_loss, scene_likeness
from training.network import Network
from training.settings import Settings
from training.speech import SpeechStore, features
from training.trainer import Trainer

pytestmark = [pytest.mark.xdist_group("training"), pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")]

SMALL = Settings(
    steps=150,
    planes=(4, 8, 8),
    width=32,
    blocks=2,
    pooled=48,
    dimensions=16,
    noises=20,
    rooms=5,
    batch_frames=1920,
    short_crop_frames=60,
    long_crop_frames=80,
    learning_rate=0.01,
    bfloat16=False,
)


@pytest.fixture(scope="module", autouse=True)
def one_thread():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CROSSVOICE_WORKERS", "1")
        torch.set_num_threads(1)
        yield


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("training")
    write_corpus(folder / "all.csv", range(24), range(2), ["mic"], seconds=2)
    write_corpus(folder / "held.csv", range(20, 24), range(2), ["mic"], seconds=2)
    return folder


@pytest.fixture(scope="module")
def speech(folder):
    return SpeechStore.prepared(read_corpus(folder / "all.csv"), folder)


@pytest.fixture(scope="module")
def run(folder):
    lines = (f"{name} = {msgspec.json.encode(value).decode()}" for name, value in msgspec.to_builtins(SMALL).items())
    (folder / "small.toml").write_text("\n".join(lines))
    with pytest.MonkeyPatch.context() as patch:  # Augmented speech takes thousands of steps to learn from.
        patch.setattr("training.batches.in_a_style", lambda audio, _: audio)
        patch.setattr("training.batches.rate_of", lambda _: RATE)
        patch.setattr(Scenes, "heard", lambda _, audio, *__: audio)
        train(folder / "all.csv", folder / "run", folder / "held.csv", settings=folder / "small.toml", workers=0)
    return folder / "run"


def batches_of(speech, settings):
    return Batches(speech, Scenes.drawn(speech, [], settings), settings)


def test_a_run_learns_to_tell_new_voices_apart_and_writes_an_encoder_that_crossvoice_takes(run, folder):
    strangers = read_corpus(write_corpus(folder / "new.csv", range(100, 116), range(3), ["mic"], seconds=2))
    embedded = embed_corpus(strangers, embedder_of(encoder=str(run / "encoder.onnx")))
    # The network's part alone, as the long-term spectrum needs no training to tell these voices apart.
    vectors = length_normalise(np.array([recording.source.vector[: SMALL.dimensions] for recording in embedded]))
    speakers = np.repeat(np.arange(16), 3)
    pairs = np.triu_indices(len(speakers), 1)
    assert error_rates((vectors @ vectors.T)[pairs], (speakers[:, None] == speakers)[pairs]).eer < 0.15


def test_a_built_in_model_made_from_a_run_lends_its_encoder_to_a_recipe(run, folder, monkeypatch, request):
    corpus = read_corpus(folder / "held.csv")
    save_model(built_in_model(run, corpus), folder / "built-in")
    monkeypatch.setattr("crossvoice.formats.model.BUILT_IN", folder / "built-in")
    _built_in_encoder.cache_clear()
    request.addfinalizer(_built_in_encoder.cache_clear)
    model = train_model(corpus, make_recipe("neural", {"window_seconds": 3, "calibrate": False}, encoder="built-in"))
    assert model.embedder.origin == carried_encoder(JoinedEncoder.load(run / "encoder.pt"), 3).sha256[:16]
    assert model.embedder.front_end.window_seconds == 3
    assert "built_in_encoder" not in model.training.recipe
    (by_default,) = make_recipe("neural", encoder="built-in").front_ends(corpus)
    assert by_default.key == embedder_of().front_end.key


def test_held_out_speakers_are_not_trained_on(run):
    centres = torch.load(run / "checkpoint.pt")["states"][1]["centres"]
    assert len(centres) == 20 * len(SMALL.speeds)


@pytest.mark.parametrize("seconds", [0.83, 1.5, 2.01])
def test_pytorch_onnx_and_numpy_give_the_same_embedding(run, seconds):
    audio, network = Audio(speak(7, 7, seconds), RATE), JoinedEncoder.load(run / "encoder.pt")
    expected = network(torch.from_numpy(features(audio))[None]).detach().numpy()
    exported, halved = open_encoder(str(run / "encoder.onnx"), window_seconds=4), carried_encoder(network, 4)
    np.testing.assert_allclose(exported.extract(audio), expected, atol=1e-4)
    np.testing.assert_allclose(halved.extract(audio), expected, atol=0.005)  # its weights are in half precision


def test_a_resumed_run_ends_where_an_unbroken_one_does(speech, tmp_path, monkeypatch):
    monkeypatch.setattr("training.batches._ECHO_DELAY", 3)
    settings = msgspec.structs.replace(SMALL, steps=8)
    batches = batches_of(speech, settings)
    unbroken, resumed = (Trainer(settings, batches.voices, speech.fingerprint, "cpu") for _ in range(2))
    for batch in batches.from_step(0, workers=0):
        unbroken.learn(batch)
        if unbroken.step == 5:
            unbroken.save(tmp_path / "checkpoint.pt")
    resumed.resume(tmp_path / "checkpoint.pt")
    for batch in batches.from_step(resumed.step, workers=2):
        resumed.learn(batch)
    torch.testing.assert_close(resumed.network.state_dict(), unbroken.network.state_dict(), rtol=0, atol=0)

    for other in (
        Trainer(msgspec.structs.replace(settings, seed=1), batches.voices, speech.fingerprint, "cpu"),
        Trainer(settings, batches.voices, speech.without(["s3"]).fingerprint, "cpu"),
    ):
        with pytest.raises(CrossvoiceError, match="other settings or speech"):
            other.resume(tmp_path / "checkpoint.pt")


def test_strangers_share_a_scene_and_each_voice_comes_again_in_another(speech, monkeypatch):
    scenes, heard = [], Scenes.heard
    monkeypatch.setattr(Scenes, "heard", lambda *given: scenes.append(given[2]) or heard(*given))
    crops, voices = batches_of(speech, SMALL)[0]
    assert crops.shape == (32, 60, 80)
    assert voices[:16].tolist() == voices[16:].tolist()
    groups = np.reshape(scenes, (-1, STRANGERS, 2))
    assert (groups == groups[:, :1]).all()
    assert len(np.unique(groups)) == 2 * len(groups)


def test_whitening_gives_one_speakers_spectra_the_same_spread_in_every_direction():
    rng = np.random.default_rng(0)
    spectra = rng.normal(3, 2, (300, 1, 80)) + rng.standard_normal((300, 6, 80)) @ (np.eye(80) + 0.3)
    encoder = JoinedEncoder(Network(SMALL), 0.3)
    encoder.whiten(spectra)
    white = encoder.whitening(torch.tensor(spectra).float().view(-1, 80, 1, 1)).detach().view(300, 6, 80).numpy()
    np.testing.assert_allclose(white.mean(axis=(0, 1)), 0, atol=1e-3)
    np.testing.assert_allclose(np.cov((white - white.mean(1, keepdims=True)).reshape(-1, 80).T), np.eye(80), atol=0.01)


def test_the_losses_follow_their_definitions():
    rng = np.random.default_rng(0)
    vectors, voices = rng.standard_normal((8, 5)), np.array([0, 1, 1, 2] * 2)
    centres, cosines = (
        length_normalise(rng.standard_normal((3, 5))),
        length_normalise(vectors) @ length_normalise(vectors).T,
    )
    embeddings, labels = torch.tensor(vectors, dtype=torch.float32), torch.tensor(voices)

    def surprise(own, others):
        return np.log(1 + sum(np.exp(10 * (other - (own - 0.2))) for other in others))

    softmax = VoiceCentres(3, 5, scale=10)
    softmax.centres.data = torch.tensor(centres, dtype=torch.float32)
    naming = [
        surprise(row[k], np.delete(row, k))
        for row, k in zip(length_normalise(vectors) @ centres.T, voices, strict=True)
    ]
    assert softmax(embeddings, labels, 0.2).item() == pytest.approx(np.mean(naming), rel=1e-4)
    pairing = [surprise(cosines[i, (i + 4) % 8], cosines[i, voices != voices[i]]) for i in range(8)]
    assert pairing_loss(embeddings, labels, 10, 0.2).item() == pytest.approx(np.mean(pairing), rel=1e-4)
    shared = [cosines[i, j] for i in range(8) for j in range(8) if i // 4 == j // 4 and voices[i] != voices[j]]
    assert scene_likeness(embeddings, labels).item() == pytest.approx(np.mean(shared), abs=1e-6)
