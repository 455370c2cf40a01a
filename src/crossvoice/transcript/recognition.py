"""English speech recognition with Moonshine (Jeffries et al., 2024), on this machine."""

import hashlib
import math
from functools import cached_property
from typing import Any

import msgspec
import numpy as np

from crossvoice.arrays import Floats
from crossvoice.audio.signal import Audio
from crossvoice.features.speech import SPEECH_RMS
from crossvoice.runtime.networks import local_file, once, open_network
from crossvoice.runtime.parallel import parallel_map
from crossvoice.transcript.record import Passage
from crossvoice.transcript.stretches import stretches
from crossvoice.transcript.words import spoken_words

DEFAULT_RECOGNISER = "onnx-community/moonshine-base-ONNX"

_FILES = ("onnx/encoder_model_quantized.onnx", "onnx/decoder_model_merged_quantized.onnx", "tokenizer.json")
_RATE = 16000
_START, _END = 1, 2
_TOKENS_PER_SECOND = 6.5  # its authors' guard against a decoder that never stops
_LOOP = 16  # tokens that only repeat a phrase show that it has lost its way


class Moonshine:
    """The recogniser in a folder, or in a repository of the Hugging Face hub."""

    def __init__(self, location: str) -> None:
        remedy = f"Give a recogniser laid out as {DEFAULT_RECOGNISER} is: a folder, or OWNER/REPOSITORY."
        self._files = [local_file(f"{location}/{file}", extra="asr", remedy=remedy) for file in _FILES]
        self.sha256 = hashlib.sha256(b"".join(file.read_bytes() for file in self._files)).hexdigest()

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
        heard = encoder.run(None, {"input_values": samples[None]})[0]
        past = {
            each.name: np.zeros((1, each.shape[1], 0, each.shape[3]), np.float32)
            for each in decoder.get_inputs()
            if each.name.startswith("past")
        }
        tokens = [_START]
        for step in range(math.ceil(_TOKENS_PER_SECOND * len(samples) / _RATE)):
            given = {"input_ids": np.array([tokens[-1:]]), "use_cache_branch": np.array([step > 0])}
            logits, *present = decoder.run(None, {**given, "encoder_hidden_states": heard, **past})
            if step == 0:
                logits[0, -1, _END] = -np.inf  # there is speech, yet on a poor line it may say nothing
            if (token := int(logits[0, -1].argmax())) == _END:
                break
            tokens.append(token)
            if period := _period(tokens):
                return tokens[: period - _LOOP]
            # What it has worked out of the audio comes back from the first step alone.
            past.update(each for each in zip(past, present, strict=True) if step == 0 or "decoder" in each[0])
        return tokens

    @cached_property
    def _networks(self) -> list[Any]:
        settings = {"session.disable_quant_qdq": "1"}  # or the output layer's weights are unpacked for every token
        return [open_network(file.read_bytes(), str(file), extra="asr", settings=settings) for file in self._files[:2]]

    @cached_property
    def _pieces(self) -> dict[int, str]:
        vocabulary = msgspec.json.decode(self._files[2].read_bytes())["model"]["vocab"]
        return {token: piece.replace("\N{LOWER ONE EIGHTH BLOCK}", " ") for piece, token in vocabulary.items()}


@once
def open_recogniser(location: str) -> Moonshine:
    return Moonshine(location)


def _period(tokens: list[int]) -> int:
    """The length of the phrase that the last tokens repeat, or 0."""
    last = tokens[-_LOOP:]
    return next((n for n in range(1, _LOOP // 4 + 1) if len(last) == _LOOP and last[n:] == last[:-n]), 0)
