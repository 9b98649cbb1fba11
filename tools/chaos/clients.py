"""Callers that submit jobs as an orchestrator would, and remember what they were told."""

import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from http import HTTPStatus
from http.client import HTTPException
from typing import Any

from tools.chaos.gates import CHECKPOINTS
from tools.chaos.rig import Rig
from tools.servers.server import PATIENCE_SECONDS

CLIENTS = 6


class Clients:
    def __init__(self, rig: Rig, seed: int) -> None:
        self.rig = rig
        self.seed = seed
        self.told: dict[str, str | None] = {}  # by job, the status that its caller heard
        self.submitted = 0
        self.leaving = threading.Event()
        self.pool = ThreadPoolExecutor(CLIENTS)
        self.pending: list[Any] = []

    def submit(self, count: int) -> None:
        """Does not wait."""
        numbers = range(self.submitted, self.submitted + count)
        self.submitted += count
        self.pending += [self.pool.submit(self._insist, number) for number in numbers]

    def wait(self, backlog: int = 0) -> None:
        while len(self.pending) > backlog:
            self.pending.pop(0).result()

    def _insist(self, number: int) -> None:
        chance = random.Random(f"{self.seed} {number}")
        request = {"checkpoint": chance.choice(list(CHECKPOINTS)), "key": chance.choice([None, f"job {number}"])}
        path = chance.choice(["/v1/jobs", "/v1/jobs?wait=0.2"])
        deadline = time.monotonic() + PATIENCE_SECONDS
        while time.monotonic() < deadline and not self.leaving.wait(chance.uniform(0, 0.1)):
            with suppress(OSError, HTTPException):
                reply = chance.choice(self.rig.daemons).post(path, request)
                if reply.status in (HTTPStatus.OK, HTTPStatus.ACCEPTED):
                    self.told[reply.json["id"]] = reply.json["status"]
                    return
                if reply.status != HTTPStatus.SERVICE_UNAVAILABLE:
                    raise RuntimeError(f"a job was refused with {reply.status}: {reply.text}")
        raise TimeoutError(f"no daemon took job {number}")

    def __enter__(self) -> "Clients":
        return self

    def __exit__(self, *_: object) -> None:
        self.leaving.set()
        self.pool.shutdown(cancel_futures=True)
