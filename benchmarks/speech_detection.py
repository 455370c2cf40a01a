"""How many recordings the VAD refuses, how much of their sound it keeps, and how fast it is.

python benchmarks/speech_detection.py CORPUS... [--every N] [--speed FACTOR]

Give it corpora of speech, and folders of sound with no voice. Each condition of a corpus gets a line.
`--speed 2` plays every recording twice as fast, as a wrong sample rate does.
"""

import argparse
import time
from collections import defaultdict

import numpy as np

import crossvoice
from crossvoice.vad.speech import detect_speech


def measure(recordings, speed):
    lengths, kept, for_the_rate, spent = [], [], 0, 0.0
    for recording in recordings:
        audio = recording.source.read()
        audio = crossvoice.Audio(audio.samples, round(audio.rate * speed)).resampled(audio.rate)
        lengths.append(audio.seconds)
        start = time.process_time()
        try:
            kept.append(detect_speech(audio, recording.id).audio.seconds)
        except crossvoice.AudioError as refusal:
            kept.append(0)
            for_the_rate += "sample rate" in str(refusal)
        spent += time.process_time() - start
    refused = np.equal(kept, 0)
    return (
        f"{refused.sum()} of {len(kept)} refused ({refused.mean():.1%}), {for_the_rate} for the sample rate; "
        f"{sum(kept) / sum(lengths):.1%} of the sound kept; {sum(lengths) / spent:,.0f} times real time"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpora", nargs="+")
    parser.add_argument("--every", type=int, default=1, help="Take only every Nth recording of a condition.")
    parser.add_argument("--speed", type=float, default=1)
    arguments = parser.parse_args()
    for corpus in arguments.corpora:
        conditions = defaultdict(list)
        for recording in crossvoice.read_corpus(corpus):
            conditions[recording.labels.get("condition", "all")].append(recording)
        for condition, recordings in conditions.items():
            print(f"{corpus}, {condition}: {measure(recordings[:: arguments.every], arguments.speed)}", flush=True)
