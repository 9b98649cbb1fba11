#include "checks/spelling.h"

#include "base/each.h"
#include "checks/type_names.h"
#include "pg/sql.h"

#define WHOLE_DATE "[0-9]{8}|[[:alnum:]][^[:alnum:]:]+[[:alnum:]]+[^[:alnum:]:]+[0-9]"

const char *const spelling_types[READINGS][4] = {
    [READS_INT2] = { "int2" },    [READS_INT4] = { "int4" },
    [READS_INT8] = { "int8" },    [READS_NUMBER] = { "numeric", "float8", "float4" },
    [READS_BOOLEAN] = { "bool" }, [READS_DATE] = { "date" },
    [READS_UUID] = { "uuid" },    [READS_TIMESTAMP] = { "timestamp", "timestamptz" },
};

static const char *literal(Trial *trial, const char *text)
{
    return trial_keep(trial, sql_literal(text));
}

const char *spelling_as_number(Trial *trial, const Column *column, const char *text)
{
    Style style = column->spelling ? column->spelling->numbers : STYLE_PLAIN;
    if (style == STYLE_IN_DOUBT)
        trial_fail(trial,
                   "%s has numbers whose comma or point may mark decimals or thousands, first on line %" G_GINT64_FORMAT
                   ": set the file option decimal to comma or point",
                   column->name, column->spelling->numbers_line);
    if (style != STYLE_POINT && style != STYLE_COMMA)
        return text;
    char point = style == STYLE_COMMA ? ',' : '.';
    char other = style == STYLE_COMMA ? '.' : ',';
    const char *groups = trial_text(trial, "%c '%s", other, trial->subject->is_utf8 ? "\u00A0\u202F\u2019" : "");
    const char *grouped = trial_text(trial, "^ *[+-]?[1-9][0-9]{0,2}([%s][0-9]{3})+([%c][0-9]*)? *$", groups, point);
    /* Anywhere but between thousands, the other mark makes the cell unreadable. */
    return trial_text(trial, "(CASE WHEN %s ~ %s THEN translate(%s, %s, '.') ELSE translate(%s, '%c%c', '.?') END)",
                      text, literal(trial, grouped), text, literal(trial, trial_text(trial, "%c%s", point, groups)),
                      text, point, other);
}

const char *spelling_as_date(Trial *trial, const Column *column, const char *text)
{
    Style style = column->spelling ? column->spelling->dates : STYLE_PLAIN;
    if (style == STYLE_IN_DOUBT)
        trial_fail(trial,
                   "%s has dates whose day may come first or second, first on line %" G_GINT64_FORMAT
                   ": set the file option date_order to dmy or mdy",
                   column->name, column->spelling->dates_line);
    /* Unless it is asked to, the reader of dates must not make one of "5" or "May". */
    if (column->spelling && !trial_flag(trial, "parse_strings_as_datetimes"))
        text = trial_text(trial, "(CASE WHEN %s ~ %s THEN %s END)", text, literal(trial, WHOLE_DATE), text);
    if (style != STYLE_DAY_FIRST && style != STYLE_MONTH_FIRST)
        return text;
    const char *american = trial_text(trial, "regexp_replace(%s, '^ *([0-9][0-9]?)[./-]([0-9][0-9]?)[./-]', %s)", text,
                                      literal(trial, style == STYLE_DAY_FIRST ? "\\2/\\1/" : "\\1/\\2/"));
    /* The reader of dates would take a month past 12 for the day. */
    return trial_text(trial, "regexp_replace(%s, '^(1[3-9]|[2-9][0-9])/[0-9][0-9]?/.*', '?')", american);
}

bool spelling_wants_dates(const Column *column, const json_t *constant)
{
    return column->spelling && column->spelling->is_surveyed && !column->spelling->sorts_as_dates &&
           doc_text(constant) &&
           g_regex_match_simple("^\\d{4}-\\d\\d-\\d\\d([T ]\\d\\d:[-+:.\\dZ]+)?$", doc_text(constant), 0, 0);
}

const char *spelling_type_finding(Trial *trial, const Column *column, bool matches)
{
    const json_t *one = trial_argument(trial, "type_");
    const json_t *several = trial_argument(trial, "type_list");
    gint64 line = one ? type_name_first_misfit(doc_text(one), column) : -1;
    for (size_t i = 0; line != 0 && i < json_array_size(several); i++) {
        gint64 own = type_name_first_misfit(doc_text(json_array_get(several, i)), column);
        line = own == 0 ? 0 : MAX(line, own);
    }
    if (line == 0)
        return "every cell could be read so";
    if (line < 0 || matches)
        return trial_text(trial, "it was %s", column->declared_type);
    if (line == column->spelling->numbers_line)
        spelling_as_number(trial, column, column->sql);
    return trial_text(trial, "the cell on line %" G_GINT64_FORMAT " could not be read so", line);
}

const char *spelling_all_columns(Trial *trial)
{
    const Shape *shape = trial->subject->shape;
    GPtrArray *names = trial_list(trial);
    EACH (const Column, column, shape->columns)
        g_ptr_array_add(names, column->sql);
    return shape->line ? trial_join_list(trial, names, ", ") : "*";
}
