"""The data and the checkpoints. A look at a table in the middle of its reload would give the opposite verdict."""

from dataclasses import dataclass
from typing import Any

ROWS = 200
LOAD = f"""
    INSERT INTO good SELECT n, 'EUR' FROM generate_series(1, {ROWS}) n;
    INSERT INTO bad SELECT nullif(n, {ROWS}), 'EUR' FROM generate_series(1, {ROWS}) n
"""
TABLES = f"CREATE TABLE good (id int, currency text); CREATE TABLE bad (LIKE good); {LOAD}"


def check(kind: str, **kwargs: object) -> dict[str, object]:
    return {"expectation_type": f"expect_{kind}", "kwargs": kwargs}


def validation(*checks: object, **asset: str) -> dict[str, Any]:
    return {"suite": {"expectation_suite_name": "chaos", "expectations": list(checks)}, **asset}


@dataclass(frozen=True)
class Checkpoint:
    verdict: str  # the only one that it may have, but for ERROR
    validations: list[dict[str, Any]]

    @property
    def document(self) -> dict[str, object]:
        return {"validations": self.validations}

    @property
    def checks(self) -> int:
        return sum(len(step["suite"]["expectations"]) for step in self.validations)


NO_NULL = check("column_values_to_not_be_null", column="id")
ALL_ROWS = check("table_row_count_to_equal", value=ROWS)
STREAMED = check("column_values_to_match_regex", column="currency", regex="^[A-Z]{3}$")
BAD_IN_SQL = check("rows_to_satisfy", expression="NOT EXISTS (SELECT FROM bad WHERE bad.id IS NULL)")
GOOD = validation(NO_NULL, ALL_ROWS, STREAMED, table="good")
BAD = validation(NO_NULL, STREAMED, table="bad")
SLOWLY = "SELECT t.* FROM (SELECT pg_sleep(0.1)) pause, {} t"

CHECKPOINTS = {
    "good": Checkpoint("PASS", [GOOD]),
    "good_slowly": Checkpoint("PASS", [validation(NO_NULL, ALL_ROWS, query=SLOWLY.format("good"))]),
    "bad": Checkpoint("FAIL", [BAD]),
    "bad_slowly": Checkpoint("FAIL", [validation(NO_NULL, query=SLOWLY.format("bad"))]),
    "bad_in_sql": Checkpoint("FAIL", [validation(BAD_IN_SQL, query="SELECT 1 AS id")]),
    "both": Checkpoint("FAIL", [GOOD, BAD]),
}
