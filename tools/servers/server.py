"""What every throwaway server shares: a private folder, a free port, a log, and a process that cannot outlive us."""

import http.client
import json
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

HOST = "127.0.0.1"
PATIENCE_SECONDS = 60.0

T = TypeVar("T")
S = TypeVar("S", bound="Server")

# Linux sends the parent-death signal when the thread that forked ends, so one lasting thread forks them all.
_FORKER = ThreadPoolExecutor(max_workers=1)


class ServerError(RuntimeError):
    """A server did not start or stop. The message ends with its log."""


@dataclass(frozen=True)
class Reply:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def text(self) -> str:
        return self.body.decode()

    @property
    def json(self) -> Any:
        return json.loads(self.body)


def free_port() -> int:
    """A port below the ephemeral range, so that no outgoing connection takes it while its server is down."""
    while True:
        port = 15000 + secrets.randbelow(17000)
        with socket.socket() as probe:
            try:
                probe.bind((HOST, port))
            except OSError:
                continue
        return port


def wait_until(probe: Callable[[], T | None], what: str = "the condition", timeout: float = PATIENCE_SECONDS) -> T:
    """The first true value that probe gives."""
    deadline = time.monotonic() + timeout
    while not (found := probe()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {timeout:g} s for {what}")
        time.sleep(0.02)
    return found


class Server(ABC):
    """Stopping and starting again keeps the port, the data and the log; close() removes them."""

    stop_signal = signal.SIGTERM

    def __init__(self, name: str, parent: str | None = None) -> None:
        self.name = name
        self.port = free_port()
        self.folder = Path(tempfile.mkdtemp(prefix=f"assay-{name}-", dir=parent))
        self.log_path = self.folder / "log"
        self.process: subprocess.Popen[bytes] | None = None

    @abstractmethod
    def launch(self) -> None:
        """Calls spawn(), and does not wait."""

    @abstractmethod
    def is_ready(self) -> bool: ...

    @property
    def log(self) -> str:
        """Standard output and standard error so far."""
        return self.log_path.read_text(encoding="utf-8", errors="replace") if self.log_path.exists() else ""

    @property
    def running(self) -> bool:
        return self.process is not None and self.process.poll() is None

    def spawn(self, command: list[str], env: Mapping[str, str], **identity: Any) -> None:
        """In a session of its own, so that Ctrl-C reaches only us and the servers stop in order."""
        with self.log_path.open("ab") as log:
            self.process = _FORKER.submit(
                lambda: subprocess.Popen(
                    ["setpriv", "--pdeathsig", "KILL", *command],
                    env=env,
                    cwd=self.folder,
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    start_new_session=True,
                    **identity,
                )
            ).result()

    def start(self) -> None:
        if self.running:
            return
        self.launch()
        try:
            wait_until(lambda: not self.running or self.is_ready(), f"{self.name} to start")
        except TimeoutError as error:
            raise ServerError(f"{error}:\n{self.log}") from None
        if not self.running:
            raise ServerError(f"{self.name} exited with status {self.wait()} as it started:\n{self.log}")

    def signal(self, number: int) -> None:
        if self.process is not None:
            self.process.send_signal(number)

    def wait(self, timeout: float = PATIENCE_SECONDS) -> int | None:
        """The exit status; None if it was never started."""
        if self.process is None:
            return None
        try:
            return self.process.wait(timeout)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()
            raise ServerError(f"{self.name} did not stop within {timeout:g} s:\n{self.log}") from None

    def stop(self, number: int | None = None) -> int | None:
        self.signal(number or self.stop_signal)
        return self.wait()

    def restart(self) -> None:
        self.stop()
        self.start()

    def close(self) -> None:
        try:
            self.stop()
        finally:
            shutil.rmtree(self.folder, ignore_errors=True)

    def __enter__(self: S) -> S:
        try:
            self.start()
        except BaseException:
            self.close()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class HttpServer(Server):
    health_path: str

    @property
    def url(self) -> str:
        return f"http://{HOST}:{self.port}"

    def exchange(
        self, method: str, path: str, body: bytes | None = None, headers: Mapping[str, str] | None = None
    ) -> Reply:
        with closing(http.client.HTTPConnection(HOST, self.port, timeout=2 * PATIENCE_SECONDS)) as connection:
            connection.request(method, path, body, headers or {})
            response = connection.getresponse()
            return Reply(response.status, response.headers, response.read())

    def is_ready(self) -> bool:
        try:
            return self.exchange("GET", self.health_path).status == http.HTTPStatus.OK
        except (ConnectionError, http.client.HTTPException):
            return False
