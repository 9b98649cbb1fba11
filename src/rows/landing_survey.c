#include "rows/landing_survey.h"

#include <string.h>

#define READS(reading) (1U << (reading))
#define MARKED(mark) (1U << (READINGS + (mark)))

enum {
    ALL_READINGS = READS(READINGS) - 1,
    NUMBERS = READS(READS_INT2) | READS(READS_INT4) | READS(READS_INT8) | READS(READS_NUMBER),
    MONTHS = 12,
};

typedef struct {
    const char *at;
    const char *end;
} Cursor;

static bool skip(Cursor *cursor, char character)
{
    bool found = cursor->at < cursor->end && *cursor->at == character;
    cursor->at += found;
    return found;
}

/* Gives how many there were. The value stops growing before it would wrap. */
static size_t skip_digits(Cursor *cursor, guint64 *value)
{
    const char *start = cursor->at;
    const char *at = start;
    guint64 sum = *value;
    for (; at < cursor->end && *at >= '0' && *at <= '9'; at++)
        sum = sum < G_MAXUINT64 / 10 ? sum * 10 + (guint64) (*at - '0') : G_MAXUINT64;
    *value = sum;
    cursor->at = at;
    return (size_t) (at - start);
}

/* A number of so many digits; else -1. */
static int read_part(Cursor *cursor, size_t least, size_t most)
{
    guint64 value = 0;
    size_t count = skip_digits(cursor, &value);
    return count >= least && count <= most ? (int) value : -1;
}

static bool skip_group_mark(Cursor *cursor, char point)
{
    static const char *const wide_marks[] = { "\u00A0", "\u202F", "\u2019" };
    if (cursor->at == cursor->end || *cursor->at == point)
        return false;
    if (skip(cursor, ',') || skip(cursor, '.') || skip(cursor, ' ') || skip(cursor, '\''))
        return true;
    for (size_t i = 0; *cursor->at & 0x80 && i < G_N_ELEMENTS(wide_marks); i++) {
        size_t length = strlen(wide_marks[i]);
        if ((size_t) (cursor->end - cursor->at) >= length && memcmp(cursor->at, wide_marks[i], length) == 0) {
            cursor->at += length;
            return true;
        }
    }
    return false;
}

typedef struct {
    unsigned readings; /* none if it is no number */
    bool is_grouped;
    bool has_point;
    bool could_be_grouped; /* were its point a mark between thousands */
} Number;

static Number read_number(Cursor cursor, char point)
{
    bool is_negative = skip(&cursor, '-');
    if (!is_negative)
        skip(&cursor, '+');
    const char *start = cursor.at;
    guint64 whole = 0;
    size_t digits = skip_digits(&cursor, &whole);
    bool may_group = digits >= 1 && digits <= 3 && *start != '0';
    Number number = { .readings = READS(READS_NUMBER) };
    for (; may_group && skip_group_mark(&cursor, point); number.is_grouped = true)
        if (skip_digits(&cursor, &whole) != 3)
            return (Number){ 0 };
    number.has_point = skip(&cursor, point);
    size_t decimals = number.has_point ? skip_digits(&cursor, &(guint64){ 0 }) : 0;
    bool has_exponent = !number.is_grouped && (skip(&cursor, 'e') || skip(&cursor, 'E'));
    if (has_exponent && !skip(&cursor, '-'))
        skip(&cursor, '+');
    if (digits + decimals == 0 || (has_exponent && read_part(&cursor, 1, 4) < 0) || cursor.at != cursor.end)
        return (Number){ 0 };
    number.could_be_grouped = may_group && decimals == 3 && !has_exponent;
    if (number.has_point || has_exponent)
        return number;
    guint64 size = whole - (is_negative && whole);
    number.readings |= (size <= G_MAXINT16 ? READS(READS_INT2) : 0) | (size <= G_MAXINT32 ? READS(READS_INT4) : 0) |
                       (size <= G_MAXINT64 ? READS(READS_INT8) : 0);
    return number;
}

static unsigned look_at_number(Cursor cursor, Style style)
{
    Number number = read_number(cursor, style == STYLE_COMMA ? ',' : '.');
    if (style != STYLE_PLAIN)
        return number.readings;
    if (number.is_grouped)
        return MARKED(MARK_SEPARATED);
    if (number.has_point)
        return number.readings | MARKED(number.could_be_grouped ? MARK_POINT_OR_NOT : MARK_POINT);
    if (number.readings)
        return number.readings;
    return read_number(cursor, ',').readings ? MARKED(MARK_SEPARATED) | MARKED(MARK_COMMA) : 0;
}

static bool is_time(Cursor cursor)
{
    enum { HOURS = 24, MINUTES = 60, MOST_DECIMALS = 9 };
    int hour = read_part(&cursor, 1, 2);
    int minute = skip(&cursor, ':') ? read_part(&cursor, 2, 2) : -1;
    int second = skip(&cursor, ':') ? read_part(&cursor, 2, 2) : 0;
    if (hour < 0 || hour >= HOURS || minute < 0 || minute >= MINUTES || second < 0 || second >= MINUTES ||
        (skip(&cursor, '.') && read_part(&cursor, 1, MOST_DECIMALS) < 0))
        return false;
    skip(&cursor, ' ');
    if (skip(&cursor, '+') || skip(&cursor, '-'))
        return read_part(&cursor, 2, 4) >= 0 && (!skip(&cursor, ':') || read_part(&cursor, 2, 2) >= 0) &&
               cursor.at == cursor.end;
    size_t left = (size_t) (cursor.end - cursor.at);
    return !left || (left == 1 && *cursor.at == 'Z') || (left == 3 && memcmp(cursor.at, "UTC", 3) == 0) ||
           (left == 2 && (memcmp(cursor.at, "AM", 2) == 0 || memcmp(cursor.at, "PM", 2) == 0));
}

static bool is_day(int year, int month, int day)
{
    return g_date_valid_dmy((GDateDay) day, (GDateMonth) month, (GDateYear) year);
}

static unsigned look_at_date(Cursor cursor, Style style)
{
    enum { CENTURY = 2000 };
    const char *start = cursor.at;
    int first = read_part(&cursor, 1, 4);
    bool is_year_first = cursor.at - start > 2;
    if (first < 0 || cursor.at - start == 3 || !(skip(&cursor, '-') || skip(&cursor, '/') || skip(&cursor, '.')))
        return 0;
    char mark = cursor.at[-1];
    int second = read_part(&cursor, 1, 2);
    int third =
        second >= 0 && skip(&cursor, mark) ? read_part(&cursor, is_year_first ? 1 : 2, is_year_first ? 2 : 4) : -1;
    if (third < 0)
        return 0;
    unsigned readings = READS(READS_TIMESTAMP) | READS(READS_DATE);
    if (cursor.at != cursor.end)
        readings = (skip(&cursor, ' ') || skip(&cursor, 'T')) && is_time(cursor) ? READS(READS_TIMESTAMP) : 0;
    if (is_year_first)
        return is_day(first, second, third) ? readings : 0;
    int year = third < 100 ? CENTURY + third : third;
    bool exists = (style != STYLE_MONTH_FIRST && is_day(year, second, first)) ||
                  (style != STYLE_DAY_FIRST && is_day(year, first, second));
    Mark order = first == second ? MARK_BOTH_FIRST : MARK_EITHER_FIRST;
    if ((first > MONTHS) != (second > MONTHS))
        order = first > MONTHS ? MARK_DAY_FIRST : MARK_MONTH_FIRST;
    return (exists ? readings : 0) | MARKED(MIN(first, second) > MONTHS ? MARK_BOTH_FIRST : order);
}

static bool is_boolean(FileCell cell)
{
    static const char *const words[] = { "0", "1", "true", "false", "t", "f", "yes", "no", "y", "n" };
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        if (strlen(words[i]) == cell.length && g_ascii_strncasecmp(cell.text, words[i], cell.length) == 0)
            return true;
    return false;
}

static bool starts_as_iso_date(FileCell cell)
{
    static const char form[] = "0000-00-00";
    for (size_t i = 0; i < sizeof form - 1; i++)
        if (i == cell.length || (form[i] == '-' ? cell.text[i] != '-' : !g_ascii_isdigit(cell.text[i])))
            return false;
    return true;
}

static bool is_uuid(FileCell cell)
{
    static const char form[] = "00000000-0000-0000-0000-000000000000";
    if (cell.length != sizeof form - 1)
        return false;
    for (size_t i = 0; i < cell.length; i++)
        if (form[i] == '-' ? cell.text[i] != '-' : !g_ascii_isxdigit(cell.text[i]))
            return false;
    return true;
}

static unsigned look_at_figure(const Survey *survey, FileCell cell)
{
    Cursor cursor = { cell.text, cell.text + cell.length };
    while (skip(&cursor, ' '))
        continue;
    while (cursor.end > cursor.at && cursor.end[-1] == ' ')
        cursor.end--;
    /* Signs, marks and digits lie together in ASCII. */
    if (cursor.at == cursor.end || *cursor.at < '+' || *cursor.at > '9')
        return 0;
    unsigned as_date = look_at_date(cursor, survey->dates);
    return as_date ? as_date : look_at_number(cursor, survey->numbers);
}

Survey survey_begin(const DataFile *file)
{
    Survey survey = { 0 };
    if (json_object_get(file->options, "decimal"))
        survey.numbers = data_file_says(file, "decimal", "comma") ? STYLE_COMMA : STYLE_POINT;
    if (json_object_get(file->options, "date_order"))
        survey.dates = data_file_says(file, "date_order", "dmy") ? STYLE_DAY_FIRST : STYLE_MONTH_FIRST;
    return survey;
}

void survey_cell(Survey *survey, FileCell cell, bool is_text, gint64 line)
{
    unsigned found = look_at_figure(survey, cell);
    if (!(survey->seen & READS(READS_BOOLEAN)) && is_boolean(cell))
        found |= READS(READS_BOOLEAN);
    if (!(survey->seen & READS(READS_UUID)) && is_uuid(cell))
        found |= READS(READS_UUID);
    if (!(survey->seen & MARKED(MARK_NOT_ISO)) && !starts_as_iso_date(cell))
        found |= MARKED(MARK_NOT_ISO);
    if (is_text)
        found &= ~(NUMBERS | READS(READS_BOOLEAN));
    unsigned news = (found ^ ALL_READINGS) & ~survey->seen;
    survey->seen |= news;
    for (int bit = 0; news; bit++, news >>= 1)
        if (news & 1)
            survey->first_lines[bit] = line;
}

gint64 survey_first_line(const Survey *survey, Mark mark)
{
    return survey->first_lines[READINGS + mark];
}

Spelling survey_end(const Survey *survey, bool may_be_continental)
{
    const gint64 *marks = survey->first_lines + READINGS;
    Spelling spelling = { .is_surveyed = true, .numbers = survey->numbers };
    memcpy(spelling.misfits, survey->first_lines, sizeof spelling.misfits);
    spelling.numbers_line = marks[MARK_SEPARATED];
    if (!spelling.numbers_line && may_be_continental && !marks[MARK_POINT])
        spelling.numbers_line = marks[MARK_POINT_OR_NOT];
    if (spelling.numbers_line)
        spelling.numbers = STYLE_IN_DOUBT;

    spelling.sorts_as_dates = !marks[MARK_NOT_ISO];
    bool has_local_dates =
        marks[MARK_DAY_FIRST] || marks[MARK_MONTH_FIRST] || marks[MARK_EITHER_FIRST] || marks[MARK_BOTH_FIRST];
    /* One date that shows its order does not speak for the others: it may be the mistake that a check is to find. */
    spelling.dates_line = marks[MARK_EITHER_FIRST];
    if (!spelling.dates_line && marks[MARK_DAY_FIRST] && marks[MARK_MONTH_FIRST])
        spelling.dates_line = MAX(marks[MARK_DAY_FIRST], marks[MARK_MONTH_FIRST]);
    if (has_local_dates)
        spelling.dates = survey->dates == STYLE_PLAIN && spelling.dates_line ? STYLE_IN_DOUBT : survey->dates;
    return spelling;
}

bool survey_is_figure(FileCell cell)
{
    return look_at_figure(&(Survey){ 0 }, cell) != 0;
}
