"""A link to PostgreSQL that can be cut."""

import socket
import threading
from contextlib import suppress
from typing import TypeVar

from tools.servers.postgres import Database
from tools.servers.server import HOST

R = TypeVar("R", bound="Relay")


class Relay:
    """While `flowing` is clear, bytes wait as on a dead network."""

    def __init__(self, database: Database) -> None:
        self.target = (HOST, database.server.port)
        self.flowing = threading.Event()
        self.flowing.set()
        self.clients: set[socket.socket] = set()
        self.listener = socket.create_server((HOST, 0))
        port = self.listener.getsockname()[1]
        self.url = database.url.replace(f":{database.server.port}/", f":{port}/") + "?sslmode=disable"
        threading.Thread(target=self._accept, daemon=True).start()

    def sever(self) -> None:
        """Ends every connection. What the server had answered and the relay held back is lost."""
        for client in self.clients.copy():
            with suppress(OSError):
                client.shutdown(socket.SHUT_RDWR)

    def inspect(self, data: bytes) -> bytes:
        """Gives what is passed on, in either direction."""
        return data

    def _accept(self) -> None:
        with suppress(OSError):
            while True:
                client, _ = self.listener.accept()
                threading.Thread(target=self._link, args=[client], daemon=True).start()

    def _link(self, client: socket.socket) -> None:
        self.clients.add(client)
        with client, suppress(OSError), socket.create_connection(self.target) as server:
            back = threading.Thread(target=self._carry, args=[server, client], daemon=True)
            back.start()
            self._carry(client, server)
            back.join()
        self.clients.remove(client)

    def _carry(self, source: socket.socket, sink: socket.socket) -> None:
        with suppress(OSError):
            sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while data := self.inspect(source.recv(65536)):
                self.flowing.wait()
                sink.sendall(data)
        with suppress(OSError):
            sink.shutdown(socket.SHUT_RDWR)

    def __enter__(self: R) -> R:
        return self

    def __exit__(self, *_: object) -> None:
        self.flowing.set()
        self.listener.shutdown(socket.SHUT_RDWR)
        self.listener.close()
