#include "rows/landing_survey.h"

#include <math.h>
#include <string.h>

#define READS(reading) (1U << (reading))
#define MARKED(mark) (1U << (READINGS + (mark)))

enum {
    ALL_READINGS = READS(READINGS) - 1,
    NUMBERS = READS(READS_INT2) | READS(READS_INT4) | READS(READS_INT8) | READS(READS_NUMBER),
    ANY_NUMBER = READS(READS_NUMBER) | MARKED(MARK_SEPARATED) | MARKED(MARK_ACCOUNTING),
    CODE_LENGTH = 3,
    LONGEST_AMOUNT = 48,
    MONTHS = 12,
    FIRST_SERIAL = 10000, /* 1927 */
    LAST_SERIAL = 73050,  /* 2099 */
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

static bool skip_text(Cursor *cursor, const char *text)
{
    size_t length = strlen(text);
    bool found = (size_t) (cursor->end - cursor->at) >= length && memcmp(cursor->at, text, length) == 0;
    cursor->at += found ? length : 0;
    return found;
}

static bool skip_group_mark(Cursor *cursor, char point)
{
    if (cursor->at == cursor->end || *cursor->at == point)
        return false;
    if (*cursor->at & 0x80)
        return skip_text(cursor, "\u00A0") || skip_text(cursor, "\u202F") || skip_text(cursor, "\u2019");
    return skip(cursor, ',') || skip(cursor, '.') || skip(cursor, ' ') || skip(cursor, '\'');
}

typedef struct {
    unsigned readings; /* none if it is no number */
    bool is_grouped;
    bool has_point;
    bool could_be_grouped; /* were its point a mark between thousands */
    double size;           /* without its exponent */
} Number;

/* From after the sign. */
static Number read_number(Cursor cursor, char point, bool is_negative)
{
    enum { MOST_DECIMALS = 6 };
    static const double units[MOST_DECIMALS + 1] = { 0, 1e-1, 1e-2, 1e-3, 1e-4, 1e-5, 1e-6 };
    const char *start = cursor.at;
    guint64 whole = 0;
    size_t digits = skip_digits(&cursor, &whole);
    bool may_group = digits >= 1 && digits <= 3 && *start != '0';
    Number number = { .readings = READS(READS_NUMBER) };
    for (; may_group && skip_group_mark(&cursor, point); number.is_grouped = true)
        if (skip_digits(&cursor, &whole) != 3)
            return (Number){ 0 };
    number.has_point = skip(&cursor, point);
    guint64 fraction = 0;
    size_t decimals = number.has_point ? skip_digits(&cursor, &fraction) : 0;
    bool has_exponent = !number.is_grouped && (skip(&cursor, 'e') || skip(&cursor, 'E'));
    if (has_exponent && !skip(&cursor, '-'))
        skip(&cursor, '+');
    if (digits + decimals == 0 || (has_exponent && read_part(&cursor, 1, 4) < 0) || cursor.at != cursor.end)
        return (Number){ 0 };
    number.size = (double) whole + (double) fraction * units[decimals <= MOST_DECIMALS ? decimals : 0];
    number.could_be_grouped = may_group && decimals == 3 && !has_exponent;
    if (number.has_point || has_exponent)
        return number;
    guint64 size = whole - (is_negative && whole);
    number.readings |= (size <= G_MAXINT16 ? READS(READS_INT2) : 0) | (size <= G_MAXINT32 ? READS(READS_INT4) : 0) |
                       (size <= G_MAXINT64 ? READS(READS_INT8) : 0);
    return number;
}

static unsigned look_at_digits(Cursor cursor, Style style, bool is_negative, double *size)
{
    Number number = read_number(cursor, style == STYLE_COMMA ? ',' : '.', is_negative);
    *size = number.size;
    if (style != STYLE_PLAIN)
        return number.readings;
    if (number.is_grouped)
        return MARKED(MARK_SEPARATED);
    if (number.has_point)
        return number.readings | MARKED(number.could_be_grouped ? MARK_POINT_OR_NOT : MARK_POINT);
    if (number.readings)
        return number.readings;
    number = read_number(cursor, ',', is_negative);
    *size = number.size;
    return number.readings ? MARKED(MARK_SEPARATED) | MARKED(MARK_COMMA) : 0;
}

static bool skip_wide_minus(Cursor *cursor)
{
    return skip_text(cursor, "\u2212") || skip_text(cursor, "\u2013");
}

static bool skip_gap(Cursor *cursor)
{
    return skip(cursor, ' ') || skip_text(cursor, "\u00A0") || skip_text(cursor, "\u202F");
}

static void skip_gaps(Cursor *cursor)
{
    while (skip_gap(cursor))
        continue;
}

static size_t skip_capitals(Cursor *cursor)
{
    const char *start = cursor->at;
    while (cursor->at < cursor->end && g_ascii_isupper(*cursor->at))
        cursor->at++;
    return (size_t) (cursor->at - start);
}

static bool skip_currency(Cursor *cursor)
{
    if (cursor->at == cursor->end || !(*cursor->at & 0x80))
        return skip(cursor, '$');
    bool found = g_utf8_strchr(WIDE_CURRENCIES, -1, g_utf8_get_char(cursor->at));
    cursor->at = found ? g_utf8_next_char(cursor->at) : cursor->at;
    return found;
}

/* $, R$ or "CHF ", with the spaces after it. */
static bool skip_leading_symbol(Cursor *cursor)
{
    Cursor after = *cursor;
    size_t capitals = skip_capitals(&after);
    if (capitals > CODE_LENGTH || !(capitals == CODE_LENGTH ? skip_gap(&after) : skip_currency(&after)))
        return false;
    skip_gaps(&after);
    *cursor = after;
    return true;
}

/* A percent sign, a currency's or " EUR", with the spaces before it, if only a parenthesis may follow. */
static bool skip_trailing_symbol(Cursor *cursor)
{
    Cursor after = *cursor;
    skip_gaps(&after);
    bool has_gap = after.at > cursor->at;
    bool found = skip(&after, '%') || skip_currency(&after) || (has_gap && skip_capitals(&after) == CODE_LENGTH);
    if (!found || after.at < after.end - (after.end[-1] == ')'))
        return false;
    *cursor = after;
    return true;
}

/* Copies the cell less its symbols. Gives the length, or 0 if it has none or can be no number. */
static size_t without_symbols(Cursor cursor, char bare[LONGEST_AMOUNT])
{
    if (cursor.end - cursor.at > LONGEST_AMOUNT)
        return 0;
    const char *start = cursor.at;
    if (!skip(&cursor, '-') && !skip(&cursor, '('))
        skip_wide_minus(&cursor);
    char *to = mempcpy(bare, start, (size_t) (cursor.at - start));
    bool found = skip_leading_symbol(&cursor);
    while (cursor.at < cursor.end && !g_ascii_isalpha(*cursor.at)) {
        bool may_end = to > bare && !g_ascii_isdigit(*cursor.at) && g_ascii_isdigit(to[-1]);
        if (may_end && skip_trailing_symbol(&cursor))
            found = true;
        else
            *to++ = *cursor.at++;
    }
    return found && cursor.at == cursor.end ? (size_t) (to - bare) : 0;
}

static unsigned look_at_number(const Survey *survey, Cursor cursor, double *value)
{
    unsigned sign = 0;
    bool ends_in_plus = cursor.end[-1] == '+';
    bool is_bracketed = *cursor.at == '(' && cursor.end[-1] == ')';
    if (survey->negatives != STYLE_TEXT && (is_bracketed || ends_in_plus || cursor.end[-1] == '-')) {
        cursor = (Cursor){ cursor.at + is_bracketed, cursor.end - 1 };
        sign = MARKED(MARK_ACCOUNTING);
    } else if (*cursor.at & 0x80 && skip_wide_minus(&cursor)) {
        sign = MARKED(MARK_WIDE_MINUS);
    }
    bool is_negative = sign ? !ends_in_plus : skip(&cursor, '-');
    if (!sign && !is_negative)
        skip(&cursor, '+');
    unsigned found = look_at_digits(cursor, survey->numbers, is_negative, value);
    if (!found)
        return 0;
    *value = is_negative ? -*value : *value;
    if (sign == MARKED(MARK_ACCOUNTING) && survey->negatives != STYLE_ACCOUNTING)
        found &= ~NUMBERS;
    return found | sign | (*value >= FIRST_SERIAL && *value <= LAST_SERIAL ? MARKED(MARK_SERIAL) : 0);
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

bool survey_is_uuid(FileCell cell)
{
    static const char form[] = "00000000-0000-0000-0000-000000000000";
    if (cell.length != sizeof form - 1)
        return false;
    for (size_t i = 0; i < cell.length; i++)
        if (form[i] == '-' ? cell.text[i] != '-' : !g_ascii_isxdigit(cell.text[i]))
            return false;
    return true;
}

static Cursor without_spaces(FileCell cell)
{
    Cursor cursor = { cell.text, cell.text + cell.length };
    while (skip(&cursor, ' '))
        continue;
    while (cursor.end > cursor.at && cursor.end[-1] == ' ')
        cursor.end--;
    return cursor;
}

static unsigned look_at_figure(const Survey *survey, FileCell cell, double *value)
{
    Cursor cursor = without_spaces(cell);
    if (cursor.at == cursor.end || g_ascii_isalpha(*cursor.at))
        return 0;
    /* No cell is both, so the likelier is tried first. */
    unsigned found = survey->date_cells ? look_at_date(cursor, survey->dates) : 0;
    found = found ? found : look_at_number(survey, cursor, value);
    return found || survey->date_cells ? found : look_at_date(cursor, survey->dates);
}

/* Until an option says so, a number with a symbol is only marked. */
static unsigned look_at_amount(const Survey *survey, FileCell cell, double *value)
{
    char bare[LONGEST_AMOUNT];
    size_t length = survey->symbols == STYLE_TEXT ? 0 : without_symbols(without_spaces(cell), bare);
    if (!length)
        return 0;
    unsigned found = look_at_number(survey, (Cursor){ bare, bare + length }, value) & ~MARKED(MARK_SERIAL);
    if (survey->symbols == STYLE_READ && memchr(cell.text, '%', cell.length))
        found &= ~(READS(READS_INT2) | READS(READS_INT4) | READS(READS_INT8));
    return found ? MARKED(MARK_SYMBOL) | (survey->symbols == STYLE_PLAIN ? 0 : found) : 0;
}

/* Most text starts with a word that is no currency's, and costs no more than this. */
static bool starts_as_word(FileCell cell)
{
    size_t letters = 0;
    while (letters < cell.length && letters <= CODE_LENGTH && g_ascii_isalpha(cell.text[letters]))
        letters++;
    return letters > CODE_LENGTH || (letters && (letters == cell.length || g_ascii_isdigit(cell.text[letters])));
}

static inline unsigned look_at_cell(const Survey *survey, FileCell cell, double *value)
{
    if (starts_as_word(cell))
        return 0;
    unsigned found = look_at_figure(survey, cell, value);
    return found ? found : look_at_amount(survey, cell, value);
}

static bool ends_in_word_and_year(FileCell cell)
{
    if (cell.length < strlen("1 mai 2027"))
        return false;
    Cursor year = { cell.text + cell.length - strlen(" 2027"), cell.text + cell.length };
    return !g_ascii_isdigit(year.at[-1]) && (skip_text(&year, " 19") || skip_text(&year, " 20")) &&
           read_part(&year, 2, 2) >= 0;
}

FileCell survey_trim(FileCell cell)
{
    Cursor cursor = { cell.text, cell.text + cell.length };
    while (skip(&cursor, ' ') || skip(&cursor, '\t') || skip_text(&cursor, "\u00A0"))
        continue;
    while (cursor.end > cursor.at) {
        bool is_wide = cursor.end - cursor.at > 1 && memcmp(cursor.end - 2, "\u00A0", 2) == 0;
        if (!is_wide && cursor.end[-1] != ' ' && cursor.end[-1] != '\t')
            break;
        cursor.end -= 1 + is_wide;
    }
    return (FileCell){ cursor.at, (size_t) (cursor.end - cursor.at) };
}

static unsigned look_at_padding(FileCell cell)
{
    if ((signed char) cell.text[0] > ' ' && (signed char) cell.text[cell.length - 1] > ' ')
        return 0;
    size_t left = survey_trim(cell).length;
    return (left < cell.length ? MARKED(MARK_PADDED) : 0) | (left ? 0 : MARKED(MARK_BLANK));
}

static Style style_of(const DataFile *file, const char *option)
{
    static const char *const words[] = { [STYLE_POINT] = "point",           [STYLE_COMMA] = "comma",
                                         [STYLE_MONTH_FIRST] = "mdy",       [STYLE_DAY_FIRST] = "dmy",
                                         [STYLE_ACCOUNTING] = "accounting", [STYLE_READ] = "read",
                                         [STYLE_DROPPED] = "drop",          [STYLE_TEXT] = "text" };
    for (Style style = STYLE_POINT; style <= STYLE_TEXT; style++)
        if (data_file_says(file, option, words[style]))
            return style;
    return STYLE_PLAIN;
}

Survey survey_begin(const DataFile *file)
{
    return (Survey){ .numbers = style_of(file, "decimal"),
                     .negatives = style_of(file, "negatives"),
                     .symbols = style_of(file, "symbols"),
                     .dates = style_of(file, "date_order"),
                     .shortest = G_MAXSIZE };
}

void survey_cell(Survey *survey, FileCell cell, bool is_text, gint64 line)
{
    double value = 0;
    unsigned found = look_at_cell(survey, cell, &value) | (survey->minds_padding ? look_at_padding(cell) : 0);
    survey->cells++;
    survey->number_cells += !is_text && found & ANY_NUMBER;
    survey->date_cells += (found & READS(READS_TIMESTAMP)) != 0;
    survey->symbol_cells += (found & MARKED(MARK_SYMBOL)) != 0;
    survey->padded_cells += (found & MARKED(MARK_PADDED)) != 0;
    survey->shortest = MIN(survey->shortest, cell.length);
    survey->longest = MAX(survey->longest, cell.length);
    survey->sum += value;
    if (!found && ends_in_word_and_year(cell))
        found |= MARKED(MARK_WORDY);
    if (!(survey->seen & READS(READS_BOOLEAN)) && is_boolean(cell))
        found |= READS(READS_BOOLEAN);
    if (!(survey->seen & READS(READS_UUID)) && survey_is_uuid(cell))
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

static Family family_of_most(const Survey *survey)
{
    if (survey->number_cells * 2 > survey->cells)
        return FAMILY_DECIMAL;
    return survey->date_cells * 2 > survey->cells ? FAMILY_TIMESTAMP : FAMILY_TEXT;
}

/* A few among plain numbers are bad cells, which are for the checks to find. */
static Style style_of_symbols(const Survey *survey)
{
    if (!survey->symbol_cells || survey->symbols == STYLE_TEXT)
        return STYLE_PLAIN;
    return survey->symbols == STYLE_PLAIN && survey->symbol_cells * 2 > survey->cells ? STYLE_IN_DOUBT
                                                                                      : survey->symbols;
}

Spelling survey_end(const Survey *survey, bool may_be_continental)
{
    const gint64 *marks = survey->first_lines + READINGS;
    Spelling spelling = { .is_surveyed = true,
                          .family = family_of_most(survey),
                          .numbers = survey->numbers,
                          .negatives = marks[MARK_ACCOUNTING] && survey->negatives == STYLE_PLAIN ? STYLE_IN_DOUBT
                                                                                                  : survey->negatives,
                          .negatives_line = marks[MARK_ACCOUNTING],
                          .has_wide_minus = marks[MARK_WIDE_MINUS],
                          .symbols = style_of_symbols(survey),
                          .symbols_line = marks[MARK_SYMBOL],
                          .wordy_line = marks[MARK_WORDY],
                          .serial_line = marks[MARK_SERIAL],
                          .padded_line = marks[MARK_PADDED],
                          .blank_line = marks[MARK_BLANK] };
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

bool survey_is_filled_out(const Survey *survey)
{
    return family_of_most(survey) == FAMILY_TEXT && survey->symbol_cells * 2 <= survey->cells &&
           survey->padded_cells > 1 &&
           (survey->shortest == survey->longest || survey->padded_cells * 2 > survey->cells);
}

bool survey_is_stranger(const Survey *survey, FileCell cell)
{
    unsigned found = look_at_cell(survey, cell, &(double){ 0 });
    return survey->cells && ((survey->number_cells == survey->cells && !(found & ANY_NUMBER)) ||
                             (survey->date_cells == survey->cells && !(found & READS(READS_TIMESTAMP))));
}

bool survey_is_sum(const Survey *survey, FileCell cell)
{
    /* A spreadsheet adds its figures before it rounds them. */
    const double leeway = 1e-3;
    double value = 0;
    return look_at_cell(survey, cell, &value) & (ANY_NUMBER | MARKED(MARK_SYMBOL)) &&
           fabs(value - survey->sum) < fabs(value) * leeway;
}

bool survey_is_figure(FileCell cell)
{
    return look_at_figure(&(Survey){ .negatives = STYLE_TEXT }, cell, &(double){ 0 }) != 0;
}
