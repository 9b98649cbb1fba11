"""The example of examples/corep, set up as a bank would run it."""

from dataclasses import dataclass

from psycopg.sql import SQL, Identifier

from tools import ROOT
from tools.servers.postgres import Database

PROJECT = ROOT / "examples" / "corep"
BUCKET = "corep-gx-reports"

GRANTS = SQL("""
    GRANT USAGE ON SCHEMA raw, mart TO {reader};
    GRANT SELECT ON ALL TABLES IN SCHEMA raw, mart TO {reader};
    GRANT CREATE ON DATABASE {database} TO {store};
""")


def run_script(database: Database, name: str) -> None:
    database.sql((PROJECT / "sql" / f"{name}.sql").read_text(encoding="utf-8"))


@dataclass(frozen=True)
class Bank:
    owner: Database  # the pipeline's login
    reader: Database  # may only SELECT the data
    store: Database  # owns the audit schema, and cannot read the data

    @property
    def env(self) -> dict[str, str]:
        return {
            "ASSAY_PROJECT_DIR": str(PROJECT),
            "COREP_GX_DB_URL": self.reader.url.replace("postgresql:", "postgresql+psycopg2:"),
            "ASSAY_STORE_URL": self.store.url,
        }


def load_bank(database: Database) -> Bank:
    """Fills an empty database with the clean raw tables and their mart."""
    run_script(database, "raw")
    run_script(database, "transform")
    bank = Bank(owner=database, reader=database.login(), store=database.login())
    names = {"database": database.name, "reader": bank.reader.user, "store": bank.store.user}
    database.sql(GRANTS.format(**{part: Identifier(name) for part, name in names.items()}))
    return bank
