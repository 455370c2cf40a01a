"""What the network is asked for: to name each crop's voice, and to keep the scene out of its embedding."""

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, normalize

from training.batches import STRANGERS


class VoiceCentres(nn.Module):
    """An additive-margin softmax over one unit vector for each voice."""

    def __init__(self, voices: int, dimensions: int, scale: float) -> None:
        super().__init__()
        self.centres = nn.Parameter(torch.zeros(voices, dimensions))
        self.scale = scale

    def forward(self, embeddings: Tensor, voices: Tensor, margin: float) -> Tensor:
        cosines = (normalize(embeddings) @ self.centres.T).float()
        penalties = torch.full((len(voices), 1), -margin, device=cosines.device)
        return cross_entropy(self.scale * cosines.scatter_add(1, voices[:, None], penalties), voices)

    @torch.no_grad()
    def follow(self, rate: float) -> None:
        """Plain descent, in steps far larger than the network's, as each voice is met so seldom."""
        assert self.centres.grad is not None
        self.centres.sub_(self.centres.grad, alpha=rate / self.scale)
        self.centres.div_(self.centres.norm(dim=1, keepdim=True).clamp(min=1))
        self.centres.grad = None


def pairing_loss(embeddings: Tensor, voices: Tensor, scale: float, margin: float) -> Tensor:
    """The cross-entropy of finding each crop's partner in the batch. Unlike the centres, it teaches from step one."""
    directions, crops = normalize(embeddings.float()), torch.arange(len(voices), device=voices.device)
    partners = crops.roll(len(voices) // 2)
    is_partner = crops == partners[:, None]
    logits = scale * (directions @ directions.T - margin * is_partner)
    return cross_entropy(logits.masked_fill((voices[:, None] == voices) & ~is_partner, -torch.inf), partners)


def scene_likeness(embeddings: Tensor, speakers: Tensor) -> Tensor:
    """The mean cosine between strangers who share a population and a scene. It is 0 if neither leaves a trace."""
    groups, names = normalize(embeddings.float()).view(-1, STRANGERS, embeddings.shape[1]), speakers.view(-1, STRANGERS)
    strangers = names[:, :, None] != names[:, None, :]
    return (groups @ groups.mT * strangers).sum() / strangers.sum().clamp(min=1)
