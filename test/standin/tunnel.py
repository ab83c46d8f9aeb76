"""An HTTP proxy for TLS, which leads to one stand-in whatever it is asked for."""

import select
import socket
from urllib.parse import urlsplit

from .server import Server


class Tunnel:
    def __init__(self, standin):
        self.requests = []  # each CONNECT
        self._port = urlsplit(standin.url).port
        self._server = Server(self._relay)
        self.address = f"127.0.0.1:{self._server.port}"

    def __enter__(self):
        self._server.start()
        return self

    def __exit__(self, *_):
        self._server.stop()

    def _relay(self, call, connection):
        self.requests.append(call)
        connection.close()
        with socket.create_connection(("127.0.0.1", self._port)) as upstream:
            connection.send(b"HTTP/1.1 200 Connection established\r\n\r\n")
            other_end = {upstream: connection.socket, connection.socket: upstream}
            while True:
                for source in select.select(list(other_end), [], [])[0]:
                    if not (data := source.recv(65536)):
                        return
                    other_end[source].sendall(data)
