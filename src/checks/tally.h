/* The verdict of every check that looks at rows one by one: counts in, `mostly` and GX's fields out. */
#pragma once

#include "checks/cell.h"

/* The rows that a check looks at. */
typedef struct {
    GPtrArray *columns; /* the Columns that samples show */
    SampleForm form;
    const char *filter; /* the rows not skipped; NULL if none is */
    gint64 rows;
    gint64 considered;
} Scope;

/* The check's `column`, skipping NULLs. */
Scope scope_of_column(Trial *trial);
/* column_A and column_B, or column_list, skipping what ignore_row_if says. */
Scope scope_of_columns(Trial *trial);
/* Skipping nothing. The column may be NULL. */
Scope scope_of_all_rows(Trial *trial, const Column *column);

/* Counts the rows in scope for which `holds` is not true, with samples. */
const Metric *tally_ask(Trial *trial, const Scope *scope, const char *holds);

/* Reports the primary keys of the sampled rows, where the metric has them. */
void tally_name_rows(Trial *trial, const Metric *unexpected);

/* Takes `samples`, a list that is already under the policy. */
void tally_decide(Trial *trial, const Scope *scope, gint64 unexpected, json_t *samples);
/* With the metric's count and samples. */
void tally_decide_by(Trial *trial, const Scope *scope, const Metric *unexpected);
/* Asks and decides: all that most kinds need. */
void tally_rows(Trial *trial, const Scope *scope, const char *holds);

/* Whether so many good rows of so many meet the check's `mostly`. */
bool tally_meets_mostly(const Trial *trial, gint64 good, gint64 considered);
/* Null if the whole is 0. */
json_t *tally_percent(gint64 part, gint64 whole);
