"""What a run is told, and how its crops, margin and learning rate move as it goes."""

import msgspec


class Settings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The defaults take about an hour and a half on 2 cores that have bfloat16."""

    steps: int = 10_000
    seed: int = 0

    planes: tuple[int, ...] = (24, 32, 64)  # channels of each 2-D stage, which halves the bands
    plane_blocks: tuple[int, ...] = (0, 1, 1)
    width: int = 256  # channels of the 1-D blocks
    blocks: int = 3
    pooled: int = 512  # channels whose statistics make the embedding
    dimensions: int = 192
    spectrum_share: float = 0.3  # of a vector's squared length; at 0.5, held-out trials across sessions got worse

    speeds: tuple[float, ...] = (0.9, 1.0, 1.1)  # a speaker played at another speed counts as another voice
    speech_weight: float = 0.6  # a session in one style is drawn in proportion to its seconds of speech, to this power
    variety_weight: float = 2  # and so many times as often if its speaker has another session or style
    noises: int = 1500  # in stock
    rooms: int = 1000
    echo: bool = True  # use each batch twice, which halves the work of augmenting
    batch_frames: int = 19_200
    short_crop_frames: int = 200
    long_crop_frames: int = 300
    long_crop_share: float = 0.15  # of the steps, at the end

    naming_scale: float = 30
    margin: float = 0.2
    pairing_scale: float = 15
    naming_weight: float = 0.5
    scene_weight: float = 2  # of the penalty on what strangers in one scene have in common
    learning_rate: float = 0.003
    centre_rate: float = 0.25  # how far one crop pulls the centre of its voice
    weight_decay: float = 0.1
    bfloat16: bool = True  # several times as fast where the processor has it, and far slower where it has not

    def crop_frames(self, step: int) -> int:
        return self.long_crop_frames if step >= (1 - self.long_crop_share) * self.steps else self.short_crop_frames

    def margin_at(self, step: int) -> float:
        """No margin at first, as voices must be told apart before they can be kept apart."""
        return self.margin * min(1, max(0, (step / self.steps - 0.1) / 0.3))

    def pace_at(self, step: int) -> float:
        """The share of the full learning rates: a short warm-up, a plateau, and a straight line down."""
        return min((step + 1) / 30, 1, 0.01 + (1 - step / self.steps) / 0.7)
