"""A private Airflow 3, and a client for its REST API. Only the API listens, on loopback."""

import json
import os
import secrets
import subprocess
from collections.abc import Mapping
from contextlib import ExitStack
from http import HTTPStatus
from pathlib import Path
from typing import Any

from tools.servers.server import HOST, HttpServer, Server, ServerError

COMPONENTS = (["scheduler", "--skip-serve-logs"], ["triggerer", "--skip-serve-logs"], ["dag-processor"])


def private_env(venv: Path, home: Path) -> dict[str, str]:
    """For an Airflow that keeps to one folder and reports to nobody."""
    return {
        "PATH": f"{venv / 'bin'}:{os.environ['PATH']}",
        "LANG": "C.UTF-8",
        "HOME": str(home),
        "AIRFLOW_HOME": str(home),
        "DO_NOT_TRACK": "1",
        "SCARF_ANALYTICS": "false",
        "AIRFLOW__CORE__LOAD_EXAMPLES": "false",
        "PYTHONPYCACHEPREFIX": str(venv / "pycache"),
    }


class Component(Server):
    """One of Airflow's processes that has no port."""

    def __init__(self, command: list[str], env: Mapping[str, str]) -> None:
        super().__init__(command[1])
        self.command = command
        self.env = env

    def launch(self) -> None:
        self.spawn(self.command, self.env)

    def is_ready(self) -> bool:
        return True


class Airflow(HttpServer):
    health_path = "/api/v2/monitor/health"

    def __init__(self, venv: Path, dags: Path, env: Mapping[str, str]) -> None:
        super().__init__("airflow")
        self.program = str(venv / "bin" / "airflow")
        self.login = {"username": "admin", "password": secrets.token_hex(16)}
        self.components = ExitStack()
        self.token = ""
        passwords = self.folder / "passwords.json"
        passwords.write_text(json.dumps({"admin": self.login["password"]}))
        self.env = {
            **private_env(venv, self.folder),
            "AIRFLOW__CORE__DAGS_FOLDER": str(dags),
            "AIRFLOW__CORE__DAGS_ARE_PAUSED_AT_CREATION": "false",
            "AIRFLOW__CORE__PARALLELISM": "2",
            "AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_PASSWORDS_FILE": str(passwords),
            "AIRFLOW__API__BASE_URL": self.url,
            "AIRFLOW__API_AUTH__JWT_SECRET": secrets.token_hex(64),
            **env,
        }

    def launch(self) -> None:
        subprocess.run([self.program, "db", "migrate"], env=self.env, check=True, capture_output=True)
        self.spawn([self.program, "api-server", "--host", HOST, "--port", str(self.port), "--workers", "1"], self.env)

    def start(self) -> None:
        super().start()
        for arguments in COMPONENTS:
            self.components.enter_context(Component([self.program, *arguments], self.env))
        self.token = self.call("POST", "/auth/token", self.login)["access_token"]

    def close(self) -> None:
        try:
            self.components.close()
        finally:
            super().close()

    def call(self, method: str, path: str, body: object = None) -> Any:
        """None if there is no such thing."""
        headers = {"Content-Type": "application/json", "Authorization": f"Bearer {self.token}"}
        reply = self.exchange(method, path, None if body is None else json.dumps(body).encode(), headers)
        if reply.status == HTTPStatus.NOT_FOUND:
            return None
        if reply.status >= HTTPStatus.BAD_REQUEST:
            raise ServerError(f"Airflow answered {reply.status} to {path}: {reply.text}")
        return reply.json

    def task_logs(self) -> str:
        return "".join(path.read_text() for path in sorted(self.folder.glob("logs/dag_id=*/**/*.log")))
