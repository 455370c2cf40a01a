"""Audio files in many formats, made from samples."""

import av
import numpy as np
import soundfile


def encode(path, samples, rate, container, codec, options=None, title=""):
    if container.isupper():
        soundfile.write(path, samples, rate, format=container, subtype=codec)
        return path
    with av.open(str(path), "w", format=container, options=options or {}) as file:
        file.metadata["title"] = title
        stream = file.add_stream(codec, rate=rate, layout="mono")
        frame = av.AudioFrame.from_ndarray(samples[None], format="flt", layout="mono")
        frame.sample_rate, frame.pts = rate, 0
        file.mux(stream.encode(frame) + stream.encode(None))
    return path


def mux(path, container, *tracks, codec="libopus", rate=16000, retimed=lambda track, time: time):
    """One sound track for each array [n] or [n, 2]. `retimed` moves a packet to another time, or drops it with None."""
    with av.open(str(path), "w", format=container) as file:
        layouts = ["mono" if samples.ndim == 1 else "stereo" for samples in tracks]
        streams = [file.add_stream(codec, rate=rate, layout=layout) for layout in layouts]
        for track, (stream, samples, layout) in enumerate(zip(streams, tracks, layouts, strict=True), 1):
            frame = av.AudioFrame.from_ndarray(samples.reshape(1, -1), format="flt", layout=layout)
            frame.sample_rate, frame.pts = rate, 0
            for packet in stream.encode(frame) + stream.encode(None):
                if (time := retimed(track, packet.pts * packet.time_base)) is not None:
                    packet.pts = packet.dts = round(time / packet.time_base)
                    file.mux(packet)
    return path


def ogg_pages(content):
    return [b"OggS" + page for page in content.split(b"OggS")[1:]]


def with_ogg_flags(page, flags):
    page = page[:5] + bytes([flags]) + page[6:22] + bytes(4) + page[26:]
    checksum = 0
    for byte in page:
        checksum ^= byte << 24
        for _ in range(8):
            checksum = checksum << 1 ^ (0x104C11DB7 if checksum >> 31 else 0)
    return page[:22] + checksum.to_bytes(4, "little") + page[26:]


def snr_db(decoded, clean):
    return 10 * np.log10(np.sum(clean**2) / (np.sum((decoded[: len(clean)] - clean) ** 2) + 1e-20))


def shorten_sphere(samples, coding):
    """A SPHERE file whose blocks of 256 samples are Rice-coded without prediction."""

    def rice(value, bits):
        return "0" * (value >> bits) + "1" + (f"{value % (1 << bits):0{bits}b}" if bits else "")

    # Little-endian 16-bit, one channel, the block size, and no LPC, running mean or skipped bytes.
    bits = "".join(rice(9, 2) + rice(field, 9) for field in (5, 1, 256, 0, 0, 0))
    for block in samples.reshape(-1, 256).tolist():
        bits += rice(0, 2) + rice(11, 3) + "".join(rice(2 * x if x >= 0 else -2 * x - 1, 12) for x in block)
    bits += rice(4, 2)
    bits += "0" * (-len(bits) % 32)
    header = (
        f"NIST_1A\n   1024\nsample_count -i {len(samples)}\nsample_n_bytes -i 2\nchannel_count -i 1\n"
        f"sample_byte_format -s2 01\nsample_rate -i 8000\nsample_coding -s{len(coding)} {coding}\nend_head\n"
    )
    return header.encode().ljust(1024) + b"ajkg\2" + int(bits, 2).to_bytes(len(bits) // 8)
