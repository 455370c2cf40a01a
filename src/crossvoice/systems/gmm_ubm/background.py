"""What every system on cepstra trains first: its front end and a background model."""

from crossvoice.frontend.cepstra import Mfcc
from crossvoice.frontend.gaussianisation import Gaussianised, train_gaussianisation
from crossvoice.frontend.training_set import TrainingSet
from crossvoice.gmm.em import Ubm, UbmSettings, train_ubm

Cepstra = Mfcc | Gaussianised


def train_background(data: TrainingSet, mfcc: Mfcc, settings: UbmSettings, seed: int) -> tuple[Cepstra, Ubm]:
    """The UBM is cached, so systems with the same features share it and an interrupted run keeps it."""
    front_end: Cepstra = mfcc
    if mfcc.normalise == "gaussianise":
        front_end = train_gaussianisation(mfcc, data.features(mfcc), seed)
    frames = data.features(front_end)
    return front_end, data.remembered((front_end.key, settings, seed), Ubm, lambda: train_ubm(frames, settings, seed))
