/* A job's parameters, where they stand in for dbt's vars. */
#pragma once

#include "checks/check.h"

/* The kwargs have placeholders for the parameters (may be NULL). Refuses one that would be part of a name, since the
 * project's author has not chosen to let jobs name tables. Numbers are then written in bare, as dbt writes them; other
 * values stay placeholders, and so end up quoted. */
bool dbt_parameters_settle(const json_t *parameters, json_t *kwargs, GError **error);
/* Refuses a placeholder that is left in an argument that names a table. */
bool dbt_parameters_test_tables(const Check *check, GError **error);
