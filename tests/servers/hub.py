"""The Hugging Face hub's file route, serving the default models from this machine's own cache."""

import hashlib
import threading

from core.encoders import files
from tests.servers.base import LoopbackServer, Response


class HubServer(LoopbackServer):
    """Weights are held back while `open` is cleared. Only the pinned commits exist."""

    def __init__(self, *names):
        super().__init__()
        self.open = threading.Event()
        self.open.set()
        self.refusing, self._files = False, {}
        for name in names:
            pin, paths = files.PINS[name], files.from_pinned(name, lambda *paths: paths)
            for file, path in zip(pin.files, paths, strict=True):
                self._files[f"/{pin.repository}/resolve/{pin.revision}/{file}"] = path

    def env(self, cache):
        return {"HF_ENDPOINT": self.url, "HF_HUB_CACHE": str(cache), "HF_HUB_OFFLINE": "0"}

    @property
    def downloads(self):
        return [each.path.split("/", 5)[5] for each in self.requests if self._is_download(each)]

    def _is_download(self, request):
        return request.method == "GET" and request.path in self._files

    def handle(self, request):
        if self.refusing or request.path not in self._files:
            return Response(status=404, headers={"X-Error-Code": "RepoNotFound"})
        data = self._files[request.path].read_bytes()
        if self._is_download(request) and not request.path.endswith(".json"):
            while not (self.open.wait(0.05) or self.stopping.is_set()):
                pass
        commit, checksum = request.path.split("/")[4], hashlib.sha256(data).hexdigest()
        return Response(data, headers={"X-Repo-Commit": commit, "ETag": f'"{checksum}"'})
