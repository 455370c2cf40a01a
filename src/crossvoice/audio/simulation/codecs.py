"""Round trips through real codecs. The result has the rate, length and timing of the input.

G.711, G.726, G.723.1 and GSM take 8 kHz audio only. Encoders run at their cheapest settings.
"""

import io
from typing import Literal

import av
import numpy as np
import soundfile

from crossvoice.arrays import Floats
from crossvoice.audio.signal import Audio


def g711(audio: Audio, law: Literal["ULAW", "ALAW"]) -> Audio:
    """The 64 kbit/s companding of telephone trunks."""
    return _through_libsndfile(audio, law)


def gsm(audio: Audio) -> Audio:
    """GSM 06.10 full rate, 13 kbit/s."""
    return _through_libsndfile(audio, "GSM610")


def g726(audio: Audio, bit_rate: int) -> Audio:
    """ADPCM at 16, 24, 32 or 40 kbit/s."""
    return _through_ffmpeg(audio, "g726", bit_rate)


def g723_1(audio: Audio) -> Audio:
    """A 6.3 kbit/s codec of the same family as AMR-NB, which PyAV's wheels cannot encode."""
    return _through_ffmpeg(audio, "g723_1", 6300, delay_samples=60)


def opus(audio: Audio, bit_rate: int, application: Literal["voip", "lowdelay"]) -> Audio:
    """`voip` lets Opus code by linear prediction, as in a call; `lowdelay` makes it code by transform."""
    # Long packets hold the same 20 ms frames and cost fewer calls.
    return _through_ffmpeg(
        audio, "libopus", bit_rate, application=application, frame_duration="120", compression_level="0"
    )


def aac(audio: Audio, bit_rate: int) -> Audio:
    """AAC, as in M4A files, at so many bits a second."""
    return _through_ffmpeg(audio, "aac", bit_rate, delay_samples=1024, aac_coder="fast")


def mp3(audio: Audio, bit_rate: int) -> Audio:
    """MP3 at so many bits a second."""
    return _through_ffmpeg(audio, "mp3", bit_rate, delay_samples=1105, compression_level="9")


def _through_libsndfile(audio: Audio, subtype: str) -> Audio:
    coded = io.BytesIO()
    # libsndfile would wrap samples beyond full scale around.
    soundfile.write(coded, audio.samples.clip(-0.999, 0.999), audio.rate, subtype, format="RAW")
    coded.seek(0)
    with soundfile.SoundFile(coded, "r", audio.rate, 1, subtype, format="RAW") as file:
        return Audio(file.read(len(audio.samples), "float32"), audio.rate)


def _through_ffmpeg(audio: Audio, name: str, bit_rate: int, *, delay_samples: int = 0, **options: str) -> Audio:
    """`delay_samples` is the lag that the decoder does not remove by itself. The `options` are the encoder's."""
    encoder = _context(name, "w", audio.rate, options)
    encoder.bit_rate = bit_rate
    encoder.format = (encoder.codec.audio_formats or [av.AudioFormat("flt")])[0]
    # A tail of silence pushes the last of the audio out of the codec and the resampler.
    packets = encoder.encode(_frame(np.pad(audio.samples, (0, audio.rate // 4)), audio.rate))
    packets += encoder.encode(None)

    decoder = _context(name, "r", audio.rate, {"bits_per_coded_sample": str(bit_rate // audio.rate)})  # for G.726
    decoder.extradata = encoder.extradata
    decoded = av.AudioFifo()
    for packet in packets:
        # The bare bytes: what an encoder notes on a packet about its own lag differs between versions of FFmpeg.
        for frame in decoder.decode(av.Packet(bytes(packet))):
            frame.pts = None
            decoded.write(frame)
    (whole,) = av.AudioResampler("flt", "mono", audio.rate).resample(decoded.read())
    samples = whole.to_ndarray()[0, delay_samples:][: len(audio.samples)]
    return Audio(samples.astype(np.float32), audio.rate)


def _context(name: str, mode: Literal["r", "w"], rate: int, options: dict[str, str]) -> av.AudioCodecContext:
    context = av.CodecContext.create(name, mode)
    assert isinstance(context, av.AudioCodecContext)
    context.sample_rate, context.layout, context.options = rate, "mono", dict(options)
    return context


def _frame(samples: Floats, rate: int) -> av.AudioFrame:
    frame = av.AudioFrame.from_ndarray(samples[None].astype(np.float32), "flt", "mono")
    frame.sample_rate = rate
    return frame
