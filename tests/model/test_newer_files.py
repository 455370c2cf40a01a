import msgspec
import pytest

import crossvoice
from crossvoice.model.file import model_from_bytes, model_to_bytes
from crossvoice.model.recogniser import Recogniser


def test_a_whole_model_with_an_unknown_system_is_called_newer_and_not_damaged():
    model = msgspec.structs.replace(crossvoice.load_model(), recognisers=(Recogniser({"kind": "transformer"}, None),))
    with pytest.raises(crossvoice.CrossvoiceError, match=r"from a newer crossvoice .*'transformer'.* Upgrade"):
        model_from_bytes(model_to_bytes(model), "model")
