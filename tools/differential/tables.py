"""Generated tables. Values come from small pools, so that they repeat and land on bounds."""

from dataclasses import dataclass
from random import Random
from typing import Any

from psycopg.sql import SQL, Identifier, Placeholder

from tools.servers.postgres import Database

Row = dict[str, Any]
Tables = dict[str, list[Row]]


@dataclass(frozen=True)
class Column:
    type: str
    sort: str  # which checks it suits
    pool: list[Any]


WORDS = ["a", "ab", "Ab", "abc", "B-12", "b_1", "", " a", "50%", "it's", "été", "a\\b", "x\ny", "EUR", "007"]
DAYS = ["1999-12-31", "2023-12-31", "2024-01-01", "2024-01-02", "2024-02-29", "2024-03-01", "2025-06-15"]
MOMENTS = ["2023-12-31T23:59:59", "2024-01-01T00:00:00", "2024-01-01T09:30:00", "2024-02-29T12:00:00.250000"]
WRITTEN_DAYS = [*DAYS, *MOMENTS, "2023-02-29", "1/2/2024", "13/01/2024", "3 March 2024", "2024-1-5", "soon", "12:30"]
DOCUMENTS = ['{"a": 1}', '{"a": "x"}', '{"a": 2.5, "b": [1]}', "{}", "[1, 2]", "[]", "3", '"a"', "null", "true"]

COLUMNS = {
    "id": Column("integer PRIMARY KEY", "integer", list(range(12))),
    "qty": Column("integer", "integer", [-3, 0, 1, 2, 3, 4, 5, 10, 100]),
    "MaxQty": Column("smallint", "integer", [0, 1, 2, 3, 5]),
    "big": Column("bigint", "integer", [-(2**40), 0, 1, 3, 2**31, 2**31 + 1]),
    "unset": Column("integer", "integer", [1, 2]),
    "amount": Column("numeric(12, 2)", "decimal", [-10.5, 0, 0.1, 0.2, 0.3, 1, 2, 19.99, 1250.75]),
    "Net Rate": Column("double precision", "float", [-2.5, 0.0, 0.1, 0.2, 0.3, 1.0, 2.0, 1e-7, 1e6]),
    "weight": Column("real", "float", [-1.5, 0.0, 0.1, 0.5, 1.0, 2.0, 64.25]),
    "code": Column("text", "text", WORDS),
    "Label": Column("varchar(10)", "text", WORDS[:5]),
    "digits": Column("text", "digits", ["1", "2", "9", "10", "2.5", "-1"]),
    "written": Column("text", "written", WRITTEN_DAYS),
    "iso": Column("text", "iso", DAYS),
    "doc": Column("text", "json", DOCUMENTS),
    "scrap": Column("text", "scrap", [*DOCUMENTS[:3], "{a: 1}", "[1,]", "", "NaN", "01", " 1 "]),
    "day": Column("date", "date", DAYS),
    "due": Column("date", "date", DAYS[1:5]),
    "seen": Column("timestamp", "timestamp", MOMENTS),
    "sent": Column("timestamp with time zone", "timestamp", [f"{moment}+00:00" for moment in MOMENTS]),
    "flag": Column("boolean", "boolean", [True, False]),
    "paid": Column("boolean", "boolean", [True, False]),
}

# pandas cannot tell the type of a column that has no values.
DTYPES = {name: "float64" for name, column in COLUMNS.items() if column.sort in ("integer", "decimal", "float")}
DTYPES["seen"] = "datetime64[ns]"

# Each table's rows, and its share of NULLs.
SIZES = {"empty": (0, 0), "single": (1, 0.2), "few": (4, 0.3), "dense": (10, 0), "holes": (20, 0.3), "long": (60, 0.1)}


def make_tables(random: Random) -> Tables:
    def row(number: int, nulls: float) -> Row:
        cells = {name: None if random.random() < nulls else random.choice(c.pool) for name, c in COLUMNS.items()}
        return {**cells, "id": number, "unset": None}

    return {name: [row(number, nulls) for number in range(size)] for name, (size, nulls) in SIZES.items()}


def load_tables(database: Database, tables: Tables) -> None:
    columns = SQL(", ").join(Identifier(name) + SQL(f" {column.type}") for name, column in COLUMNS.items())
    places = SQL(", ").join(Placeholder() * len(COLUMNS))
    with database.connect() as connection:
        for name, rows in tables.items():
            connection.execute(SQL("CREATE TABLE {} ({})").format(Identifier(name), columns))
            insert = SQL("INSERT INTO {} VALUES ({})").format(Identifier(name), places)
            connection.cursor().executemany(insert, [[row[column] for column in COLUMNS] for row in rows])
