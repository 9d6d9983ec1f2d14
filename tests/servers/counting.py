"""A loopback proxy in front of a test's Postgres that counts bytes and connections."""

import socket
import socketserver
import threading
from contextlib import suppress
from urllib.parse import quote

from psycopg.conninfo import conninfo_to_dict


class CountingProxy(socketserver.ThreadingTCPServer):
    """`received` is the bytes that clients got. `most` is the most connections open at once."""

    daemon_threads = True
    request_queue_size = 64

    def __init__(self, database_url):
        super().__init__(("127.0.0.1", 0), None)
        self._given, self._lock = conninfo_to_dict(database_url), threading.Lock()
        self.received = self.open = self.most = 0
        login = f"{self._given['user']}:{quote(self._given['password'], safe='')}"
        where = f"127.0.0.1:{self.server_address[1]}/{self._given['dbname']}"
        self.url = f"postgresql://{login}@{where}?sslmode=disable&gssencmode=disable"
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def finish_request(self, client, _address):
        client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        with self._upstream() as server:
            self._count(opened=1)
            threading.Thread(target=self._pass, args=(server, client, True), daemon=True).start()
            self._pass(client, server, False)
            self._count(opened=-1)

    def _upstream(self):
        host, port = self._given["host"], self._given["port"]
        if not host.startswith("/"):
            return socket.create_connection((host, int(port)))
        server = socket.socket(socket.AF_UNIX)
        server.connect(f"{host}/.s.PGSQL.{port}")
        return server

    def _pass(self, source, target, is_counted):
        with suppress(OSError):
            while data := source.recv(65536):
                self._count(received=len(data) * is_counted)
                target.sendall(data)
            target.shutdown(socket.SHUT_RDWR)

    def _count(self, opened=0, received=0):
        with self._lock:
            self.open += opened
            self.received += received
            self.most = max(self.most, self.open)
