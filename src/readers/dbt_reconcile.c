/* Joins the files and the manifest. The files say which tests there are, since the manifest may be older. It adds what
 * only dbt can work out, and only where what that came from has not changed. */
#include "base/each.h"
#include "pg/sql.h"
#include "readers/dbt_config.h"

#define RUN_PARSE "run `dbt parse`"

static const char *const naming_keys[] = { "schema", "alias", "database", "target_schema", "target_database", NULL };
static const char *const naming_macros[] = { "generate_schema_name", "generate_alias_name", "generate_database_name",
                                             NULL };

static bool is_unchanged(const Dbt *dbt, const DbtNode *node, const char *file)
{
    bool is_own_sql = node->sql && g_strcmp0(file, node->file) == 0;
    return (is_own_sql && g_strcmp0(node->sql, node->twin->sql) == 0) || dbt_manifest_covers(dbt, file);
}

static void learn_from_twin(const Dbt *dbt, DbtNode *node)
{
    for (const char *const *key = dbt_config_keys; *key; key++) {
        json_t *known = json_object_get(node->twin->config, *key);
        bool may_be_in_macro = g_strcmp0(dbt_doubt_file(node, *key), node->file) == 0 && node->sort != DBT_SOURCE;
        if (dbt_doubt(node, *key) && is_unchanged(dbt, node, dbt_doubt_file(node, *key)) &&
            !(may_be_in_macro && dbt->macros_changed))
            json_object_set(node->config, *key, known ? known : json_null());
    }
    if (node->macro || node->lacks_file || is_unchanged(dbt, node, node->file)) {
        json_object_update(node->parents, node->twin->parents);
        node->hides_parents &= dbt->macros_changed;
    }
    if (jinja_appears_in(node->description))
        node->description = node->twin->description;
}

static const DbtNode *find_twin(const Dbt *dbt, const DbtNode *node)
{
    g_autofree char *anywhere = node->lacks_file ? jinja_ref_key(NULL, node->name, node->version) : NULL;
    return dbt_graph_find(&dbt->manifest, anywhere ? anywhere : node->key);
}

static void adopt(Dbt *dbt, DbtNode *node)
{
    if (node->sort == DBT_TEST)
        dbt_test_scan(dbt, node);
    node->hides_parents = false;
    dbt_graph_add(dbt, &dbt->graph, node);
}

/* A test that only the manifest has was taken out of its file since, unless that file is the older. */
static bool is_still_written(Dbt *dbt, const DbtNode *test, GHashTable *names_in_files)
{
    if (test->sort != DBT_TEST || dbt_is_disabled(test) || g_hash_table_contains(names_in_files, test->name))
        return false;
    g_autofree char *file = g_build_filename(dbt->root, test->path, NULL);
    if (!g_file_test(file, G_FILE_TEST_EXISTS))
        problems_remark(dbt->problems, (Place){ .file = dbt->manifest_file }, "%s: does not run, as %s is gone",
                        test->name, test->path);
    return dbt_manifest_covers(dbt, file);
}

/* Packages are known from the manifest alone. So is the project, where its files are not at hand. */
static void join_manifest(Dbt *dbt)
{
    bool has_files = dbt->graph.nodes->len > 0;
    if (!dbt->has_sql_files && !json_object_size(dbt->graph.macros))
        dbt->graph.macros = dbt->manifest.macros;
    dbt->graph.foreign = dbt->manifest.foreign;
    dbt->graph.database = dbt->manifest.database;
    dbt->macros_changed = !json_equal(dbt->graph.macros, dbt->manifest.macros);
    if (dbt->macros_changed)
        dbt->compiled_is_stale = "the project's macros have changed";
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    EACH (DbtNode, node, dbt->graph.nodes) {
        g_hash_table_add(names, (char *) node->name);
        node->twin = find_twin(dbt, node);
        if (node->twin)
            learn_from_twin(dbt, node);
    }
    EACH (DbtNode, node, dbt->manifest.nodes) {
        bool is_sql_only = !dbt->has_sql_files && !node->macro && node->sort != DBT_SOURCE;
        if (!has_files || !g_str_equal(node->package, dbt->package) ||
            (is_sql_only && !dbt_graph_find(&dbt->graph, node->key)) || is_still_written(dbt, node, names))
            adopt(dbt, node);
    }
}

/* Where no model has a file, the YAML is all that there is, and a ref() to another model can only mean that name. */
static void add_mentioned_models(Dbt *dbt)
{
    g_autoptr(GRegex) plain = g_regex_new("^ref\\('([^']+)'\\)$", 0, 0, NULL);
    for (guint i = 0; i < dbt->graph.nodes->len; i++) {
        const char *key = NULL;
        json_t *value = NULL;
        json_object_foreach (((DbtNode *) dbt->graph.nodes->pdata[i])->parents, key, value) {
            g_autoptr(GMatchInfo) match = NULL;
            if (dbt_graph_find(&dbt->graph, key) || !g_regex_match(plain, key, 0, &match))
                continue;
            DbtNode *model = dbt_node_new(dbt, DBT_MODEL, dbt_take(dbt, g_match_info_fetch(match, 1)));
            model->fqn = dbt_format(dbt, "%s.%s", dbt->package, model->name);
            model->lacks_file = true;
            dbt_config_add_project(dbt, model);
            dbt_graph_add(dbt, &dbt->graph, model);
        }
    }
}

static const char *setting(Dbt *dbt, const DbtNode *node, const char *key)
{
    const json_t *value = json_object_get(node->config, key);
    return value_is_empty(value) ? NULL : dbt_take(dbt, g_strstrip(jinja_text(value)));
}

static void append_part(GString *relation, const DbtNode *node, const char *part, const char *name)
{
    if (!name || !*name)
        return;
    bool is_quoted = dbt_truth(json_object_get(json_object_get(node->config, "quoting"), part)) != 0;
    g_autofree char *bare = is_quoted ? NULL : sql_table(name, NULL);
    g_autofree char *quoted = bare ? NULL : sql_name(name);
    g_string_append_printf(relation, "%s%s", relation->len ? "." : "", bare ? bare : quoted);
}

static const char *schema_by_rule(Dbt *dbt, const DbtNode *node)
{
    const char *custom = setting(dbt, node, "schema");
    const char *whole = node->sort == DBT_SOURCE ? custom : setting(dbt, node, "target_schema");
    if (whole || !custom)
        return whole ? whole : dbt->schema;
    return dbt->schema && *dbt->schema ? dbt_format(dbt, "%s_%s", dbt->schema, custom) : NULL;
}

/* By dbt's own rules. NULL if the target's schema is needed, and not known. */
static const char *relation_by_rule(Dbt *dbt, const DbtNode *node)
{
    const char *schema = schema_by_rule(dbt, node);
    if (!schema)
        return NULL;
    const char *database = setting(dbt, node, setting(dbt, node, "target_database") ? "target_database" : "database");
    const char *alias = setting(dbt, node, "alias");
    if (!alias && node->version)
        alias = dbt_format(dbt, "%s_v%s", node->name, dbt_take(dbt, g_strdelimit(g_strdup(node->version), ".", '_')));
    GString *relation = g_string_new(NULL);
    append_part(relation, node, "database", *schema && g_strcmp0(database, dbt->graph.database) ? database : NULL);
    append_part(relation, node, "schema", schema);
    append_part(relation, node, "identifier", alias ? alias : node->name);
    return dbt_take(dbt, g_string_free(relation, FALSE));
}

static const char *naming_override(const DbtGraph *graph)
{
    for (const char *const *macro = naming_macros; *macro; macro++)
        if (dbt_override(graph, *macro))
            return dbt_override(graph, *macro);
    return NULL;
}

static const char *naming_doubt(const DbtNode *node)
{
    for (const char *const *key = naming_keys; *key; key++)
        if (dbt_doubt(node, *key))
            return dbt_doubt(node, *key);
    return dbt_doubt(node, "materialized") ? dbt_doubt(node, "materialized") : dbt_doubt(node, "quoting");
}

static bool is_named_alike(Dbt *dbt, const DbtNode *node)
{
    for (const char *const *key = naming_keys; *key; key++)
        if (g_strcmp0(setting(dbt, node, *key), setting(dbt, node->twin, *key)) != 0 &&
            (!node->lacks_file || setting(dbt, node, *key)))
            return false;
    bool is_by_macro = naming_override(&dbt->graph) || naming_override(&dbt->manifest);
    return node->lacks_file || !is_by_macro || (!dbt->macros_changed && g_str_equal(node->fqn, node->twin->fqn));
}

static const char *take_twins_relation(Dbt *dbt, DbtNode *node)
{
    const DbtNode *twin = node->twin;
    if (!twin)
        return "it is newer than the manifest; " RUN_PARSE;
    if (dbt_is_ephemeral(twin) && (twin == node || node->lacks_file))
        return "it is ephemeral, so it has no table";
    if (!twin->relation || (twin != node && !is_named_alike(dbt, node)))
        return "what names its table has changed since the manifest was made; " RUN_PARSE;
    bool can_tell = dbt->schema_is_chosen && twin != node && !node->lacks_file && !naming_override(&dbt->graph);
    const char *chosen = can_tell ? relation_by_rule(dbt, node) : NULL;
    if (chosen && g_strcmp0(chosen, dbt_take(dbt, sql_table(twin->relation, NULL))) != 0)
        return dbt_format(dbt, "the settings make it %s, but the manifest says %s; " RUN_PARSE " for that target",
                          chosen, twin->relation);
    node->relation = twin->relation;
    return NULL;
}

/* Gives the node its relation, or else the reason why it has none. */
static const char *find_relation(Dbt *dbt, DbtNode *node)
{
    node->relation = node->twin == node ? node->relation : NULL;
    if (node->lacks_file && dbt->has_sql_files && (!node->twin || g_str_equal(node->twin->package, dbt->package)))
        return dbt_format(dbt, "no file defines a %s of that name", dbt_sort_names[node->sort]);
    if (dbt_is_ephemeral(node))
        return "it is ephemeral, so it has no table";
    if (naming_doubt(node))
        return dbt_format(dbt, "%s; " RUN_PARSE ", so that the manifest names its table", naming_doubt(node));
    if (dbt->manifest_file && (node->sort != DBT_SOURCE || node->twin == node))
        return take_twins_relation(dbt, node);
    if (node->sort != DBT_SOURCE && naming_override(&dbt->graph))
        return dbt_format(dbt, "the project has its own %s; " RUN_PARSE ", so that the manifest names its table",
                          naming_override(&dbt->graph));
    node->relation = relation_by_rule(dbt, node);
    return node->relation ? NULL : dbt->why_no_schema;
}

/* Compiled SQL spells out relations, and holds the whole text of ephemeral models. */
static void note_staleness(Dbt *dbt, const DbtNode *node)
{
    const DbtNode *twin = node->twin;
    if (!twin || twin == node || node->lacks_file || dbt_is_disabled(node))
        return;
    g_autofree char *own = node->relation ? sql_table(node->relation, NULL) : NULL;
    g_autofree char *compiled = twin->relation ? sql_table(twin->relation, NULL) : NULL;
    bool is_same = dbt_is_ephemeral(twin) ? dbt_is_ephemeral(node) && g_strcmp0(node->sql, twin->sql) == 0
                                          : g_strcmp0(own, compiled) == 0;
    if (!is_same && !dbt->compiled_is_stale)
        dbt->compiled_is_stale = dbt_format(dbt, "the %s %s has changed", dbt_sort_names[node->sort], node->name);
}

static bool has_period(const json_t *freshness, const char *key)
{
    const json_t *age = json_object_get(freshness, key);
    return json_is_object(age)
               ? !doc_is_nothing(json_object_get(age, "count")) || !doc_is_nothing(json_object_get(age, "period"))
               : !doc_is_nothing(age);
}

static void add_freshness(Dbt *dbt, const DbtNode *source)
{
    json_t *freshness = json_object_get(source->config, "freshness");
    g_autoptr(json_t) arguments = json_is_object(freshness) ? json_copy(freshness) : json_object();
    for (const char *const *key = (const char *const[]){ "warn_after", "error_after", NULL }; *key; key++)
        if (!has_period(arguments, *key))
            json_object_del(arguments, *key);
    if (doc_is_nothing(json_object_get(arguments, "filter")))
        json_object_del(arguments, "filter");
    bool is_malformed = !doc_is_nothing(freshness) && !json_is_object(freshness);
    if (!is_malformed && json_object_size(arguments) == (json_object_get(arguments, "filter") != NULL))
        return;
    DbtNode *test =
        dbt_node_new(dbt, DBT_TEST, dbt_format(dbt, "source_freshness_%s_%s", source->source, source->name));
    test->trouble = is_malformed ? "freshness must be a mapping, or null" : dbt_doubt(source, "freshness");
    for (const char *const *key = (const char *const[]){ "loaded_at_field", "loaded_at_query", NULL }; *key; key++) {
        test->trouble = test->trouble ? test->trouble : dbt_doubt(source, *key);
        doc_set_text(arguments, *key, setting(dbt, source, *key));
    }
    test->is_freshness = true;
    test->macro = "source_freshness";
    test->arguments = dbt_keep(dbt, g_steal_pointer(&arguments));
    test->package = source->package;
    test->fqn = dbt_format(dbt, "%s.%s", source->package, test->name);
    test->home = source->key;
    test->path = source->path;
    test->file = source->file;
    test->line = source->line;
    json_object_set_new(test->parents, source->key, json_true());
    if (!dbt_doubt(source, "tags"))
        json_object_set(test->config, "tags", json_object_get(source->config, "tags"));
    dbt_graph_add(dbt, &dbt->graph, test);
}

void dbt_reconcile(Dbt *dbt)
{
    if (dbt->manifest_file)
        join_manifest(dbt);
    else if (!dbt->has_sql_files)
        add_mentioned_models(dbt);
    for (guint i = 0; i < dbt->graph.nodes->len; i++) {
        DbtNode *node = dbt->graph.nodes->pdata[i];
        if (node->sort == DBT_TEST)
            continue;
        const DbtNode *holder = dbt_graph_find(&dbt->graph, node->key);
        if (holder != node && !dbt_is_disabled(node) && node->twin != node)
            problems_refuse(dbt->problems, (Place){ .file = node->file, .line = node->line },
                            "the %s %s is also defined by %s", dbt_sort_names[node->sort], node->name, holder->file);
        node->trouble = find_relation(dbt, node);
        node->relation = node->trouble ? NULL : node->relation;
        note_staleness(dbt, node);
        if (node->sort == DBT_SOURCE && holder == node)
            add_freshness(dbt, node);
    }
}
