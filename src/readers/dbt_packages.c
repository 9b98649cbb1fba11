/* Installed packages. Only the manifest gives their tests, so without one it is enough to know that they have some. */
#include "base/each.h"
#include "readers/dbt_graph.h"
#include "readers/document_file.h"

/* Their generic tests are in the catalog, and they have no models. */
static const char *const known_packages[] = { "dbt_utils", "dbt_expectations", "dbt_date", NULL };

static bool is_dispatched_to(const Dbt *dbt, const char *package)
{
    size_t index = 0;
    json_t *rule = NULL;
    json_array_foreach (json_object_get(dbt->project, "dispatch"), index, rule) {
        const json_t *order = json_object_get(rule, "search_order");
        for (size_t i = 0; i < json_array_size(order); i++)
            if (g_strcmp0(doc_text(json_array_get(order, i)), package) == 0)
                return true;
    }
    return false;
}

/* It might be on any table, so every selection that does not exclude the package brings it. */
static void add_unread_tests(Dbt *dbt, const char *package, const char *file)
{
    DbtNode *test = dbt_node_new(dbt, DBT_TEST, dbt_format(dbt, "package:%s", package));
    test->package = test->fqn = dbt_copy(dbt, package);
    test->file = dbt_copy(dbt, file);
    test->hides_parents = true;
    test->trouble = "this package has tests of its own; run `dbt parse`, so that target/manifest.json gives them";
    dbt_graph_add(dbt, &dbt->graph, test);
}

static void read_package(Dbt *dbt, const char *folder, const char *package)
{
    g_autoptr(GPtrArray) files =
        files_under(folder, (const char *const[]){ ".sql", ".yml", ".yaml", NULL }, dbt->problems);
    g_autoptr(GRegex) lists_tests = g_regex_new("^ +(- )?((data_)?tests|freshness):", G_REGEX_MULTILINE, 0, NULL);
    bool has_tests = false;
    EACH (const char, relative, files) {
        g_autofree char *file = g_build_filename(folder, relative, NULL);
        g_autofree char *text = NULL;
        bool is_sql = g_str_has_suffix(relative, ".sql");
        if (g_str_has_prefix(relative, "integration_tests") || !g_file_get_contents(file, &text, NULL, NULL) ||
            !g_utf8_validate(text, -1, NULL))
            continue;
        if (is_sql && is_dispatched_to(dbt, package))
            dbt_find_macros(text, dbt->graph.foreign);
        bool tests = is_sql ? g_str_has_prefix(relative, "tests/") && !g_str_has_prefix(relative, "tests/generic/")
                            : g_regex_match(lists_tests, text, 0, NULL);
        if (tests && !has_tests && !dbt->manifest_file)
            add_unread_tests(dbt, package, file);
        has_tests |= tests;
    }
}

static void remark_on_absent(Dbt *dbt)
{
    g_autofree char *path = g_build_filename(dbt->root, "packages.yml", NULL);
    g_autoptr(GPtrArray) problems = problems_new();
    g_autoptr(DocumentFile) file = document_file_read(path, problems);
    size_t index = 0;
    json_t *package = NULL;
    json_array_foreach (json_object_get(file ? file->document : NULL, "packages"), index, package) {
        const char *name = doc_get_text(package, "package");
        if (!name || !strchr(name, '/') || !g_strv_contains(known_packages, strchr(name, '/') + 1))
            problems_remark(dbt->problems, (Place){ .file = path, .line = doc_line(file->lines, package) },
                            "this package is not installed, so any tests of its own are unknown; run `dbt deps`");
    }
}

void dbt_read_packages(Dbt *dbt)
{
    g_autofree char *top = g_canonicalize_filename(dbt_project_text(dbt, "packages-install-path", "dbt_packages"),
                                                   dbt_take(dbt, g_canonicalize_filename(dbt->root, NULL)));
    g_autoptr(GDir) installed = g_dir_open(top, 0, NULL);
    if (!installed && !dbt->manifest_file)
        remark_on_absent(dbt);
    for (const char *name = NULL; installed && (name = g_dir_read_name(installed));) {
        g_autofree char *folder = g_build_filename(top, name, NULL);
        bool is_needed = !dbt->manifest_file || is_dispatched_to(dbt, name);
        if (is_needed && !g_strv_contains(known_packages, name) && g_file_test(folder, G_FILE_TEST_IS_DIR))
            read_package(dbt, folder, name);
    }
}
