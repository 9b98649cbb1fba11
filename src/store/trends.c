#include "store/trends.h"

#include <string.h>

/* Takes the rows, which may be NULL. */
static json_t *document_in(Rows *answer, GError **error)
{
    g_autoptr(Rows) rows = answer;
    const char *text = rows ? rows_text(rows, 0, 0) : NULL;
    return text ? doc_parse(text, strlen(text), DOC_JSON, NULL, error) : NULL;
}

json_t *trends_of_check(Store *store, const char *series, const char *check, int runs, GError **error)
{
    return document_in(STORE_REQUEST(store, error, "SELECT audit.assay_trend($1, $2, $3)", { .text = series },
                                     { .text = check }, { .text = store_number(MIN(runs, TREND_MAX_RUNS)).text }),
                       error);
}

json_t *trends_lessons(Store *store, const json_t *wishes, GError **error)
{
    g_autofree char *wanted = doc_dump(wishes, DOC_COMPACT);
    return document_in(STORE_WORK(store, error, "SELECT audit.assay_lessons($1)", { .text = wanted }), error);
}
