"""The voice network as it is trained, and its conversion to the arrays that crossvoice runs."""

from torch import Tensor, nn

from crossvoice.vad.spectrogram import FINE_BANDS
from crossvoice.vad.voice import Sound, VoiceNetwork
from training.export import convolution, folded, residual
from training.network import Convolution, Residual

_WIDTH = 64


class Network(nn.Module):
    """Relative levels [examples, hops, bands] in, logits [examples, Sound, steps] out."""

    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            Convolution(1, 16, (5, 5), (2, 2), (2, 2)),
            Convolution(16, 32, (3, 3), (2, 1), (1, 1)),
            Convolution(32, 32, (3, 3), (2, 2), (1, 1)),
            Convolution(32, _WIDTH, (FINE_BANDS // 8, 1)),
            *(Residual(_WIDTH, over_bands=False, dilation=gap, local=True) for gap in (1, 2, 4, 6)),
        )
        self.verdict = nn.Conv2d(_WIDTH, len(Sound), 1)

    def forward(self, levels: Tensor) -> Tensor:
        maps = levels.transpose(1, 2).contiguous()[..., None].permute(0, 3, 1, 2)  # channels last, which is quicker
        logits: Tensor = self.verdict(self.layers(maps))
        return logits[:, :, 0]

    def carried(self) -> VoiceNetwork:
        layers = (residual(layer) if isinstance(layer, Residual) else folded(layer) for layer in self.eval().layers)
        return VoiceNetwork(tuple(layers), convolution(self.verdict))
