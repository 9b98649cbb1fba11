/* Checkpoints, and whole projects: a contract is also loosened by not running it, or by not heeding it. */
#include "advice/terms.h"
#include "advice/usage.h"
#include "base/each.h"
#include "base/error.h"
#include "base/words.h"
#include "readers/checkpoint.h"
#include "readers/project_private.h"

#include <string.h>

/* Moving a file from failing/ to warning/ changes its name, and not which suite it is. */
static char *name_without_mode(const char *name)
{
    g_auto(GStrv) parts = g_strsplit(name, ".", -1);
    GString *rest = g_string_new(NULL);
    for (char **part = parts; *part; part++)
        if (words_index(*part, (const char *const[]){ "warning", "failing", NULL }) < 0)
            g_string_append_printf(rest, "%s.", *part);
    return g_string_free(rest, FALSE);
}

static bool are_namesakes(const char *a, const char *b)
{
    g_autofree char *first = name_without_mode(a);
    g_autofree char *second = name_without_mode(b);
    return strcmp(first, second) == 0;
}

static json_t *terms_of_usage(const Usage *usage)
{
    json_t *terms = json_copy(usage->fields);
    json_object_set_new(terms, "table", terms_of_table(doc_get_text(terms, "table")));
    json_object_set_new(terms, "query", terms_of_sql(doc_get_text(terms, "query")));
    json_object_set_new(terms, "where", terms_of_sql(doc_get_text(terms, "where")));
    return terms;
}

static char *describe(const Usage *usage)
{
    const char *table = doc_get_text(usage->fields, "table");
    return g_strdup_printf("%s%s%s", usage->suite_name, table ? " on " : "", table ? table : "");
}

static void compare_usages(Changes *changes, const Usage *old, const Usage *new)
{
    g_autofree char *name = describe(old);
    g_autofree char *prefix = g_strconcat(name, ": ", NULL);
    if (old->mode != new->mode)
        changes_add(changes, new->mode == MODE_BLOCK || old->mode == MODE_WARN ? EFFECT_TIGHTENS : EFFECT_LOOSENS, 0,
                    "%smode %s → %s", prefix, mode_names[old->mode], mode_names[new->mode]);
    g_autoptr(json_t) before = terms_of_usage(old);
    g_autoptr(json_t) after = terms_of_usage(new);
    changes_add_fields(changes, prefix, before, after);
    /* Two suites that go by one name are compared where they are defined. */
    if (!old->is_inline && !new->is_inline && strcmp(old->suite_name, new->suite_name) == 0)
        return;
    if (old->suite && new->suite)
        diff_suites(changes, old->suite, new->suite);
    else
        changes_add(changes, EFFECT_UNCLEAR, 0, "%sit now runs the suite %s", prefix, new->suite_name);
}

typedef enum { MATCH_ALL, MATCH_ROWS, MATCH_SUITE, MATCH_TABLE, MATCHES } Match;

static bool usages_match(const Usage *old, const Usage *new, Match match)
{
    if (match == MATCH_TABLE)
        return json_equal(json_object_get(old->fields, "table"), json_object_get(new->fields, "table"));
    if (match == MATCH_ALL)
        return strcmp(old->suite_name, new->suite_name) == 0 &&
               old->mode == new->mode &&json_equal(old->fields, new->fields) &&
               (!old->is_inline || (new->suite &&strcmp(old->suite->version, new->suite->version) == 0));
    return (match == MATCH_SUITE || json_equal(old->fields, new->fields)) &&
           are_namesakes(old->suite_name, new->suite_name);
}

static void report_rest(Changes *changes, Effect effect, const char *deed, const GPtrArray *usages)
{
    EACH (const Usage, usage, usages) {
        g_autofree char *name = describe(usage);
        changes_add(changes, effect, 0, "it %s %s", deed, name);
    }
}

/* Such as its alerts, which are neither its validations nor what only describes it. */
static json_t *settings_of(const Checkpoint *checkpoint)
{
    static const char *const others[] = { "validations",
                                          "validation_definitions",
                                          "batches",
                                          "batch_request",
                                          "expectation_suite_name",
                                          "template_name",
                                          "parameters",
                                          "name",
                                          "id",
                                          "ge_cloud_id",
                                          "expectation_suite_ge_cloud_id",
                                          "default_validation_id",
                                          "class_name",
                                          "module_name",
                                          "config_version",
                                          "run_name_template",
                                          "result_format",
                                          "description",
                                          "notes",
                                          "profilers",
                                          "select",
                                          "exclude",
                                          "mode" };
    json_t *settings = json_copy(checkpoint_document(checkpoint));
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
        json_object_del(settings, others[i]);
    const char *name = NULL;
    json_t *value = NULL;
    void *next = NULL;
    json_object_foreach_safe(settings, next, name, value) if (value_is_empty(value)) json_object_del(settings, name);
    return settings;
}

bool diff_checkpoints(Changes *changes, const Checkpoint *old, const Project *old_project, const Checkpoint *new,
                      const Project *new_project, GError **error)
{
    g_autoptr(GPtrArray) olds = usages_new();
    g_autoptr(GPtrArray) news = usages_new();
    if (!usages_add(olds, old, old_project, error) || !usages_add(news, new, new_project, error))
        return fail_within(error, "checkpoint %s", old->name);
    for (Match match = 0; match < MATCHES; match++) {
        for (guint i = 0; i < olds->len;) {
            guint j = 0;
            while (j < news->len && !usages_match(olds->pdata[i], news->pdata[j], match))
                j++;
            if (j == news->len) {
                i++;
                continue;
            }
            compare_usages(changes, olds->pdata[i], news->pdata[j]);
            g_ptr_array_remove_index(olds, i);
            g_ptr_array_remove_index(news, j);
        }
    }
    report_rest(changes, EFFECT_LOOSENS, "no longer runs", olds);
    report_rest(changes, EFFECT_TIGHTENS, "now runs", news);
    g_autoptr(json_t) before = settings_of(old);
    g_autoptr(json_t) after = settings_of(new);
    changes_add_fields(changes, "", before, after);
    return true;
}

void diff_suite_lists(Changes *changes, const GPtrArray *old, const GPtrArray *new)
{
    g_autoptr(GHashTable) unpaired = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) old_names = g_hash_table_new(g_str_hash, g_str_equal);
    EACH (Suite, suite, new)
        g_hash_table_insert(unpaired, suite->name, suite);
    EACH (const Suite, suite, old)
        g_hash_table_add(old_names, suite->name);
    EACH (const Suite, before, old) {
        const Suite *after = g_hash_table_lookup(unpaired, before->name);
        for (guint i = 0; !after && i < new->len; i++) {
            const Suite *other = new->pdata[i];
            if (!g_hash_table_contains(old_names, other->name) && g_hash_table_contains(unpaired, other->name) &&
                are_namesakes(before->name, other->name))
                after = other;
        }
        g_autofree char *within = g_strconcat("suite ", before->name, NULL);
        Changes own = { changes->list, within, after ? after->file : before->file };
        if (after && g_hash_table_remove(unpaired, after->name))
            diff_suites(&own, before, after);
        else
            changes_add(&own, EFFECT_LOOSENS, 0, "removed, with its %u check%s", before->checks->len,
                        before->checks->len == 1 ? "" : "s");
    }
    EACH (const Suite, suite, new) {
        g_autofree char *within = g_strconcat("suite ", suite->name, NULL);
        if (g_hash_table_contains(unpaired, suite->name))
            changes_add(&(Changes){ changes->list, within, suite->file }, EFFECT_TIGHTENS, 0, "added, with %u check%s",
                        suite->checks->len, suite->checks->len == 1 ? "" : "s");
    }
}

/* A connection may hold a password, so only that it changed is said. */
static void diff_sources(Changes *changes, const GxConfig *old, const GxConfig *new)
{
    static const char *const connecting[] = { "connection_string", "credentials", "url", "execution_engine", "kwargs" };
    g_autoptr(GList) names = g_list_sort(g_hash_table_get_keys(old->sources), (GCompareFunc) strcmp);
    for (const GList *name = names; name; name = name->next) {
        const GxSource *before = g_hash_table_lookup(old->sources, name->data);
        const GxSource *after = g_hash_table_lookup(new->sources, name->data);
        bool same = true;
        for (size_t i = 0; i < G_N_ELEMENTS(connecting); i++) {
            const json_t *from = json_object_get(before->settings, connecting[i]);
            const json_t *to = after ? json_object_get(after->settings, connecting[i]) : NULL;
            same = same && (from == to || json_equal(from, to));
        }
        g_autofree char *within = g_strconcat("data source ", name->data, NULL);
        if (!same)
            changes_add(&(Changes){ changes->list, within, new->file }, EFFECT_UNCLEAR, after ? after->line : 0,
                        "its connection changed");
    }
}

bool diff_projects(Changes *changes, const Project *old, const Project *new, GError **error)
{
    g_autoptr(GPtrArray) old_suites = project_suites(old);
    g_autoptr(GPtrArray) new_suites = project_suites(new);
    diff_suite_lists(changes, old_suites, new_suites);
    diff_sources(changes, project_config(old), project_config(new));

    g_autoptr(GPtrArray) olds = project_checkpoints(old);
    g_autoptr(GPtrArray) news = project_checkpoints(new);
    EACH (const Checkpoint, before, olds) {
        const Checkpoint *after = project_checkpoint(new, before->name, NULL);
        g_autofree char *within = g_strconcat("checkpoint ", before->name, NULL);
        Changes own = { changes->list, within, after ? after->file : before->file };
        if (!after)
            changes_add(&own, EFFECT_LOOSENS, 0, "removed");
        else if (!diff_checkpoints(&own, before, old, after, new, error))
            return false;
    }
    EACH (const Checkpoint, checkpoint, news) {
        g_autofree char *within = g_strconcat("checkpoint ", checkpoint->name, NULL);
        if (!project_checkpoint(old, checkpoint->name, NULL))
            changes_add(&(Changes){ changes->list, within, checkpoint->file }, EFFECT_TIGHTENS, 0, "added");
    }
    return true;
}
