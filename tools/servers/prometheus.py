"""A private Prometheus, set up by the files of etc/prometheus."""

import shutil
from typing import Any

from tools import ROOT
from tools.servers.daemon import scrubbed
from tools.servers.server import HOST, HttpServer


class Prometheus(HttpServer):
    health_path = "/-/ready"

    def __init__(self, port: int, token: str) -> None:
        """Scrapes the daemon on that port."""
        super().__init__("prometheus")
        shutil.copytree(ROOT / "etc" / "prometheus", self.folder, dirs_exist_ok=True)
        (self.folder / "assay.token").write_text(token)
        config = self.folder / "prometheus.yml"
        quick = "global: {scrape_interval: 500ms, evaluation_interval: 500ms}\n"
        config.write_text(quick + config.read_text().replace(":8700", f":{port}"))

    def launch(self) -> None:
        options = [
            "--config.file=prometheus.yml",
            "--storage.tsdb.path=data",
            f"--web.listen-address={HOST}:{self.port}",
        ]
        self.spawn(["prometheus", *options], scrubbed({}))

    def firing(self) -> list[Any]:
        """The labels of each alert that fires."""
        alerts = self.exchange("GET", "/api/v1/alerts").json["data"]["alerts"]
        return [alert["labels"] for alert in alerts if alert["state"] == "firing"]
