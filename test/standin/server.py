"""A small HTTP/1.1 server on loopback, with a thread for each connection.

http.server would not do: faults need the socket itself, and a benchmark needs cheap requests.
"""

import contextlib
import itertools
import select
import socket
import struct
import threading
from urllib.parse import urlsplit

from .wire import Call


class Connection:
    def __init__(self, sock, number):
        self.socket = sock
        self.number = number
        self.keep_open = True

    def send(self, data):
        self.socket.sendall(data)

    def close(self):
        self.keep_open = False

    def reset(self):
        """Close with a TCP RST."""
        self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        self.close()

    def wait_until_closed(self):
        while self.socket.recv(4096):
            pass
        self.close()

    def has_peer(self):
        poll = select.poll()
        poll.register(self.socket, select.POLLRDHUP)
        return not poll.poll(0)

    def interrupt(self):
        """Wake the connection's thread, from another one."""
        with contextlib.suppress(OSError):
            socket.socket.shutdown(self.socket, socket.SHUT_RDWR)


def _read_call(stream, connection):
    """The next request, or None if the client went away."""
    start = stream.readline()
    headers = {}
    while (line := stream.readline()) != b"\r\n":
        if not line:
            return None
        name, _, value = line.decode("latin-1").partition(":")
        headers[name.lower()] = value.strip()
    if headers.get("expect") == "100-continue":
        connection.send(b"HTTP/1.1 100 Continue\r\n\r\n")
    length = int(headers.get("content-length", 0))
    body = stream.read(length)
    if len(body) < length:
        return None
    method, target, _ = start.decode("latin-1").split(" ")
    if method == "CONNECT":
        return Call(method, target, "", headers, body, connection.number)
    url = urlsplit(target, allow_fragments=False)
    return Call(method, url.path, url.query, headers, body, connection.number, proxied=bool(url.scheme))


class Server:
    """Passes each request to handler(call, connection), which sends the reply."""

    def __init__(self, handler, port=0, tls_context=None):
        self._handler = handler
        self._tls_context = tls_context
        self._listener = socket.create_server(("127.0.0.1", port), backlog=256)
        self._open = set()
        self._acceptor = threading.Thread(target=self._accept, daemon=True)
        self.port = self._listener.getsockname()[1]

    def start(self):
        self._acceptor.start()

    def stop(self):
        self._listener.shutdown(socket.SHUT_RDWR)
        self._acceptor.join()
        self._listener.close()
        self.drop_connections()

    def drop_connections(self):
        for connection in list(self._open):
            connection.interrupt()

    def is_connected(self, number):
        return any(each.number == number and each.has_peer() for each in list(self._open))

    def _accept(self):
        for number in itertools.count(1):
            try:
                sock, _ = self._listener.accept()
            except OSError:
                return
            sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            connection = Connection(sock, number)
            self._open.add(connection)
            threading.Thread(target=self._serve, args=(connection,), daemon=True).start()

    def _serve(self, connection):
        try:
            if self._tls_context:
                connection.socket = self._tls_context.wrap_socket(connection.socket, server_side=True)
            with connection.socket.makefile("rb") as stream:
                while connection.keep_open and (call := _read_call(stream, connection)):
                    self._handler(call, connection)
        except OSError:
            pass  # A client may leave, or refuse the certificate, at any moment.
        finally:
            self._open.discard(connection)
            connection.socket.close()
