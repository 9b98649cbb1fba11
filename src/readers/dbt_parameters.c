#include "readers/dbt_parameters.h"

#include "base/error.h"
#include "pg/sql.h"
#include "readers/placeholders.h"

#include <string.h>

static bool makes_a_name(const char *sql)
{
    g_autoptr(GString) outside_strings = g_string_new(NULL);
    for (SqlToken token = { 0 }; *sql; sql += token.length) {
        token = sql_token(sql);
        if (token.type == SQL_QUOTED_NAME && g_strstr_len(token.start, (gssize) token.length, "${"))
            return true;
        bool is_code = token.type == SQL_WORD || token.type == SQL_SYMBOL || token.type == SQL_QUOTED_NAME;
        g_string_append_len(outside_strings, is_code ? token.start : " ", is_code ? (gssize) token.length : 1);
    }
    return g_regex_match_simple("(\\b(from|join)\\s+|\\w|\\.\\s*)\\$\\{|\\}(\\w|\\s*\\.|\\$\\{)", outside_strings->str,
                                G_REGEX_CASELESS, G_REGEX_MATCH_DEFAULT);
}

/* One with a sign could turn a minus before it into a comment. */
static json_t *unsigned_number(const char *placeholder, const json_t *parameters)
{
    size_t length = placeholder_length(placeholder);
    g_autofree char *name = length ? g_strndup(placeholder + strlen("${"), length - strlen("${}")) : NULL;
    json_t *value = name ? json_object_get(parameters, name) : NULL;
    g_autofree char *digits = doc_number(value);
    return digits && g_ascii_isdigit(*digits) ? value : NULL;
}

static json_t *with_numbers(const char *text, const json_t *parameters)
{
    if (unsigned_number(text, parameters) && !text[placeholder_length(text)])
        return json_incref(unsigned_number(text, parameters));
    g_autoptr(GString) filled = g_string_new(NULL);
    while (*text) {
        g_autofree char *digits = doc_number(unsigned_number(text, parameters));
        g_string_append_len(filled, digits ? digits : text, digits ? -1 : 1);
        text += digits ? placeholder_length(text) : 1;
    }
    return doc_new_text(filled->str);
}

/* NULL if it makes a name. */
static json_t *settle(json_t *value, const json_t *parameters)
{
    const char *text = doc_text(value);
    if (placeholders_appear_in(text))
        return makes_a_name(text) ? NULL : with_numbers(text, parameters);
    if (!json_is_array(value))
        return json_incref(value);
    g_autoptr(json_t) list = json_array();
    for (size_t i = 0; i < json_array_size(value); i++)
        if (json_array_append_new(list, settle(json_array_get(value, i), parameters)) != 0)
            return NULL;
    return g_steal_pointer(&list);
}

static bool refuse_name(const char *argument, GError **error)
{
    return fail(error, ERROR_INPUT, "%s: a job's parameter can set a var that is a value, but not a name", argument);
}

bool dbt_parameters_settle(const json_t *parameters, json_t *kwargs, GError **error)
{
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (parameters ? kwargs : NULL, key, value)
        if (json_object_set_new(kwargs, key, settle(value, parameters)) != 0)
            return refuse_name(key, error);
    return true;
}

bool dbt_parameters_test_tables(const Check *check, GError **error)
{
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (check->kwargs, key, value)
        if (kind_argument_holds(check->kind, key) == HOLDS_TABLE && parameters_appear_in(value))
            return refuse_name(key, error);
    return true;
}
