/* Finding problems before any job does. */
#include "base/each.h"
#include "readers/assertions.h"
#include "readers/checkpoint.h"
#include "readers/document_file.h"
#include "readers/gx_asset.h"
#include "readers/project_private.h"
#include "readers/suite_folders.h"

typedef struct {
    const Project *project;
    bool strict;
    GPtrArray *problems;
    Place place;
    GHashTable *said; /* about this checkpoint, whose validations often share a problem */
} Review;

static void say(Review *review, bool refuses, char *message)
{
    if (!g_hash_table_contains(review->said, message))
        (refuses ? problems_refuse : problems_remark)(review->problems, review->place, "%s", message);
    g_hash_table_add(review->said, message);
}

static void say_refused(Review *review, const GError *error)
{
    say(review, review->strict, g_strconcat("jobs on it are refused: ", error->message, NULL));
}

static void review_batch(Review *review, json_t *request)
{
    const GxConfig *config = project_config(review->project);
    const char *name = doc_get_text(request, "datasource_name");
    if (!name || config->broken || parameters_appear_in(request))
        return;
    const GxSource *of_gx = g_hash_table_lookup(config->sources, name);
    const Source *source = project_source(review->project, name, NULL);
    if (!(source && g_str_equal(source->name, name)) && !(of_gx && of_gx->postgres))
        say(review, false,
            g_strdup_printf("the data source \"%s\" is not %s, so jobs run on the settings' data source of that name, "
                            "else on \"default\" if there is no other database",
                            name, of_gx ? "PostgreSQL" : "defined"));
    g_autoptr(GError) error = NULL;
    Parameters none = { .values = project_environment(review->project) };
    g_autoptr(GxAsset) asset = gx_asset_find(config, request, &none, &error);
    if (!asset)
        say(review, false, g_strconcat("jobs on it must give a table: ", error->message, NULL));
}

static void review_step(Review *review, const Step *step)
{
    const char *suite = doc_get_text(step->fields, "suite");
    g_autoptr(GError) error = NULL;
    /* A broken file has its own problems. */
    if (suite && !placeholders_appear_in(suite) && !project_suite_file(review->project, suite) &&
        !project_suite(review->project, suite, &error))
        say_refused(review, error);
    g_autoptr(GPtrArray) selected =
        dbt_selects(step->fields) ? dbt_select(project_dbt(review->project), step->fields, NULL, &error) : NULL;
    if (!selected && dbt_selects(step->fields))
        say_refused(review, error);
    review_batch(review, step->batch_request);
}

void project_review(const Project *project, bool strict, GPtrArray *problems)
{
    g_autoptr(GPtrArray) checkpoints = project_checkpoints(project);
    g_autoptr(GHashTable) templates = g_hash_table_new(g_str_hash, g_str_equal);
    EACH (const Checkpoint, checkpoint, checkpoints) {
        const char *template = doc_get_text(checkpoint_document(checkpoint), "template_name");
        if (template && !g_str_equal(template, checkpoint->name))
            g_hash_table_add(templates, (char *) template);
    }
    EACH (const Checkpoint, checkpoint, checkpoints) {
        g_autoptr(GHashTable) said = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
        Review review = {
            .project = project, .strict = strict, .problems = problems, .place.file = checkpoint->file, .said = said
        };
        g_autoptr(GError) error = NULL;
        g_autoptr(GPtrArray) steps = checkpoint_steps(checkpoint, project, &error);
        /* A template need not be whole, and what it lacks shows in those that use it. */
        review.strict &= !g_hash_table_contains(templates, checkpoint->name) || steps;
        if (steps)
            EACH (const Step, step, steps)
                review_step(&review, step);
        else
            say_refused(&review, error);
    }
}

static void lint_project(const ProjectOptions *options, GPtrArray *problems)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Project) project = project_read(options, &error);
    if (!project) {
        problems_refuse(problems, (Place){ .file = options->folder }, "%s", error->message);
        return;
    }
    EACH (const Problem, problem, project_problems(project)) {
        Place place = { .file = problem->file, .line = problem->line, .path = problem->path };
        (problem->refuses ? problems_refuse : problems_remark)(problems, place, "%s", problem->message);
    }
    project_review(project, true, problems);
}

static void lint_file(const char *path, ProjectOptions options, GPtrArray *problems)
{
    options.dbt_file = path;
    if (dbt_recognizes(path)) {
        lint_project(&options, problems);
        return;
    }
    if (assertion_is_at(path)) {
        json_decref(validations_at(path, NULL, problems));
        return;
    }
    g_autoptr(DocumentFile) file = document_file_read(path, problems);
    g_autofree char *base = g_path_get_basename(path);
    if (!file || g_str_equal(base, "config_variables.yml"))
        return;
    if (gx_config_recognizes(file->document) || g_str_equal(base, "great_expectations.yml")) {
        gx_config_free(gx_config_read(path, problems));
        return;
    }
    /* What nothing recognizes is read as a suite, whose problems then name the keys at fault. */
    const ShelfSort *sort = &shelf_sorts[SHELF_SUITES];
    for (size_t i = 0; i < SHELF_COUNT; i++)
        if (shelf_sorts[i].recognizes(file->document))
            sort = &shelf_sorts[i];
    g_autoptr(json_t) kinds = shelves_kinds_around(path);
    void *item = sort->read(document_file_origin_with(file, kinds), NULL, problems);
    if (item)
        sort->release(item);
}

static void lint_loose_files(const char *folder, ProjectOptions options, GPtrArray *problems)
{
    g_autoptr(GPtrArray) files =
        files_under(folder, (const char *const[]){ ASSERTION_SUFFIXES, ".json", ".yml", ".yaml", NULL }, problems);
    if (!files->len)
        problems_refuse(problems, (Place){ .file = folder }, "has no SQL, JSON or YAML files");
    EACH (const char, relative, files) {
        g_autofree char *path = g_build_filename(folder, relative, NULL);
        lint_file(path, options, problems);
    }
}

void project_lint(const char *path, const Settings *settings, GPtrArray *problems)
{
    ProjectOptions options = { .environment = (const char *const *) settings->environment,
                               .dbt = settings->dbt,
                               .only_to_lint = true };
    options.dbt.dir = NULL;
    g_autofree char *root = g_file_test(path, G_FILE_TEST_IS_DIR) ? shelves_find_root(path) : NULL;
    options.folder = root && (shelves_are_in(root) || dbt_is_in(path)) ? path : NULL;
    if (!root || (!options.folder && dbt_recognizes(path)))
        lint_file(path, options, problems);
    else if (options.folder)
        lint_project(&options, problems);
    else
        lint_loose_files(root, options, problems);
}
