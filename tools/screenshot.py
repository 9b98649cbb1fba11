"""./dev screenshot: remakes the README's picture of the demo's report."""

from tools import ROOT
from tools.browser import Browser
from tools.corep import load_bank
from tools.demo import tell_story
from tools.servers.daemon import Daemon
from tools.servers.postgres import Postgres

PICTURE = ROOT / "docs" / "report.png"
EARLIER_RUNS = 10


def main() -> None:
    with Postgres() as postgres, Browser() as browser:
        bank = load_bank(postgres.create_database("corep"))
        with Daemon(bank.env) as daemon:
            for _ in range(EARLIER_RUNS):
                daemon.run_job(checkpoint="raw_gate")
            job = tell_story(daemon, bank)
            browser.look(width=900, height=660)
            browser.open(daemon.url + job["report"]["url"])
            browser.sign_in(daemon.token)
            PICTURE.write_bytes(browser.screenshot())
    print(f"\nWrote {PICTURE}")


if __name__ == "__main__":
    main()
