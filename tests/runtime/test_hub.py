import hashlib
import sys

import pytest

from crossvoice.errors import CrossvoiceError
from crossvoice.frontend.encoder import DEFAULT_ENCODER, open_encoder
from crossvoice.runtime.hub import locate, read_file
from crossvoice.transcript.recognition import DEFAULT_RECOGNISER
from crossvoice.transcript.transcriber import Transcriber

CONTENT = b"weights\n"
GIT_HASH = "05424f2a4c8a54450a2dcca24ca1f089332afa91"


class Hub:
    """A client that serves CONTENT under any name, and keeps it as the real one does: behind a link to its hash."""

    def __init__(self, folder):
        self.folder, self.downloads, self.hash = folder, [], hashlib.sha256(CONTENT).hexdigest()
        self.link = folder / "link"

    def try_to_load_from_cache(self, repository, file, revision):
        return str(self.link) if self.link.exists() else None

    def hf_hub_download(self, repository, file, revision, force_download):
        self.downloads.append((repository, file, revision))
        if not self.link.exists():
            self.link.symlink_to(self.hash)
        elif not force_download:
            return str(self.link)
        self.link.write_bytes(CONTENT)
        return str(self.link)


@pytest.fixture
def hub(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, "huggingface_hub", Hub(tmp_path))
    return sys.modules["huggingface_hub"]


def test_a_missing_path_is_never_looked_for_on_the_hub(hub):
    with pytest.raises(CrossvoiceError, match=r"no file or folder at models/wespeaker/resnet\.onnx.*hf://"):
        open_encoder("models/wespeaker/resnet.onnx", window_seconds=4)
    with pytest.raises(CrossvoiceError, match="no file or folder at models/moonshine"):
        Transcriber.of("models/moonshine")
    assert not hub.downloads


@pytest.mark.parametrize(("repository", "revision"), [("nets", None), ("nets@v2", "v2")])
def test_a_hub_name_is_downloaded_once(hub, repository, revision):
    for _ in range(2):
        assert read_file(locate(f"hf://lab/{repository}/onnx/net.onnx"), remedy="") == CONTENT
    assert hub.downloads == [("lab/nets", "onnx/net.onnx", revision)]


@pytest.mark.parametrize("known_by", [hashlib.sha256(CONTENT).hexdigest(), GIT_HASH])
def test_a_damaged_download_is_fetched_again(hub, known_by):
    hub.hash = known_by
    read_file("lab/nets/net.onnx", remedy="")
    hub.link.write_bytes(CONTENT[:-1])
    assert read_file("lab/nets/net.onnx", remedy="") == CONTENT
    assert len(hub.downloads) == 2


@pytest.mark.parametrize("name", [DEFAULT_ENCODER, f"{DEFAULT_RECOGNISER}/tokenizer.json"])
def test_a_default_is_asked_for_at_one_commit_and_other_content_is_refused(hub, name):
    with pytest.raises(CrossvoiceError, match="wrong hash"):
        read_file(locate(name), remedy="")
    assert [len(revision) for *_, revision in hub.downloads] == [40, 40]


def test_the_hash_of_the_default_recogniser_is_known_without_a_download(hub):
    assert Transcriber.of(DEFAULT_RECOGNISER).sha256
    assert not hub.downloads
