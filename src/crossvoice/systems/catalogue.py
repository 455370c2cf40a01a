"""Every kind of system, and the named recipes. A new system is added here and nowhere else."""

from collections.abc import Mapping

from crossvoice.backend.score_normalisation import NormalisationSettings
from crossvoice.backend.vectors import VectorProbe
from crossvoice.systems.eigenchannel.system import SupervectorProbe, SupervectorSystem, SupervectorVoiceprint
from crossvoice.systems.eigenchannel.training import ConstrainedSettings, SriGmmSettings
from crossvoice.systems.embedding.ivector import IvectorSettings
from crossvoice.systems.embedding.neural import NeuralSettings
from crossvoice.systems.embedding.system import VectorSystem, VectorVoiceprint
from crossvoice.systems.gmm_ubm.system import GmmProbe, GmmSettings, GmmSystem, GmmVoiceprint
from crossvoice.systems.svm.system import SvmProbe, SvmSystem, SvmVoiceprint
from crossvoice.systems.svm.training import MllrSettings, NgramSettings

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
