/* What a column's cells look like, noted as they stream by: the types that they could have, and what is ambiguous. */
#pragma once

#include "checks/data_file.h"
#include "checks/spelling.h"

typedef struct {
    const char *text; /* NULL for SQL's NULL; else valid UTF-8, which need not end in a NUL */
    size_t length;
} FileCell;

typedef enum {
    MARK_SEPARATED,    /* a number with a comma or with thousands set apart: 1,5 or 1.234.567 */
    MARK_COMMA,        /* one that only a decimal comma explains */
    MARK_POINT,        /* one that only a decimal point explains: 0.125 */
    MARK_POINT_OR_NOT, /* 1.234 */
    MARK_ACCOUNTING,   /* (7.25) or 7.25- */
    MARK_WIDE_MINUS,
    MARK_SYMBOL, /* $7.25, 7,25 EUR or 7% */
    MARK_SERIAL, /* 46388, which a spreadsheet shows as 2027-01-01 */
    MARK_PADDED,
    MARK_BLANK,
    MARK_DAY_FIRST,
    MARK_MONTH_FIRST,
    MARK_EITHER_FIRST, /* 03/04/2027 */
    MARK_BOTH_FIRST,   /* 04/04/2027 */
    MARK_WORDY,        /* 3 mars 2027 */
    MARK_NOT_ISO,      /* anything that does not start as 2027-01-31 does */
    MARKS
} Mark;

typedef struct {
    Style numbers; /* as the file's options say; else plain */
    Style negatives;
    Style symbols;
    Style dates;
    bool minds_padding; /* the reader's to set */
    unsigned seen;      /* a bit for each CellReading that has been ruled out, and after them for each Mark */
    gint64 first_lines[READINGS + MARKS];
    gint64 cells; /* that are not NULL */
    gint64 number_cells;
    gint64 date_cells;
    gint64 symbol_cells;
    gint64 padded_cells;
    size_t shortest;
    size_t longest;
    double sum; /* roughly */
} Survey;

Survey survey_begin(const DataFile *file);
/* With `is_text`, the format says that the cell is no number or boolean, however it looks. */
void survey_cell(Survey *survey, FileCell cell, bool is_text, gint64 line);
gint64 survey_first_line(const Survey *survey, Mark mark);
/* `may_be_continental`: the file gives cause to think that 1.234 is over a thousand. */
Spelling survey_end(const Survey *survey, bool may_be_continental);

/* Whether spaces seem to fill out its text, rather than stand there by mistake. */
bool survey_is_filled_out(const Survey *survey);
/* Whether all the cells so far are numbers, or all are dates, and this one is not. */
bool survey_is_stranger(const Survey *survey, FileCell cell);
/* Whether the cell is a number, and about the sum of those so far. */
bool survey_is_sum(const Survey *survey, FileCell cell);

/* Without the spaces, tabs and no-break spaces around it. */
FileCell survey_trim(FileCell cell);
/* Whether it reads as a number or a date in any spelling. */
bool survey_is_figure(FileCell cell);
bool survey_is_uuid(FileCell cell);
