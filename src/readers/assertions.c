#include "readers/assertions.h"

#include "base/each.h"
#include "base/error.h"
#include "base/words.h"
#include "pg/sql.h"
#include "readers/document_file.h"
#include "readers/parameters.h"

#include <string.h>

bool assertion_is_at(const char *path)
{
    const char *suffix = strrchr(path, '.');
    return suffix && g_ascii_strcasecmp(suffix, ".sql") == 0;
}

/* The comments that the file opens with; NULL if there are none. */
static char *opening_comments(const char *sql)
{
    GString *notes = g_string_new(NULL);
    while (*sql) {
        SqlToken token = sql_token(sql);
        if (token.type != SQL_SPACE && token.type != SQL_COMMENT)
            break;
        size_t marks = *sql == '/' ? strlen("/**/") : strlen("--");
        g_autofree char *words = token.type == SQL_COMMENT ? g_strndup(sql + 2, token.length - marks) : NULL;
        if (words && *g_strstrip(words))
            g_string_append_printf(notes, "%s%s", notes->len ? " " : "", words);
        sql += token.length;
    }
    return g_string_free(notes, notes->len == 0);
}

/* SQL that is copied from a web page has these, and the server takes them for letters. */
static bool has_hard_space(const char *sql)
{
    for (SqlToken token; *sql; sql += token.length) {
        token = sql_token(sql);
        if (token.type == SQL_WORD && g_strstr_len(sql, (gssize) token.length, "\u00A0"))
            return true;
    }
    return false;
}

static bool test_query(const char *query, GError **error)
{
    static const char *const openings[] = { "select", "with", "table", "values", "(", NULL };
    g_autofree char *without_jinja = sql_replace(query, "{{", "");
    g_autofree char *plain = sql_replace(without_jinja, "{%", "");
    if (!g_str_equal(plain, query))
        return fail(error, ERROR_INPUT,
                    "it holds Jinja, which is read only in a dbt project; write ${NAME} for a parameter");
    if (has_hard_space(query))
        return fail(error, ERROR_INPUT, "it has a no-break space outside quotes; type a plain one");
    g_autofree char *first = g_strndup(query, sql_token(query).length);
    if (words_index(first, openings) < 0)
        return fail(error, ERROR_INPUT, "an assertion is a query, such as SELECT, but this starts with %s", first);
    g_autoptr(json_t) text = doc_new_text(query);
    return parameters_test_form(text, error);
}

static json_t *read_assertion(const char *path, GPtrArray *problems)
{
    g_autofree char *text = text_file_read(path, problems);
    if (!text)
        return NULL;
    g_autoptr(GError) error = NULL;
    g_autofree char *query = sql_fragment(text, &error);
    if (!query || !test_query(query, &error)) {
        problems_refuse(problems, (Place){ .file = path }, "%s", error->message);
        return NULL;
    }
    g_autofree char *name = g_path_get_basename(path);
    g_autofree char *notes = opening_comments(text);
    json_t *check = json_pack("{sss{so}s{so}}", "type", "expect_query_to_return_no_rows", "kwargs", "query",
                              doc_new_text(query), "meta", "name", doc_new_text(name));
    doc_set_text(check, "description", notes);
    return check;
}

Suite *assertions_read(const GPtrArray *paths, Origin origin, const char *name, GPtrArray *problems)
{
    json_t *checks = json_array();
    g_autoptr(json_t) document = json_pack("{so}", "expectations", checks);
    EACH (const char, path, paths)
        json_array_append_new(checks, read_assertion(path, problems));
    origin.document = document;
    return json_array_size(checks) == paths->len ? suite_read(origin, name, problems) : NULL;
}
