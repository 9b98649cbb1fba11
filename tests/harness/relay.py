"""A link to PostgreSQL that a test can cut."""

import socket
import threading
from contextlib import suppress

from tools.servers.server import HOST

BACKEND_KEY = b"K\0\0\0\x0c"


class Relay:
    """While `flowing` is clear, bytes wait as on a dead network. As a pooler, it announces process ids of its own."""

    def __init__(self, database, *, as_pooler=False):
        self.target = (HOST, database.server.port)
        self.as_pooler = as_pooler
        self.saw_listen = False
        self.flowing = threading.Event()
        self.flowing.set()
        self.listener = socket.create_server((HOST, 0))
        port = self.listener.getsockname()[1]
        self.url = database.url.replace(f":{database.server.port}/", f":{port}/") + "?sslmode=disable"
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self):
        with suppress(OSError):
            while True:
                client, _ = self.listener.accept()
                threading.Thread(target=self._link, args=[client], daemon=True).start()

    def _link(self, client):
        with client, socket.create_connection(self.target) as server:
            back = threading.Thread(target=self._carry, args=[server, client], daemon=True)
            back.start()
            self._carry(client, server)
            back.join()

    def _carry(self, source, sink):
        disguise = self.as_pooler and source.getpeername() == self.target
        with suppress(OSError):
            while data := source.recv(65536):
                if disguise and BACKEND_KEY in data:
                    before, _, after = data.partition(BACKEND_KEY)
                    data, disguise = before + BACKEND_KEY + b"\x7f" + after[1:], False
                self.saw_listen |= b"LISTEN" in data
                self.flowing.wait()
                sink.sendall(data)
        with suppress(OSError):
            sink.shutdown(socket.SHUT_RDWR)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.flowing.set()
        self.listener.shutdown(socket.SHUT_RDWR)
        self.listener.close()
