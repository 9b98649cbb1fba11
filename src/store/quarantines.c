#include "store/quarantines.h"

// clang-format off
static const char select_quarantines[] =
    "SELECT coalesce(json_agg(q), '[]') FROM (SELECT datasource, name AS \"table\", size, "
    STORE_MOMENT("oldest_at") " AS oldest_at, floor(extract(epoch FROM now() - oldest_at))::int8 AS oldest_age_seconds, "
    "job_id AS job, " STORE_MOMENT("finished_at") " AS finished_at, added AS rows, published_to, published, refusal "
    "FROM audit.assay_quarantines AS known ORDER BY known.oldest_at, known.finished_at DESC LIMIT $1) AS q";
// clang-format on

json_t *quarantines_list(Store *store, GError **error)
{
    return store_document(
        STORE_REQUEST(store, error, select_quarantines, { .text = store_number(QUARANTINES_LISTED).text }), error);
}
