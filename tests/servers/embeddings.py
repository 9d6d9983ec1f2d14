"""An embedding server that speaks the OpenAI, Gemini and Ollama protocols."""

import zlib

from tests.servers.base import LoopbackServer, Request, Response
from tests.servers.model_protocols import Quota

DIMENSION = 24


def vector_of(text: str) -> list[float]:
    """Counts hashed words, so that texts with the same words are near."""
    vector = [0.0] * DIMENSION
    for word in text.lower().split():
        vector[zlib.crc32(word.strip(".?").encode()) % DIMENSION] += 1
    return vector


class EmbeddingServer(LoopbackServer):
    status = 200
    quota: Quota | None = None

    def handle(self, request: Request) -> Response:
        if self.status != 200:
            return Response.json({"error": {"message": "refused"}}, self.status)
        if ":batchEmbedContents" in request.path:
            texts = [item["content"]["parts"][0]["text"] for item in request.json["requests"]]
            if self.quota and (refusal := self.quota.refusal(len(texts))):
                return refusal
            return Response.json({"embeddings": [{"values": vector_of(text)} for text in texts]})
        vectors = [vector_of(text) for text in request.json["input"]]
        if request.path == "/api/embed":
            return Response.json({"model": "m", "embeddings": vectors, "prompt_eval_count": 1})
        data = [{"object": "embedding", "index": i, "embedding": v} for i, v in enumerate(vectors)]
        usage = {"prompt_tokens": 1, "total_tokens": 1}
        return Response.json({"object": "list", "data": data, "model": "m", "usage": usage})
