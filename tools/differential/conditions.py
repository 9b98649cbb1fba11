"""Generated row conditions, in each form that GX reads."""

import json
from random import Random
from typing import Any

from tools.differential.tables import COLUMNS

OPERATORS = ["==", "!=", "<", "<=", ">", ">="]
NUMBERS = ["qty", "MaxQty", "amount", "id"]


def col_condition(random: Random) -> dict[str, Any]:
    number, operator = random.choice(NUMBERS), random.choice(OPERATORS)
    forms = [
        f'col("{number}") {operator} {random.choice(COLUMNS[number].pool)}',
        f'col("Label") {operator} "{random.choice(["a", "ab", "Ab"])}"',
        f'col("day") {operator} date("{random.choice(COLUMNS["day"].pool)}")',
        f'col("{random.choice(["qty", "code", "Label", "seen"])}").notnull()',
    ]
    return {
        "row_condition": random.choices(forms, [6, 4, 1, 4])[0],
        "condition_parser": "great_expectations__experimental__",
    }


def pandas_term(random: Random) -> str:
    number, operator = random.choice([*NUMBERS, "Net Rate"]), random.choice(OPERATORS)
    value, word = random.choice(COLUMNS[number].pool), json.dumps(random.choice(COLUMNS["Label"].pool))
    return random.choice(
        [
            f"`{number}` {operator} {value}",
            f"qty {operator} MaxQty",
            f"0 < `{number}` <= {value}",
            f"qty {random.choice(['+', '-', '*', '/', '//', '%'])} 2 {operator} 1",
            f"Label {random.choice(['==', '!='])} {word}",
            f"Label {random.choice(['in', 'not in'])} [{word}, 'abc']",
            f"`{number}`.isin([{value}, 1])",
            f"{random.choice(['qty', 'code', 'day'])}.{random.choice(['isnull', 'notnull'])}()",
            f"code.str.{random.choice(['startswith', 'endswith', 'contains'])}({word}, na=False)",
            f"code.str.len() {operator} 2",
            f"seen {random.choice(['<', '<=', '>', '>='])} '2024-01-01'",
            f"flag == {random.choice([True, False])}",
        ]
    )


def pandas_condition(random: Random) -> dict[str, Any]:
    form = random.choice(["{}", "{}", "not ({})", "~({})", "{} and {}", "{} or {}", "({}) & ({})", "({}) | ~({})"])
    return {"row_condition": form.format(pandas_term(random), pandas_term(random)), "condition_parser": "pandas"}


def object_term(random: Random) -> dict[str, Any]:
    name, operator = random.choice([*NUMBERS, "Label", "day"]), random.choice(OPERATORS)
    column, pool = {"name": name}, COLUMNS[name].pool
    members = random.sample(pool, 2)
    forms: list[dict[str, Any]] = [
        {"type": "comparison", "column": column, "operator": operator, "parameter": random.choice(pool)},
        {"type": "comparison", "column": column, "operator": random.choice(["IN", "NOT_IN"]), "parameter": members},
        {"type": "nullity", "column": column, "is_null": random.random() < 0.5},
        {"type": "column_comparison", "column": {"name": "qty"}, "operator": operator, "other_column": {"name": "id"}},
    ]
    return random.choice(forms)


def object_condition(random: Random) -> dict[str, Any]:
    both = {"type": "and", "conditions": [object_term(random), object_term(random)]}
    either = {"type": "or", "conditions": [both, object_term(random)]}
    return {"row_condition": random.choice([object_term(random), both, either])}
