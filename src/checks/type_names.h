/* The names that suites give to types: PostgreSQL's, SQLAlchemy's, pandas' and Spark's. */
#pragma once

#include "checks/shape.h"

/* Whether the column is of the named type. An unknown name matches nothing. A file's column is of every type that all
 * its cells can be read as. */
bool type_name_matches(const char *name, const Column *column);

/* The same, where a name that SQL has means only what it does in SQL: "int" is no bigint, "timestamp" has no zone. */
bool type_name_matches_strictly(const char *name, const Column *column);

/* The first line of a file whose cell cannot be read as that type; 0 if there is none, and -1 if it is not known. */
gint64 type_name_first_misfit(const char *name, const Column *column);

/* The column's type as GX reports it on PostgreSQL: "INTEGER", "DOUBLE_PRECISION", "VARCHAR". */
char *type_name_observed(const Column *column);
