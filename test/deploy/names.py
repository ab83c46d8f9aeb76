"""A name server on loopback, for tests that have a network of their own."""

import contextlib
import socket
import struct
import threading

NAME = "aws.ekstagd.test"
RESOLV_CONF = "nameserver 127.0.0.1\n"
TYPE_A = b"\0\1"


def _answer(query):
    question = query[12:query.index(b"\0", 12) + 5]
    encoded = b"".join(bytes([len(label)]) + label.encode() for label in NAME.split("."))
    known = question.startswith(encoded + b"\0" + TYPE_A)
    record = struct.pack("!HHHIH", 0xC00C, 1, 1, 0, 4) + socket.inet_aton("127.0.0.1")
    return query[:2] + struct.pack("!HHHHH", 0x8180, 1, known, 0, 0) + question + (record if known else b"")


def _serve(server):
    while (datagram := server.recvfrom(512))[0]:
        server.sendto(_answer(datagram[0]), datagram[1])


@contextlib.contextmanager
def name_server():
    """Gives NAME the address 127.0.0.1, and no other name any."""
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as server:
        server.bind(("127.0.0.1", 53))
        thread = threading.Thread(target=_serve, args=(server,), daemon=True)
        thread.start()
        try:
            yield
        finally:
            server.sendto(b"", server.getsockname())
            thread.join()
