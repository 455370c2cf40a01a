"""Every kind of system, and the named recipes. A new system is added here and nowhere else."""

from collections.abc import Mapping

from crossvoice.compensation.directions import VectorProbe
from crossvoice.compensation.score_normalisation import NormalisationSettings
from crossvoice.systems.eigenchannel_gmm import ConstrainedSettings, SriGmmSettings
from crossvoice.systems.gmm_ubm import GmmProbe, GmmSettings, GmmSystem, GmmVoiceprint
from crossvoice.systems.ivector import IvectorSettings
from crossvoice.systems.neural import NeuralSettings
from crossvoice.systems.supervectors import SupervectorProbe, SupervectorSystem, SupervectorVoiceprint
from crossvoice.systems.support_vectors import MllrSettings, NgramSettings, SvmProbe, SvmSystem, SvmVoiceprint
from crossvoice.systems.vectors import VectorSystem, VectorVoiceprint

AnySettings = (
    GmmSettings | SriGmmSettings | ConstrainedSettings | MllrSettings | NgramSettings | IvectorSettings | NeuralSettings
)
AnySystem = GmmSystem | SupervectorSystem | SvmSystem | VectorSystem
AnyProbe = GmmProbe | SupervectorProbe | SvmProbe | VectorProbe
AnyVoiceprint = GmmVoiceprint | SupervectorVoiceprint | SvmVoiceprint | VectorVoiceprint

_HT_NORM = NormalisationSettings(method="ht")

NAMED: Mapping[str, AnySettings] = {
    "gmm-ubm": GmmSettings(),
    "ht-norm": GmmSettings(normalisation=_HT_NORM),
    "ubm-sms": GmmSettings(compensation="ubm-sms"),
    "cohort-sms": GmmSettings(compensation="cohort-sms"),
    "cohort-sms-ht": GmmSettings(compensation="cohort-sms", normalisation=_HT_NORM),
    "sri-gmm": SriGmmSettings(),
    "constrained-gmm": ConstrainedSettings(),
    "mllr-svm": MllrSettings(),
    "word-ngram": NgramSettings(),
    "ivector": IvectorSettings(),
    "neural": NeuralSettings(),
}
