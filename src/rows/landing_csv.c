/* CSV and TSV. */
#include "base/error.h"
#include "rows/landing_formats.h"
#include "rows/landing_layout.h"
#include "rows/landing_survey.h"

#include <string.h>

#define LINE "line %" G_GINT64_FORMAT

typedef struct {
    const Landing *landing;
    bool is_tsv;
    Records *records; /* NULL until the layout is known */
    GArray *surveys;
    GArray *nulls; /* FileCell: the texts that stand for NULL */
    gint64 line;
    gint64 header_line;
    guint header_width; /* with the empty names at its end; 0 until it is read */
    gint64 first_row_line;
    guint row_width;
    gint64 empty_rows;
    gint64 unsettled_line; /* an empty line in a file of one column, which matters only if a row follows */
} Csv;

static bool add_column(Csv *csv, const char *name, GError **error)
{
    LandingTable *table = csv->landing->table;
    guint position = landing_table_width(table);
    /* As pandas names it, and so the suites that were written with it. */
    g_autofree char *own = *name ? g_strdup(name) : g_strdup_printf("Unnamed: %u", position);
    int twin = landing_table_find(table, own);
    if (twin >= 0)
        return fail(error, ERROR_INPUT,
                    "columns %d and %u have the same name: give all the names in the file option columns", twin + 1,
                    position + 1);
    Survey survey = survey_begin(csv->landing->file);
    g_array_append_val(csv->surveys, survey);
    return landing_table_add_column(table, own, error);
}

static bool is_padding(const char *character)
{
    gunichar code = g_utf8_get_char(character);
    return g_unichar_isspace(code) || g_unichar_type(code) == G_UNICODE_FORMAT;
}

static char *trimmed(FileCell cell)
{
    if (!cell.text)
        return g_strdup("");
    const char *start = cell.text;
    const char *end = start + cell.length;
    while (start < end && is_padding(start))
        start = g_utf8_next_char(start);
    while (end > start && is_padding(g_utf8_prev_char(end)))
        end = g_utf8_prev_char(end);
    return g_strndup(start, (size_t) (end - start));
}

static bool name_columns_as_told(Csv *csv, GError **error)
{
    const json_t *names = json_object_get(csv->landing->file->options, "columns");
    for (size_t i = 0; i < json_array_size(names); i++)
        if (!add_column(csv, doc_text(json_array_get(names, i)), error))
            return false;
    return true;
}

static bool read_header(Csv *csv, GError **error)
{
    const Records *header = csv->records;
    guint told = landing_table_width(csv->landing->table);
    csv->header_line = csv->line;
    csv->header_width = header->width;
    if (told)
        return (told >= header->used && told <= header->width) ||
               fail(error, ERROR_INPUT, "the file option columns has %u names, but the header on " LINE " has %u", told,
                    csv->line, header->used);
    for (guint i = 0; i < header->used; i++) {
        g_autofree char *name = trimmed(i < LANDING_MAX_COLUMNS ? header->cells[i] : (FileCell){ 0 });
        if (!add_column(csv, name, error))
            return false;
    }
    return true;
}

/* Separators may trail, but then in every row: else one too many within a row would shift its cells unnoticed. */
static bool test_width(Csv *csv, GError **error)
{
    const Records *row = csv->records;
    guint columns = landing_table_width(csv->landing->table);
    if (row->width < columns || row->used > csv->header_width)
        return fail(error, ERROR_INPUT,
                    LINE " has %u cell%s for %u column%s: the file is ragged or cut off, or needs the file option "
                         "separator or header_line",
                    csv->line, row->width, row->width == 1 ? "" : "s", columns, columns == 1 ? "" : "s");
    if (!csv->row_width) {
        csv->row_width = row->width;
        csv->first_row_line = csv->line;
    }
    if (row->width != csv->row_width)
        return fail(error, ERROR_INPUT, LINE " has %u cells, but " LINE " has %u: the file is ragged or cut off",
                    csv->line, row->width, csv->first_row_line, csv->row_width);
    while (landing_table_width(csv->landing->table) < row->used)
        if (!add_column(csv, "", error))
            return false;
    return true;
}

static bool stands_for_null(const Csv *csv, FileCell cell)
{
    for (guint i = 0; i < csv->nulls->len; i++) {
        FileCell null = g_array_index(csv->nulls, FileCell, i);
        if (null.length == cell.length && memcmp(null.text, cell.text, cell.length) == 0)
            return true;
    }
    return false;
}

static bool add_row(Csv *csv, GError **error)
{
    FileCell *cells = csv->records->cells;
    for (guint i = 0; i < csv->surveys->len; i++) {
        if (i >= csv->records->width || !cells[i].length || stands_for_null(csv, cells[i]))
            cells[i].text = NULL;
        else
            survey_cell(&g_array_index(csv->surveys, Survey, i), cells[i], false, csv->line);
    }
    return landing_table_add_row(csv->landing->table, csv->line, cells, error);
}

static bool read_empty_row(Csv *csv, GError **error)
{
    const DataFile *file = csv->landing->file;
    if (data_file_says(file, "empty_rows", "keep"))
        return add_row(csv, error);
    if (csv->header_width == 1 && !csv->unsettled_line && !data_file_says(file, "empty_rows", "skip"))
        csv->unsettled_line = csv->line;
    csv->empty_rows++;
    return true;
}

static bool read_record(Csv *csv, const char *start, const char *end, GError **error)
{
    const Records *record = csv->records;
    if (!record->is_ascii && !g_utf8_validate_len(start, (size_t) (end - start), NULL))
        return records_refuse_bytes(csv->landing->facts, csv->line, error);
    if (record->has_open_quote)
        return fail(error, ERROR_INPUT,
                    LINE " opens a quote that is never closed: the file is cut off, or needs the file option quote set "
                         "to none",
                    csv->line);
    if (record->has_stray_quote)
        return fail(error, ERROR_INPUT,
                    LINE " has text after a closing quote: a quote within a cell must be doubled, unless the file "
                         "option quote is none",
                    csv->line);
    if (!csv->header_width)
        return read_header(csv, error);
    if (record->is_blank || (!record->used && record->width > 1))
        return read_empty_row(csv, error);
    if (csv->unsettled_line)
        return fail(error, ERROR_INPUT,
                    LINE " is empty, which in a file of one column may be a missing value: set the file option "
                         "empty_rows to keep or skip, or header_line if it follows a title",
                    csv->unsettled_line);
    return test_width(csv, error) && add_row(csv, error);
}

/* Gives where the records start; `text` itself if that is not known yet. */
static const char *begin(Csv *csv, const char *text, const char *end, bool is_last, GError **error)
{
    const DataFile *file = csv->landing->file;
    Layout layout = { 0 };
    if (!is_last && end - text < LAYOUT_SAMPLE_BYTES)
        return text;
    if (!layout_find(file, csv->is_tsv, text, end, is_last, &layout, error))
        return NULL;
    if (!layout.start)
        return is_last ? fail_null(error, ERROR_INPUT, "it has no header and no rows") : text;
    csv->records = records_new(layout.dialect);
    csv->line = layout.line;
    if (!name_columns_as_told(csv, error))
        return NULL;
    if (data_file_says(file, "header_line", "0"))
        csv->header_width = landing_table_width(csv->landing->table);
    return layout.start;
}

static void finish(const Csv *csv)
{
    const char separator[] = { csv->records->dialect.separator, '\0' };
    const Survey *surveys = (const Survey *) csv->surveys->data;
    bool may_be_continental = *separator == ';';
    for (guint i = 0; i < csv->surveys->len; i++)
        may_be_continental |= survey_first_line(&surveys[i], MARK_COMMA) != 0;
    for (guint i = 0; i < csv->surveys->len; i++)
        *landing_table_spelling(csv->landing->table, i) = survey_end(&surveys[i], may_be_continental);
    json_object_update_new(csv->landing->facts,
                           json_pack("{sssssIsI}", "format", *separator == '\t' ? "tsv" : "csv", "separator", separator,
                                     "header_line", (json_int_t) csv->header_line, "empty_rows",
                                     (json_int_t) csv->empty_rows));
}

static gssize take(void *context, const char *text, size_t length, bool is_last, GError **error)
{
    Csv *csv = context;
    const char *end = text + length;
    const char *at = csv->records ? text : begin(csv, text, end, is_last, error);
    if (!at)
        return -1;
    for (const char *next; csv->records && (next = records_next(csv->records, at, end, is_last)); at = next) {
        if (!read_record(csv, at, next, error))
            return -1;
        csv->line += csv->records->lines;
    }
    if (end - at > LANDING_MAX_ROW_BYTES) {
        fail(error, ERROR_LIMIT, LINE " starts a row of over %d MB, or opens a quote that is never closed", csv->line,
             LANDING_MAX_ROW_BYTES >> 20);
        return -1;
    }
    if (is_last && csv->records)
        finish(csv);
    return at - text;
}

static void csv_free(void *context)
{
    Csv *csv = context;
    g_clear_pointer(&csv->records, records_free);
    g_array_unref(csv->surveys);
    g_array_unref(csv->nulls);
    g_free(csv);
}

Sink *landing_csv(const Landing *landing, bool is_tsv)
{
    Csv *csv = g_new(Csv, 1);
    *csv = (Csv){ .landing = landing,
                  .is_tsv = is_tsv,
                  .surveys = g_array_new(FALSE, FALSE, sizeof(Survey)),
                  .nulls = g_array_new(FALSE, FALSE, sizeof(FileCell)),
                  .line = 1 };
    const json_t *nulls = json_object_get(landing->file->options, "null");
    for (size_t i = 0; i < json_array_size(nulls); i++) {
        const char *text = doc_text(json_array_get(nulls, i));
        FileCell cell = { text, strlen(text) };
        g_array_append_val(csv->nulls, cell);
    }
    return sink_taking(take, csv, csv_free);
}
