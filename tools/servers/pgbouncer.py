"""A private PgBouncer in transaction mode, in front of one database."""

import os
import shutil
import signal
from typing import Any

import psycopg

from tools.servers.postgres import Database, UnprivilegedServer
from tools.servers.server import HOST, ServerError


class PgBouncer(UnprivilegedServer):
    """`url` reaches the database through it, as the same login."""

    stop_signal = signal.SIGKILL  # from 1.23 on, SIGTERM waits for every client to leave

    def __init__(self, database: Database, pool_size: int) -> None:
        super().__init__("pgbouncer")
        self.database = database
        self.pool_size = pool_size
        self.url = database.url.replace(f":{database.server.port}/", f":{self.port}/")

    def launch(self) -> None:
        program = shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")
        if program is None:
            raise ServerError("pgbouncer was not found; ./dev setup installs it")
        files = {
            "users": f'"{self.database.user}" "{self.database.password}"\n',
            "pgbouncer.ini": (
                f"[databases]\n{self.database.name} = host={HOST} port={self.database.server.port}\n"
                f"[pgbouncer]\nlisten_addr = {HOST}\nlisten_port = {self.port}\nunix_socket_dir =\n"
                f"auth_type = md5\nauth_file = users\npool_mode = transaction\ndefault_pool_size = {self.pool_size}\n"
            ),
        }
        for name, text in files.items():
            (self.folder / name).write_text(text)
            (self.folder / name).chmod(0o644)  # the folder keeps others out
        self.spawn([program, "pgbouncer.ini"], self._env, **self._identity)

    def is_ready(self) -> bool:
        return self.process is not None and f"[{self.process.pid}] LOG process up" in self.log

    def connect(self) -> psycopg.Connection[tuple[Any, ...]]:
        return psycopg.connect(self.url, autocommit=True, prepare_threshold=None)
