/* Reading a statement's result. */
#include "pg/db.h"

#include <libpq-fe.h>

void rows_free(Rows *rows)
{
    PQclear(rows);
}

int rows_count(const Rows *rows)
{
    return PQntuples(rows);
}

int rows_width(const Rows *rows)
{
    return PQnfields(rows);
}

const char *rows_text(const Rows *rows, int row, int column)
{
    return PQgetisnull(rows, row, column) ? NULL : PQgetvalue(rows, row, column);
}

size_t rows_length(const Rows *rows, int row, int column)
{
    return (size_t) PQgetlength(rows, row, column);
}

gint64 rows_integer(const Rows *rows, int row, int column)
{
    return g_ascii_strtoll(PQgetvalue(rows, row, column), NULL, 10);
}

bool rows_flag(const Rows *rows, int row, int column)
{
    return *PQgetvalue(rows, row, column) == 't';
}

const char *rows_column_name(const Rows *rows, int column)
{
    return PQfname(rows, column);
}

guint32 rows_column_type(const Rows *rows, int column)
{
    return PQftype(rows, column);
}

guint32 rows_column_table(const Rows *rows, int column)
{
    return PQftable(rows, column);
}

int rows_column_number(const Rows *rows, int column)
{
    return PQftablecol(rows, column);
}
