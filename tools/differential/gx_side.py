"""Runs in a venv of GX 0.18 or 1.x, so it imports nothing of the project.

`catalog` prints GX's version and each core kind's arguments. `answer URL` reads cases as JSON and prints GX's answers.
"""

import datetime
import functools
import importlib
import json
import logging
import math
import sys
import warnings
from collections.abc import Callable
from decimal import Decimal
from typing import Any

# By name, since the project's own venv, where types are checked, has none of them.
gx = importlib.import_module("great_expectations")
registry = importlib.import_module("great_expectations.expectations.registry")
base = importlib.import_module("great_expectations.data_context.types.base")
pandas = importlib.import_module("pandas")

IS_OLD = gx.__version__.startswith("0.")
Validate = Callable[[str, dict[str, Any]], Any]


def arguments_of(kind: Any) -> set[str]:
    if IS_OLD:
        return {*kind.domain_keys, *kind.success_keys, *kind.runtime_keys, *kind.args_keys, *kind.default_kwarg_values}
    return set(kind.__fields__)


def catalog() -> dict[str, Any]:
    names = sorted(registry.list_registered_expectation_implementations())
    kinds = {name: sorted(arguments_of(registry.get_expectation_impl(name))) for name in names}
    return {"version": gx.__version__, "catalog": kinds}


def old_validator(context: Any, asset: Any, frame: Any) -> Validate:
    request = asset.build_batch_request() if frame is None else asset.build_batch_request(dataframe=frame)
    validator = context.get_validator(batch_request=request)

    def validate(kind: str, kwargs: dict[str, Any]) -> Any:
        configuration = gx.core.ExpectationConfiguration(kind, kwargs)
        [result] = validator.graph_validate([configuration], runtime_configuration={"result_format": "SUMMARY"})
        return result

    return validate


def new_validator(_context: Any, asset: Any, frame: Any) -> Validate:
    if frame is None:
        batch = asset.add_batch_definition_whole_table("all").get_batch()
    else:
        batch = asset.add_batch_definition_whole_dataframe("all").get_batch({"dataframe": frame})
    return lambda kind, kwargs: batch.validate(registry.get_expectation_impl(kind)(**kwargs), result_format="SUMMARY")


def plain(value: Any) -> Any:
    """As JSON. A data frame's NaN and NaT are NULLs."""
    if isinstance(value, dict):
        return {str(key): plain(member) for key, member in value.items()}
    if isinstance(value, pandas.Series):
        return [{"value": plain(key), "count": plain(count)} for key, count in value.items()]
    if isinstance(value, list | tuple | set):
        return [plain(member) for member in value]
    if hasattr(value, "tolist"):
        return plain(value.tolist())
    if pandas.isna(value):
        return None
    if isinstance(value, datetime.date):
        return value.isoformat()
    if isinstance(value, Decimal | float):
        return float(value) if math.isfinite(value) else str(Decimal(value))
    return str(value) if isinstance(value, str) else value


def answer(validate: Validate, kind: str, kwargs: dict[str, Any]) -> dict[str, Any]:
    try:
        outcome = validate(kind, kwargs)
    except Exception as error:
        return {"error": f"{type(error).__name__}: {error}"[:200]}
    for info in (outcome.exception_info, *outcome.exception_info.values()):
        if hasattr(info, "get") and info.get("raised_exception"):
            return {"error": info["exception_message"][:200]}
    return {"success": bool(outcome.success), **plain(outcome.result)}


def answers(url: str, cases: list[dict[str, Any]], dtypes: dict[str, str]) -> list[dict[str, Any]]:
    config = base.DataContextConfig(
        store_backend_defaults=base.InMemoryStoreBackendDefaults(), progress_bars={"globally": False}
    )
    context = gx.get_context(project_config=config)
    sources = context.sources if IS_OLD else context.data_sources
    url = url.replace("postgresql:", "postgresql+psycopg2:")
    server = sources.add_postgres("default", connection_string=url)

    @functools.cache
    def validator(table: str, engine: str) -> Validate:
        make = old_validator if IS_OLD else new_validator
        if engine == "sql":
            return make(context, server.add_table_asset(table, table_name=table), None)
        frame = pandas.read_sql_query(f"SELECT * FROM {table} ORDER BY id", url, dtype=dtypes)
        # In GX 0.18, the frames of one data source stand in for each other.
        return make(context, sources.add_pandas(table).add_dataframe_asset(table), frame)

    # One at a time, since a check that breaks in GX takes its neighbours with it.
    return [answer(validator(case["table"], case["engine"]), case["kind"], case["kwargs"]) for case in cases]


if __name__ == "__main__":
    logging.disable()
    warnings.simplefilter("ignore")
    json.dump(catalog() if sys.argv[1] == "catalog" else answers(sys.argv[2], **json.load(sys.stdin)), sys.stdout)
