#include "readers/dbt_config.h"

#include "base/words.h"

#define DOUBT "$doubt"

const char *const dbt_config_keys[] = { "enabled",   "tags",     "meta",          "materialized",    "schema",
                                        "alias",     "database", "target_schema", "severity",        "where",
                                        "limit",     "warn_if",  "error_if",      "fail_calc",       "target_database",
                                        "freshness", "quoting",  "sql_header",    "loaded_at_field", "loaded_at_query",
                                        NULL };

JinjaScope dbt_config_scope(const Dbt *dbt)
{
    return dbt->manifest_file ? (JinjaScope){ 0 } : (JinjaScope){ .vars = dbt->vars, .environment = dbt->environment };
}

static void set_doubt(DbtNode *node, const char *key, const char *reason, const char *file)
{
    json_object_set_new(node->config, key,
                        json_pack("{soso}", DOUBT, doc_new_text(reason), "file", doc_new_text(file)));
}

const char *dbt_doubt(const DbtNode *node, const char *key)
{
    return doc_get_text(json_object_get(node->config, key), DOUBT);
}

const char *dbt_doubt_file(const DbtNode *node, const char *key)
{
    return doc_get_text(json_object_get(node->config, key), "file");
}

static void add_tags(json_t *tags, json_t *more)
{
    size_t index = 0;
    json_t *tag = NULL;
    json_array_foreach (more, index, tag)
        add_tags(tags, tag);
    if (!doc_text(more))
        return;
    json_array_foreach (tags, index, tag)
        if (json_equal(tag, more))
            return;
    json_array_append(tags, more);
}

void dbt_config_set(Dbt *dbt, DbtNode *node, const char *key, const json_t *value, const char *file)
{
    bool is_tags = g_str_equal(key, "tags");
    if (!value || !g_strv_contains(dbt_config_keys, key) || (is_tags && dbt_doubt(node, key)))
        return;
    /* SQL is rendered with its test, and meta is for people. */
    bool stays_raw =
        g_strv_contains((const char *const[]){ "where", "loaded_at_query", "meta", NULL }, key) || node->twin == node;
    JinjaScope scope = dbt_config_scope(dbt);
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) rendered = stays_raw ? json_incref((json_t *) value) : jinja_render(value, &scope, &error);
    json_t *earlier = json_object_get(node->config, key);
    if (!rendered) {
        g_autofree char *reason = g_strdup_printf("%s: %s", key, error->message);
        set_doubt(node, key, reason, file);
    } else if (is_tags) {
        json_t *tags = earlier ? json_copy(earlier) : json_array();
        add_tags(tags, rendered);
        json_object_set_new(node->config, key, tags);
    } else if (json_is_object(earlier) && (g_str_equal(key, "meta") || g_str_equal(key, "quoting"))) {
        json_t *merged = json_copy(earlier);
        json_object_update(merged, rendered);
        json_object_set_new(node->config, key, merged);
    } else {
        json_object_set(node->config, key, rendered);
    }
}

void dbt_config_add(Dbt *dbt, DbtNode *node, const json_t *config, const char *file)
{
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach ((json_t *) config, key, value)
        dbt_config_set(dbt, node, key, value, file);
}

/* A mapping without a plus is a folder. */
static void add_level(Dbt *dbt, DbtNode *node, const json_t *level)
{
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach ((json_t *) level, key, value)
        if (*key == '+' || !json_is_object(value))
            dbt_config_set(dbt, node, key + (*key == '+'), value, dbt->project_file);
}

void dbt_config_add_project(Dbt *dbt, DbtNode *node)
{
    g_autofree char *section = g_strconcat(dbt_sort_names[node->sort], "s", NULL);
    const json_t *level = json_object_get(dbt->project, section);
    if (node->sort == DBT_TEST && !level)
        level = json_object_get(dbt->project, "data_tests");
    g_auto(GStrv) parts = g_strsplit(node->fqn, ".", -1);
    add_level(dbt, node, level);
    for (char **part = parts; level && *part; part++) {
        level = json_object_get(level, *part);
        add_level(dbt, node, level);
    }
}

void dbt_config_add_doubts(DbtNode *node, const json_t *doubts)
{
    for (const char *const *key = dbt_config_keys; *key; key++) {
        const char *reason = doc_get_text(doubts, json_object_get(doubts, *key) ? *key : "*");
        if (reason)
            set_doubt(node, *key, reason, node->file);
    }
}

int dbt_truth(const json_t *value)
{
    static const char *const words[] = { "false", "true", "no", "yes", "off", "on", NULL };
    return json_is_boolean(value) ? json_is_true(value) : words_index(doc_text(value), words) % 2;
}

bool dbt_is_disabled(const DbtNode *node)
{
    return dbt_truth(json_object_get(node->config, "enabled")) == 0;
}

bool dbt_is_ephemeral(const DbtNode *node)
{
    return g_strcmp0(doc_get_text(node->config, "materialized"), "ephemeral") == 0;
}
