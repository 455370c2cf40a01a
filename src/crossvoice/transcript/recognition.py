"""English speech recognition with Moonshine (Jeffries et al., 2024), on this machine."""

import hashlib
import math
import os
from collections.abc import Iterable

import msgspec
import numpy as np

from crossvoice.arrays import Floats
from crossvoice.audio.signal import Audio
from crossvoice.errors import CrossvoiceError
from crossvoice.runtime.hub import locate, read_file, sha256_of
from crossvoice.runtime.networks import once, open_network
from crossvoice.runtime.parallel import parallel_map
from crossvoice.transcript.record import Passage
from crossvoice.transcript.stretches import stretches
from crossvoice.transcript.words import spoken_words
from crossvoice.vad.speech import SPEECH_RMS

DEFAULT_RECOGNISER = "onnx-community/moonshine-base-ONNX"

_FILES = ("onnx/encoder_model_quantized.onnx", "onnx/decoder_model_merged_quantized.onnx", "tokenizer.json")
_REMEDY = f"Give a folder laid out as {DEFAULT_RECOGNISER} is (CROSSVOICE_RECOGNISER for a trained model)."
_RATE = 16000
_START, _END = 1, 2
_TOKENS_PER_SECOND = 6.5  # Paper: Moonshine's model card, as a guard against a decoder that never stops
_LOOP = 16  # Judgement: so many tokens that only repeat a phrase show that the decoder is stuck


class Moonshine:
    """The recogniser in a folder, or in a repository of the Hugging Face hub."""

    def __init__(self, location: str) -> None:
        files = {name: read_file(name, remedy=_REMEDY) for name in _files_at(location)}
        self.sha256 = _joint_hash(hashlib.sha256(content).hexdigest() for content in files.values())
        *graphs, (_, tokeniser) = files.items()
        settings = {"session.disable_quant_qdq": "1"}  # or the output layer's weights are unpacked for every token
        self._networks = [open_network(graph, name, settings=settings) for name, graph in graphs]
        vocabulary = msgspec.json.decode(tokeniser)["model"]["vocab"]
        self._pieces = {token: piece.replace("\N{LOWER ONE EIGHTH BLOCK}", " ") for piece, token in vocabulary.items()}

    def recognise(self, audio: Audio, spans: Floats) -> tuple[Passage, ...]:
        """The words in each stretch of the speech that lies at `spans`."""

        def passage(times: tuple[float, float]) -> Passage:
            samples = audio.between(*times).resampled(_RATE).samples
            levelled = (samples - samples.mean()) * np.float32(SPEECH_RMS / (samples.std() + 1e-30))
            text = "".join(self._pieces.get(token, "") for token in self._decode(levelled))
            return Passage(tuple(spoken_words(text)), *times)

        return tuple(parallel_map(passage, stretches(spans, audio.seconds), "Recognising"))

    def _decode(self, samples: Floats) -> list[int]:
        """The likeliest token at each step."""
        encoder, decoder = self._networks
        encoded = encoder.run(None, {"input_values": samples[None]})[0]
        past = {
            node.name: np.zeros((1, node.shape[1], 0, node.shape[3]), np.float32)
            for node in decoder.get_inputs()
            if node.name.startswith("past")
        }
        tokens = [_START]
        for step in range(math.ceil(_TOKENS_PER_SECOND * len(samples) / _RATE)):
            given = {"input_ids": np.array([tokens[-1:]]), "use_cache_branch": np.array([step > 0])}
            logits, *present = decoder.run(None, {**given, "encoder_hidden_states": encoded, **past})
            if step == 0:
                logits[0, -1, _END] = -np.inf  # there is speech, yet on a poor line it may say nothing
            if (token := int(logits[0, -1].argmax())) == _END:
                break
            tokens.append(token)
            if period := _period(tokens):
                return tokens[: period - _LOOP]
            # The keys and values of the attention to the audio come back from the first step alone.
            past.update(pair for pair in zip(past, present, strict=True) if step == 0 or "decoder" in pair[0])
        return tokens


def recogniser_hash(location: str) -> str:
    """The `sha256` of the recogniser at a location. The default one's is known without a download."""
    return _joint_hash(sha256_of(file, remedy=_REMEDY) for file in _files_at(location))


def open_recogniser(location: str, sha256: str | None) -> Moonshine:
    """The recogniser at a location. One whose hash is known is checked, and may have moved."""
    if sha256 and (moved := os.environ.get("CROSSVOICE_RECOGNISER")):
        location = locate(moved)
    recogniser = _loaded(location)
    if sha256 not in (None, recogniser.sha256):
        raise CrossvoiceError(
            f"{location} is not the recogniser that this model was trained with. "
            "Set CROSSVOICE_RECOGNISER to the right folder, or train again."
        )
    return recogniser


@once
def _loaded(location: str) -> Moonshine:
    return Moonshine(location)


def _files_at(location: str) -> list[str]:
    return [f"{location}/{file}" for file in _FILES]


def _joint_hash(hashes: Iterable[str]) -> str:
    return hashlib.sha256("".join(hashes).encode()).hexdigest()


def _period(tokens: list[int]) -> int:
    """The length of the phrase that the last tokens repeat, or 0."""
    last = tokens[-_LOOP:]
    return next((n for n in range(1, _LOOP // 4 + 1) if len(last) == _LOOP and last[n:] == last[:-n]), 0)
