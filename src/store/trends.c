#include "store/trends.h"

#include <string.h>

json_t *trends_of_check(Store *store, const char *series, const char *check, int runs, GError **error)
{
    g_autoptr(Rows) rows = STORE_REQUEST(store, error, "SELECT audit.assay_trend($1, $2, $3)", { .text = series },
                                         { .text = check }, { .text = store_number(MIN(runs, TREND_MAX_RUNS)).text });
    const char *text = rows ? rows_text(rows, 0, 0) : NULL;
    return text ? doc_parse(text, strlen(text), DOC_JSON, NULL, error) : NULL;
}
