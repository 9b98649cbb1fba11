/* Checks on the text of each value of one column. Those that PostgreSQL does slowly, or cannot do, are tested here. */
#include "base/each.h"
#include "checks/judges.h"
#include "checks/kind.h"
#include "checks/operand.h"
#include "checks/tally.h"
#include "pg/sql.h"
#include "values/date_format.h"
#include "values/date_text.h"
#include "values/json_text.h"
#include "values/pattern.h"

#include <string.h>

static bool is_negated(const Trial *trial)
{
    return trial->check->kind->variant == MUST_NOT;
}

static bool needs_all(const Trial *trial)
{
    return g_strcmp0(doc_text(trial_argument(trial, "match_on")), "all") == 0;
}

/* The kind has one of the two arguments. */
static GPtrArray *patterns_written(Trial *trial, const char *one, const char *several)
{
    GPtrArray *patterns = trial_list(trial);
    if (trial_argument(trial, one))
        g_ptr_array_add(patterns, (char *) doc_text(trial_argument(trial, one)));
    size_t index = 0;
    json_t *pattern = NULL;
    json_array_foreach (trial_argument(trial, several), index, pattern)
        g_ptr_array_add(patterns, (char *) doc_text(pattern));
    return patterns;
}

static bool is_of_type(const Column *column, const char *name)
{
    return strcmp(column->base_name, name) == 0;
}

/* As for PostgreSQL's own operators, char(n) keeps its padding. */
static const char *matched_text(Trial *trial, const Column *column)
{
    if (is_of_type(column, "bpchar"))
        return trial_text(trial, "textin(bpcharout(%s))", column->sql);
    return operand_text(trial, column);
}

/* And citext ignores case. */
static bool ignores_case(Trial *trial)
{
    return is_of_type(trial_column(trial, trial_argument(trial, "column")), "citext");
}

static GPtrArray *regexes_written(Trial *trial)
{
    GPtrArray *patterns = patterns_written(trial, "regex", "regex_list");
    for (guint i = 0; i < patterns->len && ignores_case(trial); i++)
        patterns->pdata[i] = (char *) trial_text(trial, "(?i)%s", (const char *) patterns->pdata[i]);
    return patterns;
}

static void tally_matches(Trial *trial, const GPtrArray *patterns, const char *operator, const char * suffix)
{
    Scope scope = scope_of_column(trial);
    const char *text = matched_text(trial, scope.columns->pdata[0]);
    GPtrArray *matches = trial_list(trial);
    EACH (const char, pattern, patterns)
        g_ptr_array_add(matches, (char *) trial_text(trial, "%s %s %s%s", text, operator,
                                                     trial_keep(trial, sql_literal(pattern)), suffix));
    tally_rows(trial, &scope,
               trial_text(trial, "%s(%s)", is_negated(trial) ? "NOT " : "",
                          trial_join_list(trial, matches, needs_all(trial) ? " AND " : " OR ")));
}

void judge_like(Trial *trial)
{
    const char *escape = doc_text(trial_argument(trial, "escape"));
    tally_matches(trial, patterns_written(trial, "like_pattern", "like_pattern_list"),
                  ignores_case(trial) ? "ILIKE" : "LIKE",
                  escape ? trial_text(trial, " ESCAPE %s", trial_keep(trial, sql_literal(escape))) : "");
}

/* `make` is called only for a test that no other check has asked for. */
static void tally_tested(Trial *trial, const char *(*text_of)(Trial *, const Column *), ValueTest (*make)(Trial *))
{
    Scope scope = scope_of_column(trial);
    const Column *column = scope.columns->pdata[0];
    g_autoptr(json_t) asked = json_copy(trial->check->arguments);
    json_object_del(asked, "mostly");
    const char *name =
        trial_text(trial, "%s %s", trial->check->kind->name, trial_keep(trial, doc_dump(asked, DOC_CANONICAL)));
    Metric *bad = trial_ask(
        trial,
        (Question){ .type = METRIC_TEST, .value = text_of(trial, column), .counted = column->sql, .test_name = name });
    if (!trial->verdict.error && !bad->test.judge)
        bad->test = make(trial);
    tally_decide_by(trial, &scope, bad);
}

typedef struct {
    GPtrArray *patterns;
    PatternSearch decisive; /* one pattern with this answer settles it */
    ValueVerdict if_settled;
} Search;

static void search_free(void *search)
{
    g_ptr_array_unref(((Search *) search)->patterns);
    g_free(search);
}

static ValueVerdict search_value(const void *state, const char *text, size_t length)
{
    const Search *search = state;
    EACH (const Pattern, pattern, search->patterns) {
        PatternSearch answer = pattern_search(pattern, text, length);
        if (answer == PATTERN_GAVE_UP)
            return VALUE_UNKNOWN;
        if (answer == search->decisive)
            return search->if_settled;
    }
    return search->if_settled == VALUE_GOOD ? VALUE_BAD : VALUE_GOOD;
}

static ValueTest make_search(Trial *trial)
{
    Search *search = g_new(Search, 1);
    search->patterns = g_ptr_array_new_with_free_func((GDestroyNotify) pattern_free);
    search->decisive = needs_all(trial) ? PATTERN_ABSENT : PATTERN_FOUND;
    search->if_settled = needs_all(trial) || is_negated(trial) ? VALUE_BAD : VALUE_GOOD;
    const GPtrArray *patterns = regexes_written(trial);
    EACH (const char, written, patterns) {
        Pattern *pattern = trial->verdict.error ? NULL : pattern_compile(written, &trial->verdict.error);
        if (pattern)
            g_ptr_array_add(search->patterns, pattern);
    }
    return (ValueTest){ search_value, search, search_free };
}

void judge_regex(Trial *trial)
{
    if (!trial->subject->values_stay_on_server) {
        tally_tested(trial, matched_text, make_search);
        return;
    }
    GPtrArray *patterns = regexes_written(trial);
    for (guint i = 0; i < patterns->len && !trial->verdict.error; i++)
        patterns->pdata[i] =
            (char *) trial_keep(trial, pattern_for_postgresql(patterns->pdata[i], &trial->verdict.error));
    if (!trial->verdict.error)
        tally_matches(trial, patterns, "~", "");
}

static ValueVerdict test_date_format(const void *format, const char *text, size_t length)
{
    return date_format_matches(format, text, length) ? VALUE_GOOD : VALUE_BAD;
}

static ValueTest make_date_format(Trial *trial)
{
    return (ValueTest){ test_date_format, date_format_compile(doc_text(trial_argument(trial, "strftime_format")), NULL),
                        (GDestroyNotify) date_format_free };
}

void judge_date_format(Trial *trial)
{
    tally_tested(trial, operand_text, make_date_format);
}

static ValueVerdict test_date_text(const void *today, const char *text, size_t length)
{
    return date_text_is_readable(text, length, *(const gint64 *) today) ? VALUE_GOOD : VALUE_BAD;
}

static ValueTest make_date_text(Trial *trial)
{
    return (ValueTest){ test_date_text, g_memdup2(&trial->subject->now, sizeof(gint64)), g_free };
}

void judge_date_text(Trial *trial)
{
    tally_tested(trial, operand_text, make_date_text);
}

static ValueVerdict test_json(const void *schema, const char *text, size_t length)
{
    static const ValueVerdict verdicts[] = {
        [JSON_TEXT_BAD] = VALUE_BAD, [JSON_TEXT_GOOD] = VALUE_GOOD, [JSON_TEXT_GAVE_UP] = VALUE_UNKNOWN
    };
    return verdicts[schema ? json_schema_test(schema, text, length) : json_text_parses(text, length)];
}

static ValueTest make_json(Trial *trial)
{
    const json_t *schema = trial_argument(trial, "json_schema");
    if (!schema)
        return (ValueTest){ .judge = test_json };
    return (ValueTest){ test_json, json_schema_compile(schema, NULL), (GDestroyNotify) json_schema_free };
}

void judge_json(Trial *trial)
{
    tally_tested(trial, operand_text, make_json);
}
