#include "readers/shelf.h"

#include "base/each.h"
#include "readers/checkpoint.h"
#include "readers/document_file.h"

static bool is_checkpoint(const json_t *document)
{
    return checkpoint_recognizes(document) && !json_object_get(document, "expectations");
}

static void *read_checkpoint(Origin origin, const char *name, GPtrArray *problems)
{
    return checkpoint_read(origin, name, problems);
}

static bool is_definition(const json_t *document)
{
    return json_object_get(document, "data") && json_object_get(document, "suite");
}

static void *read_definition(Origin origin, G_GNUC_UNUSED const char *name, GPtrArray *problems)
{
    Spot root = spot_root(origin, problems);
    return gx_definition_test(&root) ? json_incref(root.value) : NULL;
}

static void release_definition(void *definition)
{
    json_decref(definition);
}

static bool is_suite(const json_t *document)
{
    return json_object_get(document, "expectations") != NULL;
}

static void *read_suite(Origin origin, const char *name, GPtrArray *problems)
{
    return suite_read(origin, name, problems);
}

const ShelfSort shelf_sorts[SHELF_COUNT] = {
    [SHELF_CHECKPOINTS] = { .noun = "checkpoint",
                            .folders = { "checkpoints" },
                            .store_key = "checkpoint_store_name",
                            .store_name = "checkpoint_store",
                            .recognizes = is_checkpoint,
                            .read = read_checkpoint,
                            .release = (GDestroyNotify) checkpoint_unref },
    [SHELF_DEFINITIONS] = { .noun = "validation definition",
                            .folders = { "validation_definitions" },
                            .store_key = "validation_definition_store_name",
                            .store_name = "validation_definition_store",
                            .recognizes = is_definition,
                            .read = read_definition,
                            .release = release_definition },
    [SHELF_SUITES] = { .noun = "suite",
                       .folders = { "expectations", "suites" },
                       .store_key = "expectations_store_name",
                       .store_name = "expectations_store",
                       .recognizes = is_suite,
                       .read = read_suite,
                       .release = (GDestroyNotify) suite_unref },
};

static void shelved_drop_item(Shelved *shelved)
{
    if (shelved->item && !shelved->alias)
        shelved->sort->release(shelved->item);
    shelved->item = NULL;
}

static void shelved_free(void *pointer)
{
    Shelved *shelved = pointer;
    shelved_drop_item(shelved);
    g_free(shelved->file);
    g_free(shelved->broken);
    g_free(shelved);
}

typedef struct {
    const ShelfSort *sort;
    GHashTable *shelf;
    json_t *aliases; /* the name inside a file, to the names of all the files that have it */
    GPtrArray *problems;
} Shelving;

static void note_alias(Shelving *shelving, const json_t *document, const char *name)
{
    const char *own = doc_get_text(document, "name");
    if (!own && is_suite(document))
        own = doc_get_text(document, "expectation_suite_name");
    if (!own || g_str_equal(own, name))
        return;
    if (!json_object_get(shelving->aliases, own))
        json_object_set_new(shelving->aliases, own, json_array());
    json_array_append_new(json_object_get(shelving->aliases, own), doc_new_text(name));
}

static void shelve_file(Shelving *shelving, const char *path, const char *name)
{
    GPtrArray *problems = problems_new();
    Shelved *shelved = g_hash_table_lookup(shelving->shelf, name);
    if (shelved) {
        problems_refuse(problems, (Place){ .file = path }, "the %s \"%s\" is also defined by %s", shelving->sort->noun,
                        name, shelved->file);
        shelved_drop_item(shelved);
    } else {
        shelved = g_new(Shelved, 1);
        *shelved = (Shelved){ .file = g_strdup(path), .sort = shelving->sort };
        g_hash_table_insert(shelving->shelf, g_strdup(name), shelved);
        g_autoptr(DocumentFile) file = document_file_read(path, problems);
        if (file) {
            shelved->item = shelving->sort->read(document_file_origin(file), name, problems);
            note_alias(shelving, file->document, name);
        }
    }
    if (!shelved->item && !shelved->broken)
        shelved->broken = problems_summarize(problems);
    g_ptr_array_extend_and_steal(shelving->problems, problems);
}

static void shelve_folder(Shelving *shelving, const char *folder)
{
    g_autoptr(GPtrArray) files = document_files_under(folder, shelving->problems);
    EACH (const char, relative, files) {
        g_autofree char *path = g_build_filename(folder, relative, NULL);
        g_autofree char *name = document_name_of_path(relative);
        shelve_file(shelving, path, name);
    }
}

/* GX goes by a file's path. The name inside it serves too, unless another file has that name. */
static void shelve_aliases(Shelving *shelving)
{
    const char *alias = NULL;
    json_t *names = NULL;
    json_object_foreach (shelving->aliases, alias, names) {
        if (g_hash_table_contains(shelving->shelf, alias))
            continue;
        const Shelved *first = g_hash_table_lookup(shelving->shelf, doc_text(json_array_get(names, 0)));
        Shelved shelved = { .file = g_strdup(first->file), .alias = true, .sort = shelving->sort };
        if (json_array_size(names) > 1) {
            const Shelved *second = g_hash_table_lookup(shelving->shelf, doc_text(json_array_get(names, 1)));
            shelved.broken = g_strdup_printf("both %s and %s call themselves \"%s\"", first->file, second->file, alias);
            problems_remark(shelving->problems, (Place){ 0 }, "%s, so only their paths name them", shelved.broken);
        } else {
            shelved.item = first->item;
            shelved.broken = g_strdup(first->broken);
        }
        g_hash_table_insert(shelving->shelf, g_strdup(alias), g_memdup2(&shelved, sizeof shelved));
    }
}

static bool has_folder(const char *root, const char *name)
{
    g_autofree char *path = g_build_filename(root, name, NULL);
    return g_file_test(path, G_FILE_TEST_IS_DIR);
}

GHashTable *shelf_read(const ShelfSort *sort, const char *root, const GxConfig *config, GPtrArray *problems)
{
    g_autoptr(json_t) aliases = json_object();
    Shelving shelving = { .sort = sort,
                          .shelf = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, shelved_free),
                          .aliases = aliases,
                          .problems = problems };
    /* A store's folder replaces the one that GX would have made, which is the first of the usual ones. */
    g_autofree char *store = gx_config_store_folder(config, sort->store_key, sort->store_name, problems);
    g_autofree char *canonical_store = store ? g_canonicalize_filename(store, NULL) : NULL;
    if (store && has_folder(store, ""))
        shelve_folder(&shelving, store);
    for (const char *const *usual = sort->folders + (store != NULL); root && *usual; usual++) {
        g_autofree char *folder = g_build_filename(root, *usual, NULL);
        g_autofree char *canonical = g_canonicalize_filename(folder, NULL);
        if (has_folder(root, *usual) && g_strcmp0(canonical, canonical_store) != 0)
            shelve_folder(&shelving, folder);
    }
    shelve_aliases(&shelving);
    return shelving.shelf;
}

char *shelves_find_config(const char *root)
{
    static const char *const names[] = { "great_expectations.yml", "great_expectations.yaml" };
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autofree char *path = g_build_filename(root, names[i], NULL);
        if (g_file_test(path, G_FILE_TEST_EXISTS))
            return g_steal_pointer(&path);
    }
    return NULL;
}

bool shelves_are_in(const char *root)
{
    g_autofree char *config = shelves_find_config(root);
    bool found = config != NULL;
    for (size_t i = 0; i < SHELF_COUNT; i++)
        for (const char *const *usual = shelf_sorts[i].folders; *usual; usual++)
            found |= has_folder(root, *usual);
    return found;
}

char *shelves_find_root(const char *folder)
{
    static const char *const places[] = { "", "gx", "great_expectations" };
    /* A config outweighs the usual folders: a repository may well have a checkpoints/ of another sort. */
    g_autofree char *unconfigured = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        g_autofree char *root = g_build_filename(folder, places[i], NULL);
        g_autofree char *config = shelves_find_config(root);
        if (config)
            return g_steal_pointer(&root);
        if (!unconfigured && shelves_are_in(root))
            unconfigured = g_steal_pointer(&root);
    }
    return unconfigured ? g_steal_pointer(&unconfigured) : g_strdup(folder);
}
