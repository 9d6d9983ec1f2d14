"""xAI at one address: its chat API, and the search of its Collections API."""

from collections import deque

from tests.servers.base import Request, Response
from tests.servers.models import KEY, ModelServer

SEARCH = "/v1/documents/search"


class XaiServer(ModelServer):
    """A search gets the next of `failures`, else every (text, score) of `chunks`."""

    def __init__(self) -> None:
        super().__init__()
        self.chunks: list[tuple[str, float]] = []
        self.failures: deque[Response] = deque()

    def xai_env(self) -> dict[str, str]:
        return {"ENABLE_XAI_REACTOR": "true", "XAI_API_KEY": KEY, "XAI_BASE_URL": f"{self.url}/v1"}

    @property
    def searches(self) -> list[Request]:
        return [request for request in self.requests if request.path == SEARCH]

    def handle(self, request: Request) -> Response:
        if request.path != SEARCH:
            return super().handle(request)
        if self.failures:
            return self.failures.popleft()
        matches = [
            {"file_id": "file_1", "chunk_id": f"chunk_{n}", "chunk_content": text, "score": score}
            for n, (text, score) in enumerate(self.chunks)
        ]
        return Response.json({"matches": matches})
