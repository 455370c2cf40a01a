"""A user's own encoder and back end."""

import pickle

import numpy as np
import pytest

import crossvoice as cv


def spectrum(size=64):
    def encoder(audio):
        assert audio.rate == 16000
        frames = audio.samples[: len(audio.samples) // size * size].reshape(-1, size)
        return np.log(np.abs(np.fft.rfft(frames)).mean(axis=0) + 1e-5)

    return encoder


class Cosine:
    def fit(self, training, speakers):
        return {"scale": 3.0, "speakers": np.unique(speakers)}

    def score(self, parameters, enroll, test):
        return parameters["scale"] * enroll.vectors @ test.vectors.T


@pytest.fixture(scope="module")
def corpus(protocol):
    return cv.Corpus("few", cv.read_corpus(protocol.train).recordings[:48])


@pytest.fixture(scope="module")
def model(corpus):
    return cv.train_model(corpus, cv.make_recipe("neural", encoder=spectrum(), back_end=Cosine()))


@pytest.fixture(scope="module")
def saved(model, tmp_path_factory):
    cv.save_model(model, path := tmp_path_factory.mktemp("custom") / "model")
    return path


@pytest.fixture(scope="module")
def clips(protocol):
    return [protocol.test.with_name(f"s100-{take}-mic.wav") for take in (1, 2)]


def test_a_custom_cosine_scores_as_ours_does(model, corpus, score):
    ours = cv.train_model(corpus, cv.make_recipe("neural", {"back_end": "cosine"}, encoder=spectrum()))
    np.testing.assert_allclose(score(model, raw=True), 3 * score(ours, raw=True), rtol=1e-5)
    assert len(model.systems[0].trained.back_end.parameters["speakers"]) == 8


def test_it_gives_the_same_answer_after_saving_in_a_gallery_and_on_a_worker(model, saved, clips, tmp_path):
    expected = cv.compare(*clips, model=model).llr
    loaded = cv.load_model(str(saved), encoder=spectrum(), back_end=Cosine())
    assert loaded.systems[0].trained.back_end.parameters["scale"].shape == ()
    assert cv.compare(*clips, model=loaded).llr == expected
    cv.Gallery(tmp_path / "gallery", model=model).enroll("ana", clips[0])
    assert cv.Gallery(tmp_path / "gallery", model=loaded).verify("ana", clips[1]).llr == expected
    sent = pickle.loads(pytest.importorskip("cloudpickle").dumps(model))
    assert cv.compare(*clips, model=sent).llr == expected


def test_it_can_be_calibrated_again(model, protocol, clips):
    calibrated = cv.calibrate_model(model, cv.read_corpus(protocol.test))
    assert calibrated.id == model.id
    assert cv.compare(*clips, model=calibrated).llr != cv.compare(*clips, model=model).llr


def test_a_file_without_its_code_says_what_it_needs(saved, clips):
    with pytest.raises(cv.CrossvoiceError, match=r"needs the Python code encoder.*path, encoder="):
        cv.compare(*clips, model=saved)
    with pytest.raises(cv.CrossvoiceError, match=r"needs the Python code Cosine.*path, back_end="):
        cv.compare(*clips, model=cv.load_model(saved, encoder=spectrum()))


def test_other_code_is_refused(saved):
    class Negated(Cosine):
        def score(self, *arguments):
            return -super().score(*arguments)

    for code in (
        {"encoder": spectrum(32)},
        {"encoder": lambda audio: spectrum()(audio)[::-1]},
        {"back_end": Negated()},
    ):
        with pytest.raises(cv.CrossvoiceError, match="does not give the output"):
            cv.load_model(saved, **code)
    with pytest.raises(cv.CrossvoiceError, match="no custom encoder"):
        cv.load_model(encoder=spectrum())


def test_the_cache_tells_apart_functions_that_agree_on_the_fixed_input(corpus):
    def encoder(audio):
        return [1, 1 if len(audio.samples) == 48000 else weight]

    one = cv.Corpus("one", corpus.recordings[:1])
    for weight in (2, 3):
        (embedded,) = cv.embed_corpus(one, cv.embedder_of(encoder=encoder))
        assert embedded.source.vector.tolist() == [1, weight]


def test_vectors_of_another_function_are_refused(model, corpus):
    one = cv.Corpus("one", corpus.recordings[:1])
    model.check_vectors(cv.embed_corpus(one, cv.embedder_of(encoder=spectrum())))
    with pytest.raises(cv.CrossvoiceError, match="another model or encoder"):
        model.check_vectors(cv.embed_corpus(one, cv.embedder_of(encoder=spectrum(65))))


@pytest.mark.parametrize(
    ("encoder", "cause"),
    [
        (lambda audio: [1, np.nan], "finite numbers"),
        (lambda audio: None, "finite numbers"),
        (lambda audio: np.ones((2, 2)), "one vector"),
        (lambda audio: np.zeros(2), "not all zero"),
        (lambda audio: audio.samples, "same size"),
        (lambda audio, rng=np.random.default_rng(0): rng.random(4), "nothing random"),  # noqa: B008
    ],
)
def test_a_faulty_encoder_is_refused(encoder, cause, corpus):
    with pytest.raises(cv.CrossvoiceError, match=cause):
        cv.train_model(corpus, cv.make_recipe("neural", encoder=encoder))


@pytest.mark.parametrize(
    ("methods", "cause"),
    [
        ({"fit": lambda self, *_: self}, "no dict"),
        ({"fit": lambda *_: {"scale": object()}}, "finite numbers"),
        ({"score": lambda self, _, enroll, test: test.vectors @ enroll.vectors.T}, "enrolments by tests"),
    ],
)
def test_a_faulty_back_end_is_refused(methods, cause, corpus):
    vectors = cv.with_vectors(corpus, {recording.id: [1, i] for i, recording in enumerate(corpus)})
    with pytest.raises(cv.CrossvoiceError, match=cause):
        cv.train_model(vectors, cv.make_recipe("neural", back_end=type("Faulty", (Cosine,), methods)()))


def test_a_recipe_refuses_code_that_it_cannot_use_or_lacks():
    for system, options, cause in [
        ("gmm-ubm", {"back_end": Cosine()}, "no back end to replace"),
        ("neural", {"back_end": "plda"}, "not a back end"),
        ("ivector", {"changes": {"back_end": "custom"}}, "no code"),
    ]:
        with pytest.raises(cv.CrossvoiceError, match=cause):
            cv.make_recipe(system, **options)
