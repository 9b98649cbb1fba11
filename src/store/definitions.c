#include "store/definitions.h"

static Rows *write_definition(Store *store, const char *sql, const Definition *definition, const char *caller,
                              GError **error)
{
    return STORE_REQUEST(store, error, sql, { .text = definition->kind }, { .text = definition->name },
                         { .text = definition->version }, { .text = definition->document }, { .text = caller });
}

bool definitions_set(Store *store, const Definition *definition, const char *caller, bool *existed, GError **error)
{
    g_autoptr(Rows) former =
        write_definition(store, "SELECT audit.assay_define($1, $2, $3, $4, $5), audit.assay_commit_durably()",
                         definition, caller, error);
    *existed = former && rows_text(former, 0, 0);
    return former != NULL;
}

bool definitions_keep(Store *store, const Definition *definition, const char *caller, GError **error)
{
    return store_done(write_definition(store,
                                       "INSERT INTO audit.assay_versions (kind, name, version, document, created_by) "
                                       "VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING",
                                       definition, caller, error));
}

char *definitions_document(Store *store, const Definition *definition, GError **error)
{
    g_autoptr(Rows) rows = STORE_REQUEST(
        store, error, "SELECT document FROM audit.assay_versions WHERE (kind, name, version) = ($1, $2, $3)",
        { .text = definition->kind }, { .text = definition->name }, { .text = definition->version });
    if (!rows)
        return NULL;
    if (rows_count(rows) == 0)
        return fail_null(error, ERROR_NOT_FOUND, "the %s \"%s\" has no version %s", definition->kind, definition->name,
                         definition->version);
    return g_strdup(rows_text(rows, 0, 0));
}

gint64 definitions_changes(Store *store, gint64 revision, ChangeReceiver *receive, void *context, GError **error)
{
    g_autoptr(Rows) rows =
        STORE_REQUEST(store, error,
                      "SELECT coalesce(max(revision), 0), NULL, NULL, NULL, NULL FROM audit.assay_definitions "
                      "UNION ALL SELECT revision, kind, name, version, (SELECT document FROM audit.assay_versions v"
                      " WHERE (v.kind, v.name, v.version) = (d.kind, d.name, d.version)) "
                      "FROM audit.assay_definitions d WHERE revision > $1",
                      { .text = store_number((double) revision).text });
    gint64 newest = -1;
    for (int row = 0; rows && row < rows_count(rows); row++) {
        newest = MAX(newest, rows_integer(rows, row, 0));
        Definition changed = { .kind = rows_text(rows, row, 1),
                               .name = rows_text(rows, row, 2),
                               .version = rows_text(rows, row, 3),
                               .document = rows_text(rows, row, 4) };
        if (changed.kind)
            receive(&changed, context);
    }
    return newest;
}
