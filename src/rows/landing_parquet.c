/* Parquet, through DuckDB's program. A Parquet file is read from its end, so its bytes go first to a file that has no
 * name, and thus cannot outlast us. DuckDB is asked for its columns, and then for its rows as CSV. */
#include "base/error.h"
#include "rows/landing_formats.h"
#include "rows/landing_record.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define CONFINED                                                                                                       \
    "SET autoinstall_known_extensions = false; SET autoload_known_extensions = false; SET temp_directory = ''; "       \
    "SET threads = 1; SET memory_limit = '1GB'; "
#define THE_FILE "read_parquet('/dev/stdin')"

typedef struct Parquet Parquet;
struct Parquet {
    Sink sink;
    const Landing *landing;
    char *program;
    int spool;
    Records *records;
    bool (*read_record)(Parquet *parquet, GError **error);
    GString *selection;
    bool is_text[LANDING_MAX_COLUMNS]; /* only those are surveyed */
    gint64 rows;
};

/* By how DuckDB's name starts. Any other type stays text. */
static const struct {
    const char *theirs;
    const char *ours;
} types[] = {
    { "BOOLEAN", "boolean" },     { "TINYINT", "int2" },     { "UTINYINT", "int2" },
    { "SMALLINT", "int2" },       { "USMALLINT", "int4" },   { "INTEGER", "int4" },
    { "UINTEGER", "int8" },       { "BIGINT", "int8" },      { "UBIGINT", "numeric" },
    { "HUGEINT", "numeric" },     { "UHUGEINT", "numeric" }, { "FLOAT", "float4" },
    { "DOUBLE", "float8" },       { "DATE", "date" },        { "TIMESTAMP WITH", "timestamptz" },
    { "TIMESTAMP", "timestamp" }, { "TIME WITH", "timetz" }, { "TIME", "time" },
    { "INTERVAL", "interval" },   { "UUID", "uuid" },        { "BLOB", "bytea" },
    { "JSON", "jsonb" },          { "STRUCT", "jsonb" },     { "MAP", "jsonb" },
};

static const char *our_type(const char *theirs)
{
    if (g_str_has_suffix(theirs, "]"))
        return "jsonb";
    if (g_regex_match_simple("^DECIMAL\\(\\d+,\\d+\\)\\z", theirs, 0, 0))
        return theirs;
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++)
        if (g_str_has_prefix(theirs, types[i].theirs))
            return types[i].ours;
    return NULL;
}

static bool refuse_answer(const Parquet *parquet, GError **error)
{
    return fail(error, ERROR_UNAVAILABLE, "%s did not answer as DuckDB does", parquet->program);
}

static bool read_column(Parquet *parquet, GError **error)
{
    LandingTable *table = parquet->landing->table;
    const FileCell *cells = parquet->records->cells;
    if (parquet->records->used != 2)
        return refuse_answer(parquet, error);
    g_autofree char *name = g_strndup(cells[0].text ? cells[0].text : "", cells[0].length);
    g_autofree char *theirs = g_strndup(cells[1].text, cells[1].length);
    const char *type = our_type(theirs);
    guint position = landing_table_width(table);
    if (!landing_table_add_column(table, name, error))
        return false;
    if (type)
        landing_table_set_type(table, position, type);
    parquet->is_text[position] = !type;
    const char *form = g_strcmp0(type, "jsonb") == 0 ? "to_json" : g_strcmp0(type, "bytea") == 0 ? "'\\x' || hex" : "";
    g_string_append_printf(parquet->selection, "%s%s(#%u)", position ? ", " : "SELECT ", form, position + 1);
    return true;
}

static bool read_row(Parquet *parquet, GError **error)
{
    LandingTable *table = parquet->landing->table;
    const FileCell *cells = parquet->records->cells;
    if (parquet->records->width != landing_table_width(table))
        return refuse_answer(parquet, error);
    parquet->rows++;
    for (guint i = 0; i < parquet->records->width; i++)
        if (parquet->is_text[i] && cells[i].text)
            survey_cell(&landing_table_surveys(table)[i], cells[i], true, parquet->rows);
    return landing_table_add_row(table, parquet->rows, cells, error);
}

static gssize take_answer(void *context, const char *text, size_t length, bool is_last, GError **error)
{
    Parquet *parquet = context;
    const char *at = text;
    for (const char *next; (next = records_next(parquet->records, at, text + length, is_last)); at = next) {
        bool is_text = parquet->records->is_ascii || g_utf8_validate_len(at, (size_t) (next - at), NULL);
        if (!is_text)
            fail(error, ERROR_INPUT, "row %" G_GINT64_FORMAT " has a NUL in its text", parquet->rows + 1);
        if (!is_text || !parquet->read_record(parquet, error))
            return -1;
    }
    if (text + length - at <= LANDING_MAX_ROW_BYTES)
        return at - text;
    fail(error, ERROR_LIMIT, "row %" G_GINT64_FORMAT " is longer than %d MB", parquet->rows + 1,
         LANDING_MAX_ROW_BYTES >> 20);
    return -1;
}

/* Of the complaint, only the words before any cell could be quoted. */
static bool refuse(int complaints, GError **error)
{
    char complaint[200] = { 0 };
    ssize_t length = pread(complaints, complaint, sizeof complaint - 1, 0);
    size_t safe = length > 0 ? strspn(complaint, G_CSET_A_2_Z G_CSET_a_2_z " ") : 0;
    if (complaint[safe] == ':')
        safe += 1 + strspn(complaint + safe + 1, G_CSET_A_2_Z G_CSET_a_2_z " ");
    complaint[safe] = '\0';
    return fail(error, ERROR_INPUT, "it is cut off, damaged or not Parquet: DuckDB says \"%s\"", g_strstrip(complaint));
}

/* The child gets none of our environment, which holds secrets. If we die, it ends at its next write. */
static bool ask(Parquet *parquet, const char *query, int complaints, GError **error)
{
    g_autofree char *sql = g_strdup_printf(
        CONFINED "COPY (%s) TO '/dev/stdout' (FORMAT csv, HEADER false, FORCE_QUOTE *, USE_TMP_FILE false)", query);
    const char *const arguments[] = { parquet->program, "-init", "/dev/null", "-batch", "-bail", "-c", sql, NULL };
    const char *const environment[] = { "PATH=/usr/local/bin:/usr/bin:/bin", "TZ=UTC", NULL };
    GPid child = 0;
    int output = -1;
    g_autoptr(GError) cause = NULL;
    if (!g_spawn_async_with_pipes_and_fds(NULL, arguments, environment,
                                          G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_CLOEXEC_PIPES, NULL, NULL, parquet->spool,
                                          -1, complaints, NULL, NULL, 0, &child, NULL, &output, NULL, &cause))
        return fail(error, ERROR_UNAVAILABLE, "%s", cause->message);
    g_autoptr(Sink) answer =
        sink_limiting(parquet->landing->file->settings->files.max_size, sink_taking(take_answer, parquet, NULL));
    bool is_read = sink_drain(answer, output, parquet->landing->stop, error);
    close(output);
    if (!is_read)
        kill(child, SIGKILL);
    int status = -1;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    return is_read && (status == 0 ? answer->write(answer, "", 0, true, error) : refuse(complaints, error));
}

static bool read_spool(Parquet *parquet, int complaints, GError **error)
{
    parquet->read_record = read_column;
    if (!ask(parquet, "SELECT column_name, column_type FROM (DESCRIBE FROM " THE_FILE ")", complaints, error))
        return false;
    parquet->read_record = read_row;
    if (!ask(parquet, g_string_append(parquet->selection, " FROM " THE_FILE)->str, complaints, error))
        return false;
    LandingTable *table = parquet->landing->table;
    for (guint i = 0; i < landing_table_width(table); i++)
        if (parquet->is_text[i])
            landing_table_columns(table)[i].spelling = survey_end(&landing_table_surveys(table)[i], false);
    doc_set_text(parquet->landing->facts, "format", "parquet");
    return true;
}

static bool fail_spool(GError **error)
{
    return fail(error, ERROR_UNAVAILABLE, "cannot hold a copy in %s: %s", g_get_tmp_dir(), g_strerror(errno));
}

static bool parquet_write(Sink *sink, const char *bytes, size_t length, bool is_last, GError **error)
{
    Parquet *parquet = (Parquet *) sink;
    for (size_t done = 0; done < length;) {
        ssize_t written = write(parquet->spool, bytes + done, length - done);
        if (written < 0 && errno != EINTR)
            return fail_spool(error);
        done += (size_t) MAX(written, 0);
    }
    if (!is_last)
        return true;
    int complaints = memfd_create("duckdb", MFD_CLOEXEC);
    if (complaints < 0)
        return fail(error, ERROR_UNAVAILABLE, "cannot start DuckDB: %s", g_strerror(errno));
    bool is_read = read_spool(parquet, complaints, error);
    close(complaints);
    return is_read;
}

static void parquet_clear(Sink *sink)
{
    Parquet *parquet = (Parquet *) sink;
    close(parquet->spool);
    g_free(parquet->program);
    records_free(parquet->records);
    g_string_free(parquet->selection, TRUE);
}

static int open_spool(void)
{
    g_autofree char *path = g_build_filename(g_get_tmp_dir(), "assay-XXXXXX", NULL);
    int spool = mkostemp(path, O_CLOEXEC);
    if (spool >= 0)
        unlink(path);
    return spool;
}

Sink *landing_parquet(const Landing *landing, GError **error)
{
    g_autofree char *program = g_find_program_in_path(landing->file->settings->files.duckdb);
    if (!program)
        return fail_null(error, ERROR_UNAVAILABLE,
                         "Parquet needs DuckDB's program, and %s was not found: run `pip install duckdb-cli` or see "
                         "https://duckdb.org/install, then put it on PATH or set ASSAY_DUCKDB",
                         landing->file->settings->files.duckdb);
    int spool = open_spool();
    if (spool < 0) {
        fail_spool(error);
        return NULL;
    }
    Parquet *parquet = g_new(Parquet, 1);
    *parquet = (Parquet){ .sink = { .write = parquet_write, .clear = parquet_clear },
                          .landing = landing,
                          .program = g_steal_pointer(&program),
                          .spool = spool,
                          .records = records_new((Dialect){ .separator = ',', .quote = '"' }),
                          .selection = g_string_new(NULL) };
    return &parquet->sink;
}
