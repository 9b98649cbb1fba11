#include "cli/serve_check.h"

#include "base/each.h"
#include "engine/engine.h"
#include "http/server.h"
#include "readers/alert_rules.h"
#include "readers/job_request.h"
#include "remote/bucket.h"
#include "rows/target.h"
#include "store/schema.h"

#include <stdio.h>

typedef enum { FINDING_OK, FINDING_NOTE, FINDING_MEND } Finding;

/* False if the finding is something to mend. */
G_GNUC_PRINTF(2, 3)
static bool say(Finding finding, const char *format, ...)
{
    static const char *const labels[] = { [FINDING_OK] = "ok", [FINDING_NOTE] = "note", [FINDING_MEND] = "MEND" };
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    printf("%-4s  %s\n", labels[finding], text);
    fflush(stdout);
    return finding != FINDING_MEND;
}

static bool check_http(const Settings *settings)
{
    g_autoptr(GError) error = NULL;
    if (!server_check(settings, &error))
        return say(FINDING_MEND, "http: %s", error->message);
    return say(FINDING_OK, "http: %s port %d, %s TLS; tokens: %u", settings->http.listen.host,
               settings->http.listen.port, settings->http.tls_certificate ? "with" : "without", settings->tokens->len);
}

/* A refusal is only a note, since a job may bring the table or the parameters that the checkpoint lacks. */
static bool check_checkpoint(const Project *project, const char *name)
{
    g_autoptr(json_t) document = json_pack("{s:o}", "checkpoint", doc_new_text(name));
    g_autoptr(GPtrArray) problems = problems_new();
    g_autoptr(JobRequest) request = job_request_read(document, project, problems);
    g_autofree char *summary = problems_summarize(problems);
    if (!request)
        return say(FINDING_NOTE, "checkpoint %s: a job that gives only its name is refused: %s", name, summary);
    EACH (const Validation, validation, request->gate->validations)
        if (validation->quarantine && !validation->source->writer)
            return say(FINDING_MEND, "checkpoint %s: its quarantine needs a writer in the settings of data source %s",
                       name, validation->source->name);
    return true;
}

static bool check_files(const Project *project)
{
    bool sound = true;
    EACH (const Problem, problem, project_problems(project)) {
        g_autofree char *text = problem_format(problem);
        sound &= say(problem->refuses ? FINDING_MEND : FINDING_NOTE, "%s", text);
    }
    g_autoptr(GPtrArray) suites = project_suites(project);
    g_autoptr(GPtrArray) checkpoints = project_checkpoints(project);
    EACH (const Checkpoint, checkpoint, checkpoints)
        sound &= check_checkpoint(project, checkpoint->name);
    return sound && say(FINDING_OK, "project: suites: %u, checkpoints: %u", suites->len, checkpoints->len);
}

static bool check_alerts(const Project *project, const Settings *settings)
{
    g_autoptr(GPtrArray) checkpoints = project_checkpoints(project);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    EACH (const Checkpoint, checkpoint, checkpoints)
        g_ptr_array_add(names, checkpoint->name);
    g_autoptr(json_t) rules = alert_rules_of(names, project);
    bool sound = true;
    for (size_t i = 0; i < json_array_size(rules); i++) {
        g_autoptr(GError) error = NULL;
        if (!alert_rule_target(json_array_get(rules, i), settings->alert_targets, &error))
            sound = say(FINDING_MEND, "%s", error->message);
    }
    return sound;
}

static bool check_source(Engine *engine, const Source *source)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *powers = engine_probe(engine, source, &error);
    if (!powers)
        return say(FINDING_MEND, "datasource %s: %s", source->name, error->message);
    if (*powers)
        return say(FINDING_NOTE, "datasource %s: its login %s; one with only SELECT is safer", source->name, powers);
    return say(FINDING_OK, "datasource %s: connected, and its login can only read", source->name);
}

static bool check_writer(const Source *source)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Db) db = target_connect(source, NULL, &error);
    if (!db)
        return say(FINDING_MEND, "quarantine: %s", error->message);
    return say(FINDING_OK, "quarantine: the writer of data source %s connected", source->name);
}

static bool check_scratch(const Project *project, const Settings *settings)
{
    static const char may_load[] =
        "SELECT has_database_privilege(current_database(), 'TEMPORARY') AND NOT pg_is_in_recovery()";
    g_autoptr(GError) error = NULL;
    const Source *source = project_source(project, settings->files.datasource, &error);
    g_autoptr(Db) db = source ? db_connect(source->url, &error) : NULL;
    g_autoptr(Rows) rows = db ? db_query(db, may_load, &error) : NULL;
    if (!rows)
        return say(FINDING_MEND, "files: %s", error->message);
    if (!rows_flag(rows, 0, 0))
        return say(FINDING_MEND, "files: the login of data source %s needs TEMPORARY, on a database that is no standby",
                   source->name);
    g_autofree char *duckdb = g_find_program_in_path(settings->files.duckdb);
    if (!duckdb)
        say(FINDING_NOTE, "files: Parquet needs DuckDB's program, and %s was not found", settings->files.duckdb);
    return say(FINDING_OK, "files: data source %s allows temporary tables", source->name);
}

static bool check_project(const Settings *settings)
{
    g_autoptr(GError) error = NULL;
    ProjectOptions options = project_options(settings);
    g_autoptr(Project) project = project_load(&options, &error);
    if (!project)
        return say(FINDING_MEND, "project: %s", error->message);
    bool sound = check_files(project);
    sound &= check_alerts(project, settings);
    g_autoptr(Engine) engine = engine_new((EngineLimits){ 0 });
    EACH (const Source, source, project_sources(project)) {
        sound &= check_source(engine, source);
        sound &= !source->writer || check_writer(source);
    }
    sound &= !settings->files.datasource || check_scratch(project, settings);
    return sound;
}

static bool check_store(const Settings *settings)
{
    if (!settings->store_url)
        return say(FINDING_MEND, "store: there is none; set ASSAY_DATABASE_URL or ASSAY_STORE_URL");
    static const char may_enter[] = "SELECT coalesce(has_schema_privilege(to_regnamespace('audit'), 'USAGE'),"
                                    " has_database_privilege(current_database(), 'CREATE'))";
    g_autoptr(GError) error = NULL;
    g_autoptr(Db) db = db_connect(settings->store_url, &error);
    g_autoptr(Rows) rows = db && schema_check(db, &error) ? db_query(db, may_enter, &error) : NULL;
    if (!rows)
        return say(FINDING_MEND, "store: %s", error->message);
    if (!rows_flag(rows, 0, 0))
        return say(FINDING_MEND, "store: its login can neither use nor create the schema audit; grant that, or set "
                                 "ASSAY_STORE_URL to another login");
    return say(FINDING_OK, "store: connected");
}

/* Asks for an object that is not there, which tests the address and the credentials and writes nothing. */
static bool check_bucket(const BucketSettings *settings)
{
    if (!settings->enabled)
        return say(FINDING_OK, "bucket: none is set, so reports stay in the store");
    g_autoptr(GError) error = NULL;
    g_autoptr(Bucket) bucket = bucket_new(settings);
    g_autoptr(GBytes) object = bucket_get(bucket, "connection-test", NULL, NULL, &error);
    if (!object && !g_error_matches(error, ASSAY_ERROR, ERROR_NOT_FOUND))
        return say(FINDING_MEND, "bucket %s: %s", settings->name, error->message);
    return say(FINDING_OK, "bucket %s: the server takes the credentials", settings->name);
}

bool serve_check(const Settings *settings)
{
    bool sound = check_http(settings);
    sound &= check_project(settings);
    sound &= check_store(settings);
    sound &= check_bucket(&settings->bucket);
    return sound;
}
