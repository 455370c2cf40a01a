import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from crossvoice.runtime import download


@pytest.fixture
def server(monkeypatch):
    """Serves `files` on the loopback address, with ranges. The next answers break off at the bytes in `cuts`."""
    state = SimpleNamespace(files={}, cuts=[], requests=[], ranges=True)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            state.requests.append((self.path, asked := self.headers["Range"]))
            if (content := state.files.get(self.path)) is None:
                self.send_error(404)
                return
            start = int(asked.removeprefix("bytes=").rstrip("-")) if asked and state.ranges else 0
            self.send_response(206 if start else 200)
            if start:
                self.send_header("Content-Range", f"bytes {start}-{len(content) - 1}/{len(content)}")
            self.send_header("Content-Length", str(len(content) - start))
            self.end_headers()
            try:
                self.wfile.write(content[start : state.cuts.pop(0) if state.cuts else None])
            except ConnectionError:  # a client that resumes hangs up on the whole file
                self.close_connection = True

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(download, "_RETRIES", 0)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as running:
        state.url = f"http://127.0.0.1:{running.server_port}"
        threading.Thread(target=running.serve_forever, args=[0.01], daemon=True).start()
        yield state
        running.shutdown()
