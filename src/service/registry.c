#include "service/registry.h"

#include "base/each.h"
#include "base/log.h"
#include "service/definition_types.h"
#include "store/definitions.h"

#include <pthread.h>

struct Registry {
    Store *store;
    pthread_mutex_t changing; /* held through a whole load or refresh; guards the next three */
    Project *files;
    GHashTable *stored[DEFINITION_KINDS]; /* by name */
    gint64 stored_revision;
    pthread_mutex_t lock; /* held only to read or swap what follows */
    Project *project;
    gint64 revision;
};

Registry *registry_new(Store *store)
{
    Registry *registry = g_new0(Registry, 1);
    registry->store = store;
    pthread_mutex_init(&registry->changing, NULL);
    pthread_mutex_init(&registry->lock, NULL);
    for (int kind = 0; kind < DEFINITION_KINDS; kind++)
        registry->stored[kind] = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, definition_types[kind].unref);
    return registry;
}

void registry_free(Registry *registry)
{
    g_clear_pointer(&registry->project, project_unref);
    g_clear_pointer(&registry->files, project_unref);
    for (int kind = 0; kind < DEFINITION_KINDS; kind++)
        g_hash_table_unref(registry->stored[kind]);
    pthread_mutex_destroy(&registry->changing);
    pthread_mutex_destroy(&registry->lock);
    g_free(registry);
}

static GPtrArray *list_values(GHashTable *table)
{
    GPtrArray *values = g_ptr_array_sized_new(g_hash_table_size(table));
    GHashTableIter next;
    g_hash_table_iter_init(&next, table);
    for (void *value; g_hash_table_iter_next(&next, NULL, &value);)
        g_ptr_array_add(values, value);
    return values;
}

static void publish(Registry *registry)
{
    g_autoptr(GPtrArray) suites = list_values(registry->stored[DEFINITION_SUITE]);
    g_autoptr(GPtrArray) checkpoints = list_values(registry->stored[DEFINITION_CHECKPOINT]);
    Project *project = project_with_stored(registry->files, suites, checkpoints);
    pthread_mutex_lock(&registry->lock);
    Project *former = registry->project;
    registry->project = project;
    registry->revision = registry->stored_revision;
    pthread_mutex_unlock(&registry->lock);
    if (former)
        project_unref(former);
}

static void log_project(const Project *project, const char *folder)
{
    EACH (Problem, problem, project_problems(project)) {
        g_autofree char *text = problem_format(problem);
        log_event(problem->refuses ? "error" : "info", problem->refuses ? "project.problem" : "project.remark",
                  "problem", text, NULL);
    }
    g_autoptr(GPtrArray) suites = project_suites(project);
    g_autoptr(GPtrArray) checkpoints = project_checkpoints(project);
    log_info("project.loaded", "folder", folder, "suites", store_number(suites->len).text, "checkpoints",
             store_number(checkpoints->len).text);
}

bool registry_load(Registry *registry, const Settings *settings, GError **error)
{
    ProjectOptions options = { .folder = settings->project_dir,
                               .sources = settings->sources,
                               .samples = settings->samples,
                               .environment = (const char *const *) settings->environment };
    g_autoptr(Project) files = project_load(&options, error);
    if (!files)
        return false;
    pthread_mutex_lock(&registry->changing);
    g_clear_pointer(&registry->files, project_unref);
    registry->files = project_ref(files);
    publish(registry);
    pthread_mutex_unlock(&registry->changing);
    log_project(files, settings->project_dir);
    return true;
}

static void take_change(const Definition *definition, void *context)
{
    Registry *registry = context;
    for (int kind = 0; kind < DEFINITION_KINDS; kind++) {
        const DefinitionType *type = &definition_types[kind];
        if (!g_str_equal(type->name, definition->kind))
            continue;
        g_autoptr(GError) error = NULL;
        void *read = definition->document ? definition_read_stored(type, definition, &error) : NULL;
        if (read)
            g_hash_table_replace(registry->stored[kind], g_strdup(definition->name), read);
        else
            g_hash_table_remove(registry->stored[kind], definition->name);
        if (error)
            log_error("project.problem", type->name, definition->name, "problem", error->message);
    }
}

bool registry_refresh(Registry *registry, GError **error)
{
    pthread_mutex_lock(&registry->changing);
    gint64 known = registry->stored_revision;
    gint64 revision = definitions_changes(registry->store, known, take_change, registry, error);
    if (revision >= 0 && revision < known) { /* the store has gone back to a backup */
        for (int kind = 0; kind < DEFINITION_KINDS; kind++)
            g_hash_table_remove_all(registry->stored[kind]);
        registry->stored_revision = 0;
        revision = definitions_changes(registry->store, 0, take_change, registry, error);
    }
    if (revision >= 0)
        registry->stored_revision = revision;
    if (registry->stored_revision != known)
        publish(registry);
    pthread_mutex_unlock(&registry->changing);
    return revision >= 0;
}

Project *registry_project(Registry *registry, gint64 *revision)
{
    pthread_mutex_lock(&registry->lock);
    Project *project = project_ref(registry->project);
    if (revision)
        *revision = registry->revision;
    pthread_mutex_unlock(&registry->lock);
    return project;
}
