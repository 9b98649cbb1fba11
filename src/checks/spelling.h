/* How the cells of a file's column are written. They stay as they are in the file; this says how a check that wants
 * numbers or dates is to read them, or why it must not guess. */
#pragma once

#include "checks/trial.h"

typedef enum {
    READS_INT2,
    READS_INT4,
    READS_INT8,
    READS_NUMBER,
    READS_BOOLEAN,
    READS_DATE,
    READS_TIMESTAMP,
    READS_UUID,
    READINGS
} CellReading;

typedef enum { STYLE_PLAIN, STYLE_IN_DOUBT, STYLE_POINT, STYLE_COMMA, STYLE_MONTH_FIRST, STYLE_DAY_FIRST } Style;

typedef struct Spelling {
    bool is_surveyed;         /* the format has no type for the column, or a loose one, so the next field counts */
    gint64 misfits[READINGS]; /* the first line that cannot be read so; 0 if all can */
    Style numbers;
    gint64 numbers_line; /* the first that raises the doubt */
    Style dates;
    gint64 dates_line;
    bool sorts_as_dates; /* every cell starts as 2027-01-31 does */
} Spelling;

/* `text` is the column's text, as SQL. These give it as the engine reads numbers and dates, or fail the trial. */
const char *spelling_as_number(Trial *trial, const Column *column, const char *text);
const char *spelling_as_date(Trial *trial, const Column *column, const char *text);

/* Whether the constant is an ISO date that the column's text could not be compared with. */
bool spelling_wants_dates(const Column *column, const json_t *constant);

/* The types, by their names in pg_type, that each reading stands for. Each list ends with NULL. */
extern const char *const spelling_types[READINGS][4];

/* The finding of a check that the column is of the type in `type_` or `type_list`. For a file it gives the line. */
const char *spelling_type_finding(Trial *trial, const Column *column, bool matches);

/* What stands for * in a select list: a file's rows have a column more than the file. */
const char *spelling_all_columns(Trial *trial);
