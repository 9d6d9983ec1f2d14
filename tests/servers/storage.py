"""Supabase Storage's protocol, as far as Sourcebook uses it."""

import email.parser
import email.policy

from tests.servers.base import LoopbackServer, Request, Response

KEY = "sb_secret_for_tests"


def error(status: int, name: str, message: str) -> Response:
    """Storage sends its errors as HTTP 400, with the real status in the body."""
    body = {"statusCode": str(status), "error": name, "message": message}
    return Response.json(body, 500 if status == 500 else 400)


class StorageServer(LoopbackServer):
    """`failures` maps a method to the response that its next request for an object gets."""

    def __init__(self) -> None:
        super().__init__()
        self.buckets: dict[str, bool] = {}  # name: whether it is public
        self.objects: dict[str, tuple[bytes, str]] = {}  # bucket/key: bytes and media type
        self.size_limit = 50 * 2**20
        self.failures: dict[str, Response] = {}

    def env(self) -> dict[str, str]:
        return {"SUPABASE_URL": self.url, "SUPABASE_SERVICE_ROLE_KEY": KEY}

    def handle(self, request: Request) -> Response:
        if request.headers.get("authorization") != f"Bearer {KEY}":
            return error(403, "Unauthorized", "signature verification failed")
        kind, _, path = request.path.removeprefix("/storage/v1/").partition("/")
        if kind == "bucket":
            return self._bucket(request, path)
        if kind == "object":
            return self.failures.pop(request.method, None) or self._object(request, path)
        return Response.json({"message": "no Route matched with those values"}, 404)

    def _bucket(self, request: Request, name: str) -> Response:
        if request.method == "POST":
            if request.json["id"] in self.buckets:
                return error(409, "Duplicate", "The resource already exists")
            self.buckets[request.json["id"]] = request.json.get("public", False)
            return Response.json({"name": request.json["id"]})
        if name not in self.buckets:
            return error(404, "Bucket not found", "Bucket not found")
        times = dict.fromkeys(["created_at", "updated_at"], "2026-01-01T00:00:00.000Z")
        limits = dict.fromkeys(["file_size_limit", "allowed_mime_types"])
        bucket = {"id": name, "name": name, "owner": "", "public": self.buckets[name]}
        return Response.json(bucket | times | limits)

    def _object(self, request: Request, path: str) -> Response:
        if path.partition("/")[0] not in self.buckets:
            return error(404, "Bucket not found", "Bucket not found")
        if request.method == "POST":
            return self._upload(request, path)
        if request.method == "DELETE":
            keys = request.json["prefixes"]
            return Response.json([{"name": k} for k in keys if self.objects.pop(f"{path}/{k}", 0)])
        if path not in self.objects:
            return error(404, "not_found", "Object not found")
        data, media_type = self.objects[path]
        return Response(data, content_type=media_type)

    def _upload(self, request: Request, path: str) -> Response:
        head = f"Content-Type: {request.headers['content-type']}\r\n\r\n".encode()
        form = email.parser.BytesParser(policy=email.policy.HTTP).parsebytes(head + request.body)
        (file,) = [part for part in form.iter_parts() if part.get_filename()]
        data = file.get_payload(decode=True)
        if len(data) > self.size_limit:
            return error(413, "Payload too large", "The object exceeded the maximum allowed size")
        if path in self.objects:
            return error(409, "Duplicate", "The resource already exists")
        self.objects[path] = (data, file.get_content_type())
        return Response.json({"Key": path})
