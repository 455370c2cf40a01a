"""The peer: embed audio files with sherpa-onnx, and print the cosine of the first two.

python benchmarks/speed/sherpa_embed.py ENCODER THREADS FILE...
"""

import os
import sys

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import numpy as np
import sherpa_onnx
import soundfile

encoder, threads, *files = sys.argv[1:]
settings = sherpa_onnx.SpeakerEmbeddingExtractorConfig(model=encoder, num_threads=int(threads))
extractor, vectors = sherpa_onnx.SpeakerEmbeddingExtractor(settings), []
for file in files:
    samples, rate = soundfile.read(file, dtype="float32")
    stream = extractor.create_stream()
    stream.accept_waveform(rate, samples)
    stream.input_finished()
    vectors.append(np.array(extractor.compute(stream)))
print(vectors[0] @ vectors[1] / np.linalg.norm(vectors[0]) / np.linalg.norm(vectors[1]))
