"""The network, its optimisers and its checkpoints."""

from pathlib import Path
from typing import NamedTuple

import msgspec
import torch
from msgspec.structs import replace

from crossvoice.errors import CrossvoiceError
from crossvoice.runtime.files import replacing
from training.batches import Batch
from training.loss import VoiceCentres, pairing_loss, scene_likeness
from training.network import Network
from training.settings import Settings


class Losses(NamedTuple):
    naming: float
    pairing: float
    scene: float


class Trainer:
    def __init__(self, settings: Settings, voices: int, speech: str, device: str) -> None:
        """`speech` identifies what is trained on, so that a checkpoint is not resumed on anything else."""
        torch.manual_seed(settings.seed)
        self.settings, self.step, self._speech, self._device = settings, 0, speech, torch.device(device)
        self.network = Network(settings).to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self._centres = VoiceCentres(voices, settings.dimensions, settings.naming_scale).to(device)
        learnt = [weights for weights in self.network.parameters() if weights.requires_grad]
        # Muon learns in fewer steps than Adam, but takes only matrices: it is given flat views of the kernels.
        self._kernels = {kernel: _flat(kernel.detach()) for kernel in learnt if kernel.ndim > 1}
        self._optimisers: tuple[torch.optim.Optimizer, ...] = (
            torch.optim.Muon(
                self._kernels.values(), weight_decay=settings.weight_decay, momentum=0.9, adjust_lr_fn="match_rms_adamw"
            ),
            torch.optim.Adam(weights for weights in learnt if weights.ndim == 1),
        )
        self._parts: list[torch.nn.Module | torch.optim.Optimizer] = [self.network, self._centres, *self._optimisers]

    def learn(self, batch: Batch) -> Losses:
        """Take one step."""
        settings, voices = self.settings, batch.voices.to(self._device)
        margin, pace = settings.margin_at(self.step), settings.pace_at(self.step)
        with torch.autocast(self._device.type, torch.bfloat16, enabled=settings.bfloat16):
            embeddings = self.network(batch.features.to(self._device))
            naming = self._centres(embeddings, voices, margin)
        pairing = pairing_loss(embeddings, voices, settings.pairing_scale, margin / 2)
        scene = scene_likeness(embeddings, voices // len(settings.speeds))
        self.network.zero_grad()
        (settings.naming_weight * naming + pairing + settings.scene_weight * scene).backward()
        for kernel, matrix in self._kernels.items():
            matrix.grad = _flat(kernel.grad)
        for optimiser in self._optimisers:
            optimiser.param_groups[0]["lr"] = settings.learning_rate * pace
            optimiser.step()
        self._centres.follow(settings.centre_rate * (0.2 + 0.8 * pace) * len(voices) / settings.naming_weight)
        self.step += 1
        return Losses(naming.item(), pairing.item(), scene.item())

    def save(self, path: Path) -> None:
        settings, states = msgspec.to_builtins(self.settings), [part.state_dict() for part in self._parts]
        with replacing(path) as partial:
            torch.save({"settings": settings, "speech": self._speech, "step": self.step, "states": states}, partial)

    def resume(self, path: Path) -> None:
        """Go on from a checkpoint. Of the settings, only the number of steps may have changed."""
        checkpoint = torch.load(path, "cpu", weights_only=True)
        settings = msgspec.convert(checkpoint["settings"], Settings)
        if (replace(settings, steps=self.settings.steps), checkpoint["speech"]) != (self.settings, self._speech):
            raise CrossvoiceError(f"{path} is from a run with other settings or speech. Choose another folder.")
        for part, state in zip(self._parts, checkpoint["states"], strict=True):
            part.load_state_dict(state)
        self.step = checkpoint["step"]


def _flat(kernel: torch.Tensor) -> torch.Tensor:
    """[outputs, everything else], in the memory of a channels-last kernel."""
    return kernel.movedim(1, -1).view(len(kernel), -1)
