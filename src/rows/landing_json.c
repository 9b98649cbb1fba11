/* JSON Lines. A key is a column from the line where it first appears, and is NULL wherever it is missing. */
#include "base/error.h"
#include "rows/landing_formats.h"
#include "rows/landing_record.h"
#include "rows/landing_survey.h"

#include <string.h>

typedef enum { HAS_TEXT = 1, HAS_NUMBER = 2, HAS_BOOLEAN = 4, HAS_DOCUMENT = 8 } Content;

typedef struct {
    unsigned content;
    Survey survey;
} Key;

typedef struct {
    const Landing *landing;
    GArray *keys;
    GArray *cells;
    GPtrArray *texts; /* that the cells point into */
    gint64 lines;     /* read so far */
} Lines;

static void set_cell(Lines *lines, guint column, const json_t *value)
{
    Key *key = &g_array_index(lines->keys, Key, column);
    const char *text = doc_text(value);
    Content content = HAS_TEXT;
    if (!text) {
        content = doc_is_number(value) ? HAS_NUMBER : json_is_boolean(value) ? HAS_BOOLEAN : HAS_DOCUMENT;
        text = content == HAS_NUMBER ? doc_number(value) : doc_dump(value, DOC_COMPACT);
        g_ptr_array_add(lines->texts, (char *) text);
    }
    FileCell cell = { text, strlen(text) };
    g_array_index(lines->cells, FileCell, column) = cell;
    key->content |= content;
    /* JSON's own numbers have a point, whatever its strings have. */
    Style told = key->survey.numbers;
    key->survey.numbers = content == HAS_TEXT ? told : STYLE_PLAIN;
    survey_cell(&key->survey, cell, content == HAS_TEXT, lines->lines);
    key->survey.numbers = told;
}

static bool add_row(Lines *lines, json_t *object, GError **error)
{
    LandingTable *table = lines->landing->table;
    g_ptr_array_set_size(lines->texts, 0);
    g_array_set_size(g_array_set_size(lines->cells, 0), lines->keys->len);
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach (object, name, value) {
        int column = landing_table_find(table, name);
        if (column < 0) {
            column = (int) lines->keys->len;
            Key key = { .survey = survey_begin(lines->landing->file) };
            g_array_append_val(lines->keys, key);
            g_array_set_size(lines->cells, lines->keys->len);
            if (!landing_table_add_column(table, name, error))
                return false;
        }
        if (!json_is_null(value))
            set_cell(lines, (guint) column, value);
    }
    return landing_table_add_row(table, lines->lines, (const FileCell *) lines->cells->data, error);
}

static bool read_line(Lines *lines, const char *start, const char *end, GError **error)
{
    size_t length = (size_t) (end - start);
    if (!g_utf8_validate_len(start, length, NULL))
        return records_refuse_bytes(lines->landing->facts, lines->lines, error);
    if (strspn(start, " \t\x1A") >= length)
        return true;
    /* The parser's own message may quote the line. */
    g_autoptr(json_t) object = doc_parse(start, length, DOC_JSON, NULL, NULL);
    if (json_is_object(object))
        return add_row(lines, object, error);
    return fail(error, ERROR_INPUT, "line %" G_GINT64_FORMAT " %s: JSON Lines has one whole object on each line",
                lines->lines,
                object ? "is not an object" : "is cut off, is not valid JSON, repeats a key or holds \\u0000");
}

static void finish(const Lines *lines)
{
    LandingTable *table = lines->landing->table;
    for (guint i = 0; i < lines->keys->len; i++) {
        const Key *key = &g_array_index(lines->keys, Key, i);
        Spelling spelling = survey_end(&key->survey, false);
        /* Strings beside numbers cannot be given a spelling of their own. */
        if (key->content & HAS_NUMBER)
            spelling.numbers = STYLE_PLAIN;
        *landing_table_spelling(table, i) = spelling;
        if (key->content == HAS_NUMBER)
            landing_table_set_type(table, i, spelling.misfits[READS_INT8] ? "numeric" : "int8");
        if (key->content == HAS_BOOLEAN || key->content == HAS_DOCUMENT)
            landing_table_set_type(table, i, key->content == HAS_BOOLEAN ? "boolean" : "jsonb");
    }
    doc_set_text(lines->landing->facts, "format", "jsonl");
}

static gssize take(void *context, const char *text, size_t length, bool is_last, GError **error)
{
    Lines *lines = context;
    const char *at = text;
    const char *line_end = NULL;
    for (const char *next; (next = records_next_line(at, text + length, is_last, &line_end)); at = next) {
        lines->lines++;
        if (!read_line(lines, records_skip_mark(at), line_end, error))
            return -1;
    }
    if (text + length - at > LANDING_MAX_ROW_BYTES) {
        fail(error, ERROR_LIMIT, "line %" G_GINT64_FORMAT " is longer than %d MB", lines->lines + 1,
             LANDING_MAX_ROW_BYTES >> 20);
        return -1;
    }
    if (is_last)
        finish(lines);
    return at - text;
}

static void lines_free(void *context)
{
    Lines *lines = context;
    g_array_unref(lines->keys);
    g_array_unref(lines->cells);
    g_ptr_array_unref(lines->texts);
    g_free(lines);
}

Sink *landing_json(const Landing *landing)
{
    Lines *lines = g_new(Lines, 1);
    *lines = (Lines){ .landing = landing,
                      .keys = g_array_new(FALSE, FALSE, sizeof(Key)),
                      .cells = g_array_new(FALSE, TRUE, sizeof(FileCell)),
                      .texts = g_ptr_array_new_with_free_func(g_free) };
    return sink_taking(take, lines, lines_free);
}
