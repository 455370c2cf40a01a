"""Equal error rates on speakers who are held out of training, by cosine, within each of their populations."""

from dataclasses import dataclass

import numpy as np
import torch

from crossvoice.arrays import Floats
from crossvoice.audio.simulation.channels import CHANNELS
from crossvoice.calibration.trial_rule import TrialRule
from crossvoice.metrics.error_rates import error_rates
from crossvoice.runtime.grouping import by_key, numbered
from training.speech import SpeechStore, features

_SECONDS = 4


@dataclass(frozen=True)
class Validation:
    speech: SpeechStore
    recorded: list[Floats]  # the features of each recording's first seconds
    simulated: list[Floats]  # the same through one simulated channel

    @classmethod
    def of(cls, speech: SpeechStore) -> "Validation":
        rng, channels = np.random.default_rng(0), list(CHANNELS.values())
        clips = [speech.opening(i, _SECONDS) for i in range(len(speech.recordings))]
        simulated = [channels[i % len(channels)](clip, rng) for i, clip in enumerate(clips)]
        return cls(speech, [features(clip) for clip in clips], [features(clip) for clip in simulated])

    def report(self, network: torch.nn.Module) -> str:
        """The EER in % with both sides as recorded, then with one side through a simulated channel."""
        recorded, simulated = _embedded(network, self.recorded), _embedded(network, self.simulated)
        recordings, rates = self.speech.recordings, {}
        populations = by_key(range(len(recordings)), lambda i: recordings[i].labels.get("population", "all"))
        for population, rows in populations.items():
            speakers = numbered(recordings[i].speaker for i in rows)
            sexes = numbered(recordings[i].labels.get("sex") for i in rows)
            takes = np.arange(len(rows))
            trials, targets = TrialRule(speakers, differing=[takes], matching=[sexes]).key(takes, takes)
            scores = ((recorded[rows] @ tests[rows].T)[trials] for tests in (recorded, simulated))
            eers = [error_rates(cosines, targets[trials]).eer for cosines in scores]
            if None not in eers:
                rates[population] = 100 * np.array(eers)
        rates["mean"] = np.mean(list(rates.values()), axis=0) if rates else np.full(2, np.nan)
        return ", ".join(f"{name} {clean:.1f}/{spoiled:.1f}" for name, (clean, spoiled) in rates.items())


@torch.no_grad()
def _embedded(network: torch.nn.Module, clips: list[Floats]) -> Floats:
    device, was_training = next(network.parameters()).device, network.training
    network.eval()
    embeddings = torch.cat([network(torch.from_numpy(clip)[None].to(device)) for clip in clips])
    network.train(was_training)
    return torch.nn.functional.normalize(embeddings.float()).cpu().numpy()
