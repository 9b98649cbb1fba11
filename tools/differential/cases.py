"""Generated checks. GX's own catalog says which kinds and arguments there are, so a new one cannot go unnoticed."""

from collections.abc import Callable
from dataclasses import dataclass
from random import Random
from typing import Any

from tools.differential.conditions import col_condition, object_condition, pandas_condition
from tools.differential.tables import COLUMNS, SIZES, Tables

Catalog = dict[str, list[str]]  # each kind's arguments


@dataclass(frozen=True)
class Case:
    table: str
    engine: str  # where GX runs it: "sql" or "pandas"
    kind: str
    kwargs: dict[str, Any]


NUMBERS = ["integer", "integer", "decimal", "float"]
MOMENTS = ["date", "timestamp"]
ORDERED = [*NUMBERS, "text", *MOMENTS]
ANY = [*ORDERED, "text", "boolean"]

# The sorts of column that suit a kind, by the first of these words in its name.
SORTS = {
    "strftime": ["written", "iso"],
    "dateutil": ["written", "iso"],
    "json_schema": ["json", "json", "scrap"],
    "json": ["json", "scrap"],
    **{word: ["text", "text", "written", "digits"] for word in ("regex", "like", "lengths")},
    **dict.fromkeys(("sum", "mean", "median", "stdev", "quantile", "z_scores", "outliers"), NUMBERS),
    **{word: [*NUMBERS, *MOMENTS] for word in ("min_to", "max_to")},
    **dict.fromkeys(("values_to_be_between", "creasing", "greater"), ORDERED),
    "divergence": [*NUMBERS, "text", "boolean"],
    "": ANY,
}
PANDAS_ONLY = ("strftime", "dateutil", "json", "creasing")
# These mean the same on a data frame as in SQL, so they can show which rows a pandas condition selects.
PANDAS_TOO = ("column_values_to_be_in_set", "to_be_null", "values_to_be_unique", "mean", "stdev", "row_count_to_be")

TYPES = [
    "INTEGER",
    "SMALLINT",
    "BIGINT",
    "NUMERIC",
    "DOUBLE_PRECISION",
    "REAL",
    "TEXT",
    "VARCHAR",
    "DATE",
    "BOOLEAN",
    "TIMESTAMP",
]
REGEXES = ["^a", "b$", "^[a-z]+$", r"\d", r"^\w+$", "^$", r"^\d{4}-\d\d", "a|B", "(?i)^ab", r"\s", "^.{2,3}$", r"\\"]
LIKES = ["a%", "%b", "_", "__", "%", "", "%1%", "b!_%", r"%\%", "2024-%", "%'%"]
FORMATS = ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%Y-%m-%dT%H:%M:%S", "%d %B %Y", "%H:%M"]
SCHEMAS = [
    {"type": "object"},
    {"required": ["a"], "properties": {"a": {"type": "integer"}}},
    {"type": "array", "items": {"maximum": 1}},
    {"anyOf": [{"type": "null"}, {"enum": [3, "a"]}]},
    {"properties": {"a": {}}, "additionalProperties": False},
]
QUERIES = [f"SELECT {what} FROM {{batch}}" for what in ("qty", "id, code", '"Label"', "amount, day")]
FILTERS = ["", " WHERE qty > 2", " WHERE code IS NULL", " WHERE id < 0", " WHERE id <> 3"]


def columns_of(sorts: list[str]) -> list[str]:
    return [name for name, column in COLUMNS.items() if column.sort in sorts]


class Draw:
    """The arguments of one check, chosen to suit its column and each other."""

    def __init__(self, random: Random, kind: str, table: str, tables: Tables) -> None:
        self.random, self.kind, self.rows = random, kind, tables[table]
        self.sort = random.choice(next(sorts for word, sorts in SORTS.items() if word in kind))
        self.column = self.pick(*columns_of([self.sort]))
        self.alike = columns_of(NUMBERS if self.sort in NUMBERS else [self.sort])
        self.other = self.pick(*[name for name in self.alike if name != self.column] or self.alike)
        self.range = self.bounds()
        self.binned = self.sort in NUMBERS and self.chance(0.6)
        self.query = self.pick(*QUERIES)

    def pick(self, *choices: Any) -> Any:
        return self.random.choice(choices)

    def chance(self, share: float = 0.5) -> bool:
        return self.random.random() < share

    def some(self, choices: list[Any], least: int = 1) -> list[Any]:
        return self.random.sample(choices, self.random.randint(least, len(choices)))

    def bounds(self) -> list[Any]:
        scales: dict[str, list[Any]] = {
            "proportion": [0, 0.25, 0.5, 0.7, 0.9, 1],
            "count": [0, 1, 2, 4, 10, len(self.rows), len(COLUMNS)],
            "lengths": [0, 1, 2, 3, 10],
            "": COLUMNS[self.column].pool,
        }
        scale = next(scale for word, scale in scales.items() if word in self.kind)
        ends = sorted(self.random.choices(scale, k=2), reverse=self.chance(0.02))
        return [None if self.chance(0.2) or "divergence" in self.kind else end for end in ends]

    def value_set(self) -> list[Any] | None:
        present = list(dict.fromkeys(row[self.column] for row in self.rows if row[self.column] is not None))
        some = self.some(COLUMNS[self.column].pool)
        sets: list[Any] = self.random.choices([some, present, [*some, None], [], None], weights=[12, 5, 1, 1, 1])
        return sets[0] and list(sets[0])

    def pairs(self) -> list[list[Any]]:
        pairs = [[row[self.column], row[self.other]] for row in self.rows if self.chance(0.8)]
        spare = [self.pick(*COLUMNS[name].pool) for name in (self.column, self.other)]
        return [spare, *(pair for pair in pairs[:12] if None not in pair)]

    def column_list(self) -> list[str]:
        if "table" in self.kind:
            names = list(COLUMNS)
            return self.random.choice([names, names, names[:-1], [*names, "absent"], self.some(names)])
        names = columns_of(ANY) if "compound" in self.kind and self.chance() else self.alike
        return self.some(names, 2)[: self.pick(2, 3)]

    def partition(self) -> dict[str, Any]:
        points = sorted(self.some(COLUMNS[self.column].pool, 2))
        sizes = [self.pick(1, 1, 2, 4) for _ in points[self.binned :]]
        tails = [1, 1] if self.binned and self.chance(0.3) else []
        total = sum(sizes + tails)
        partition = {"bins" if self.binned else "values": points, "weights": [size / total for size in sizes]}
        return {**partition, "tail_weights": [1 / total] * 2} if tails else partition

    def quantile_ranges(self) -> dict[str, Any]:
        quantiles = sorted(self.some([0.0, 0.1, 0.25, 0.5, 0.9, 1.0])[:3])
        return {"quantiles": quantiles, "value_ranges": [self.bounds() for _ in quantiles]}

    def ignore_row_if(self) -> str:
        if "pair" in self.kind:
            return self.random.choice(["both_values_are_missing", "either_value_is_missing", "neither"])
        return self.random.choice(["all_values_are_missing", "any_value_is_missing", "never"])


Makers = dict[str, Callable[[Draw], Any]]

ALWAYS: Makers = {
    "column": lambda d: "absent" if d.chance(0.3 if "exist" in d.kind else 0.01) else d.column,
    "column_A": lambda d: d.column,
    "column_B": lambda d: d.other,
    "column_list": Draw.column_list,
    "column_set": Draw.column_list,
    "min_value": lambda d: d.range[0],
    "max_value": lambda d: d.range[1],
    "value": lambda d: d.pick(1, 2, 10) if "lengths" in d.kind else d.pick(len(d.rows), len(COLUMNS), 1),
    "value_set": Draw.value_set,
    "value_pairs_set": Draw.pairs,
    "sum_total": lambda d: d.pick(0, 2, 3, 5, 0.3),
    "threshold": lambda d: d.pick(0.1, 0.5, 1, 1.96, 3),
    "double_sided": Draw.chance,
    "partition_object": Draw.partition,
    "bucketize_data": lambda d: d.binned,
    "quantile_ranges": Draw.quantile_ranges,
    "regex": lambda d: d.pick(*REGEXES),
    "regex_list": lambda d: d.some(REGEXES)[:3],
    "like_pattern": lambda d: d.pick(*LIKES),
    "like_pattern_list": lambda d: d.some(LIKES)[:3],
    "strftime_format": lambda d: d.pick(*FORMATS),
    "json_schema": lambda d: d.pick(*SCHEMAS),
    "type_": lambda d: d.pick(d.pick(*TYPES), COLUMNS[d.column].type.removesuffix(" PRIMARY KEY").upper()),
    "type_list": lambda d: d.some(TYPES)[:5],
    "other_table_name": lambda d: d.pick(*SIZES),
    "unexpected_rows_query": lambda d: d.query + d.pick(*FILTERS),
    "base_query": lambda d: d.query + d.pick(*FILTERS),
    "comparison_data_source_name": lambda d: "default",
    "comparison_query": lambda d: d.query.format(batch=d.pick(*SIZES)) + d.pick(*FILTERS),
}

SOMETIMES: Makers = {
    **dict.fromkeys(("strict_min", "strict_max", "strictly", "or_equal", "ties_okay", "exact_match"), Draw.chance),
    "mostly": lambda d: d.pick(0, 0.3, 0.5, 0.75, 0.9, 1),
    "parse_strings_as_datetimes": lambda d: d.sort in MOMENTS,
    "allow_cross_type_comparisons": lambda d: False,
    "allow_relative_error": lambda d: False,
    "ignore_row_if": Draw.ignore_row_if,
    "match_on": lambda d: d.pick("any", "all"),
    "escape": lambda d: "!",
    "method": lambda d: d.pick("iqr", "std"),
    "multiplier": lambda d: d.pick(0, 0.5, 1, 3),
    "column_index": lambda d: d.pick(list(COLUMNS).index(d.column), 0),
    "tail_weight_holdout": lambda d: d.pick(0, 0.01, 0.1),
    "internal_weight_holdout": lambda d: d.pick(0, 0.05) if d.binned else 0,
}


def make_case(random: Random, kind: str, arguments: list[str], tables: Tables, conditions: list[Any]) -> Case:
    [table] = random.choices(list(SIZES), weights=[1, 1, 2, 3, 4, 2])
    draw = Draw(random, kind, table, tables)
    if "table" in kind:
        arguments = [name for name in arguments if name != "column"]
    kwargs = {name: ALWAYS[name](draw) for name in arguments if name in ALWAYS}
    kwargs |= {name: SOMETIMES[name](draw) for name in arguments if name in SOMETIMES and draw.chance()}

    on_pandas = any(word in kind for word in PANDAS_ONLY)
    # pandas finds no date by its text.
    suits_pandas = "select" not in kind and any(word in kind for word in PANDAS_TOO) and draw.sort not in MOMENTS
    if "row_condition" in arguments and draw.chance(0.6 if on_pandas or suits_pandas else 0.3):
        on_pandas = on_pandas or (suits_pandas and draw.chance(0.7))
        kwargs |= (pandas_condition if on_pandas else draw.pick(*conditions))(random)
    return Case(table, "pandas" if on_pandas else "sql", kind, kwargs)


def make_cases(random: Random, line: str, catalog: Catalog, tables: Tables, each: int) -> list[Case]:
    conditions = [col_condition] if line == "0.18" else [col_condition, object_condition, object_condition]
    return [make_case(random, kind, catalog[kind], tables, conditions) for kind in catalog for _ in range(each)]
