"""The encoder as it is trained. crossvoice.frontend.network runs the same layers once they are.

2-D convolutions see a pattern wherever it lies in frequency, which few speakers are enough to learn. 1-D blocks
then weigh all bands together at a fraction of the cost. Feature maps are [crops, channels, bands, frames].
"""

import torch
from torch import Tensor, nn

from crossvoice.frontend.network import HEIGHT_RANGE, LEAST_VARIANCE, SPECTRUM_FLOOR, TELEPHONE_BANDS
from training.settings import Settings
from training.speech import BANDS

_Pair = tuple[int, int]  # for bands and frames
_BOTTLENECK = 64


class Convolution(nn.Module):
    def __init__(self, inputs: int, outputs: int, size: _Pair, stride: _Pair = (1, 1), padding: _Pair = (0, 0)) -> None:
        super().__init__()
        dilation = 1, padding[1] if size[1] == 3 else 1  # so that the kernel spans its padding
        self.convolution = nn.Conv2d(inputs, outputs, size, stride, padding, dilation, bias=False)
        self.normalisation = nn.BatchNorm2d(outputs)

    def linear(self, maps: Tensor) -> Tensor:
        outputs: Tensor = self.normalisation(self.convolution(maps))
        return outputs

    def forward(self, maps: Tensor) -> Tensor:
        return self.linear(maps).relu_()


class Bottleneck(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.narrow, self.wide = nn.Conv2d(channels, _BOTTLENECK, 1), nn.Conv2d(_BOTTLENECK, channels, 1)


class Residual(nn.Module):
    """Over bands and frames or, with one band left, over frames alone and gated unless it must stay `local`."""

    def __init__(self, channels: int, *, over_bands: bool, dilation: int = 1, local: bool = False) -> None:
        super().__init__()
        size = 3 if over_bands else 1, 3
        self.first = Convolution(channels, channels, size, padding=(int(over_bands), dilation))
        self.second = Convolution(channels, channels, size, padding=(int(over_bands), 1))
        self.gate = None if over_bands or local else Bottleneck(channels)

    def forward(self, maps: Tensor) -> Tensor:
        change = self.second.linear(self.first(maps))
        if self.gate:
            change = change * self.gate.wide(self.gate.narrow(change.mean(dim=3, keepdim=True)).relu()).sigmoid()
        return (maps + change).relu_()


class Network(nn.Module):
    """Filter banks [crops, frames, bands] in, embeddings [crops, dimensions] out."""

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        planes, width = settings.planes, settings.width
        layers: list[Convolution | Residual] = [Convolution(3, planes[0], (5, 5), (2, 2), (2, 2))]
        for stage, (channels, blocks) in enumerate(zip(planes, settings.plane_blocks, strict=True)):
            if stage:  # The last stage also halves the frames, to 25 a second.
                stride = 2, 2 if stage == len(planes) - 1 else 1
                layers.append(Convolution(planes[stage - 1], channels, (3, 3), stride, (1, 1)))
            layers += [Residual(channels, over_bands=True) for _ in range(blocks)]
        self.planes = nn.Sequential(*layers, Convolution(planes[-1], width, (BANDS >> len(planes), 1)))
        dilations = (1 + block % 3 for block in range(settings.blocks))
        self.blocks = nn.ModuleList(Residual(width, over_bands=False, dilation=gap) for gap in dilations)
        self.gather = Convolution(width * settings.blocks, settings.pooled, (1, 1))
        self.attention = Bottleneck(settings.pooled)
        self.timbre = Convolution(BANDS, width, (1, 1))
        self.embedding = Convolution(2 * settings.pooled + width, settings.dimensions, (1, 1))
        self.embedding.normalisation.requires_grad_(False)  # so embeddings stay centred, and equally spread

    def forward(self, features: Tensor) -> Tensor:
        heights = torch.linspace(-HEIGHT_RANGE, HEIGHT_RANGE, BANDS, device=features.device).expand_as(features)
        means, spectrum = features.mean(dim=1, keepdim=True), long_term_spectrum(features)
        inputs = torch.stack([features - means, heights, spectrum.expand_as(features)], dim=3)
        maps = self.planes(inputs.transpose(1, 2).contiguous().permute(0, 3, 1, 2))
        depths = []
        for block in self.blocks:
            depths.append(maps := block(maps))
        maps = self.gather(torch.cat(depths, dim=1))
        logits = self.attention.wide(self.attention.narrow(maps).tanh())
        with torch.autocast(features.device.type, enabled=False):  # statistics differ too little for 16 bits
            pooled = _statistics(maps, logits)[:, :, None, None], self.timbre(spectrum.transpose(1, 2)[..., None])
            return self.embedding.linear(torch.cat(pooled, dim=1)).flatten(1)


def long_term_spectrum(features: Tensor) -> Tensor:
    """[crops, 1, bands] each band's mean, whatever the level of the crop."""
    means = features.mean(dim=1, keepdim=True)
    return (means - means[:, :, TELEPHONE_BANDS].mean(dim=2, keepdim=True)).clamp(min=SPECTRUM_FLOOR)


def _statistics(maps: Tensor, logits: Tensor) -> Tensor:
    """Each channel's weighted mean and standard deviation over time: [crops, 2 * channels]."""
    values, weights = maps[:, :, 0].transpose(1, 2).float(), logits[:, :, 0].transpose(1, 2).float().softmax(1)
    weighted = weights * values
    mean = weighted.sum(1)
    return torch.cat([mean, ((weighted * values).sum(1) - mean * mean).clamp(min=LEAST_VARIANCE).sqrt()], dim=1)
