import json
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
from msgspec.structs import replace

import crossvoice
from crossvoice.formats import migrations
from crossvoice.formats.model import model_from_bytes, model_to_bytes
from crossvoice.model.normalised_system import NormalisedSystem

STORED = Path(__file__).parents[1] / "stored" / "format-1"


@pytest.fixture(scope="module")
def model():
    return crossvoice.load_model(STORED / "fusion.safetensors")


def test_a_migrated_model_keeps_its_id_and_every_tensor_and_names_them_by_place(model, tmp_path):
    crossvoice.save_model(model, tmp_path / "anew")
    old, new = (safetensors.numpy.load_file(path) for path in (STORED / "fusion.safetensors", tmp_path / "anew"))
    kept = [tensor for name, tensor in new.items() if "quality" not in name]  # format 1 had no quality terms
    assert sorted(tensor.tobytes() for tensor in old.values()) == sorted(tensor.tobytes() for tensor in kept)
    np.testing.assert_array_equal(new["calibrator.replicates.1.slopes"], model.required_calibrator.replicates[1].slopes)
    headers = []
    for path in (STORED / "fusion.safetensors", tmp_path / "anew"):
        with safetensors.safe_open(path, "numpy") as file:
            headers.append(json.loads(file.metadata()["crossvoice"]))
    assert [each["format_version"] for each in headers] == [1, migrations.FORMAT_VERSION]
    assert headers[0]["model"]["id"] == headers[1]["model"]["id"]
    assert headers[1]["model"]["vad_version"] == 1
    assert model_to_bytes(crossvoice.load_model(tmp_path / "anew")) == (tmp_path / "anew").read_bytes()


def test_a_whole_model_with_an_unknown_system_is_called_newer_and_not_damaged(model):
    newer = replace(model, systems=(NormalisedSystem({"kind": "transformer"}, None),))
    with pytest.raises(crossvoice.CrossvoiceError, match=r"from a newer crossvoice .*'transformer'.* Upgrade"):
        model_from_bytes(model_to_bytes(newer), "model")


def test_a_model_of_a_later_speech_detection_is_refused(model):
    with pytest.raises(crossvoice.CrossvoiceError, match=r"newer crossvoice \(version 99 of the speech detection"):
        model_from_bytes(model_to_bytes(replace(model, vad_version=99)), "model")


def test_a_newer_format_is_called_newer_whatever_else_its_header_holds():
    file = safetensors.numpy.save({}, {"crossvoice": json.dumps({"format_version": 99, "checksum": "sha3"})})
    with pytest.raises(crossvoice.CrossvoiceError, match="format 99, from a newer crossvoice"):
        model_from_bytes(file, "model")
