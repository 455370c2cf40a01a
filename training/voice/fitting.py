"""Fitting the voice network to a stock of examples."""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, interpolate

from crossvoice.arrays import Floats, Ints
from crossvoice.vad.voice import STEP_HOPS
from training.voice.examples import UNSURE
from training.voice.network import Network

_BATCH = 64
_LEARNING_RATE = 4e-3
_WEIGHT_DECAY = 0.1
_REPORT_STEPS = 500
_CROP_STEPS = 16, 32, 48, 48


def fitted(levels: Floats, labels: Ints, steps: int, seed: int) -> Network:
    """A network trained on inputs [examples, hops, bands] and their labels [examples, steps]."""
    torch.manual_seed(seed)
    network = Network().to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=_WEIGHT_DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, _LEARNING_RATE, steps, pct_start=0.1)
    inputs, targets, losses = torch.from_numpy(levels), torch.from_numpy(labels), []
    for step in range(1, steps + 1):
        chosen = torch.randint(len(inputs), (_BATCH,))
        crops, answers = _cropped(inputs[chosen].float(), targets[chosen])
        with torch.autocast("cpu"):
            logits = network(_varied(crops))
        loss = cross_entropy(logits.float(), answers, ignore_index=UNSURE)
        optimiser.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        optimiser.step()
        schedule.step()
        losses.append(loss.item())
        if step % _REPORT_STEPS == 0:
            print(f"step {step}: loss {np.mean(losses[-_REPORT_STEPS:]):.3f}", flush=True)
    return network  # type: ignore[no-any-return]


def _cropped(levels: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
    """One stretch of each example at another tempo. Some are as short as a word."""
    steps = _CROP_STEPS[int(torch.randint(len(_CROP_STEPS), ()))]
    taken = min(labels.shape[1], round(steps * 2 ** float(torch.empty(()).uniform_(-0.5, 0.3))))
    first = int(torch.randint(labels.shape[1] - taken + 1, ()))
    stretch = levels[:, None, first * STEP_HOPS : (first + taken) * STEP_HOPS]
    mode = "bilinear" if torch.rand(()) < 0.3 else "nearest"  # one blurs and the other repeats, so neither is learnt
    crops = interpolate(stretch, (steps * STEP_HOPS, levels.shape[2]), mode=mode)
    return crops[:, 0], labels[:, first + torch.arange(steps) * taken // steps]


def _varied(levels: Tensor) -> Tensor:
    """With another contrast and ripple, and a few bands hidden, so that no example comes twice alike."""
    examples, _, bands = levels.shape
    ripple = interpolate(0.15 * torch.randn(examples, 1, 10), bands, mode="linear")
    hidden = (torch.arange(bands) - bands * torch.rand(examples, 1, 1)).abs() < 3 * torch.randn(examples, 1, 1)
    return (levels * (1 + 0.06 * torch.randn(examples, 1, 1)) + ripple * levels.clamp(max=1)) * ~hidden
