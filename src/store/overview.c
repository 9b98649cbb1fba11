#include "store/overview.h"

// clang-format off
#define AGE(moment) "extract(epoch FROM now() - " moment ")::bigint AS age_seconds"

static const char select_checkpoints[] =
    "SELECT coalesce(json_agg(c ORDER BY number), '[]') FROM ("
    " SELECT number, name, job_id AS job, v.status, " AGE("v.finished_at") ", " STORE_MOMENT("passed_at") " AS passed_at,"
    "  run_id, share -> 'warnings' AS warnings, share -> 'rows' ->> 0 AS rows,"
    "  json_array_length(share -> 'rows') - 1 AS other_rows, recent,"
    "  name IN (SELECT unnest(q.checkpoints) FROM audit.assay_queue q) AS is_under_way,"
    "  (SELECT max((SELECT changed_at FROM audit.assay_succession s WHERE (s.kind, s.name) = (d.kind, d.name)"
    "               ORDER BY position DESC LIMIT 1))"
    "   FROM (SELECT 'checkpoint', name UNION ALL SELECT 'suite', json_array_elements_text(share -> 'suites'))"
    "    AS d (kind, name)) > coalesce(submitted_at, v.finished_at) AS has_changed"
    " FROM json_array_elements_text($1) WITH ORDINALITY AS names (name, number)"
    " LEFT JOIN audit.assay_checkpoint_verdicts v ON checkpoint = name"
    " LEFT JOIN LATERAL (SELECT run_id, submitted_at FROM audit.assay_jobs WHERE id = job_id LIMIT 1) j ON true) c";

static const char select_queue[] =
    "WITH jobs AS (SELECT id, CASE WHEN lease_until > now() THEN 'running' ELSE 'queued' END AS state, run_id,"
    "  requested_by, checkpoints, lane, attempts, submitted_at, " AGE("submitted_at") " FROM audit.assay_queue) "
    "SELECT json_build_object("
    " 'running', count(*) FILTER (WHERE state = 'running'), 'queued', count(*) FILTER (WHERE state = 'queued'),"
    " 'jobs', (SELECT json_agg(j) FROM (SELECT * FROM jobs ORDER BY state DESC, submitted_at LIMIT 200) j),"
    " 'deliveries', (SELECT json_agg(d) FROM ("
    "  SELECT kind, count(*) AS waiting, count(*) FILTER (WHERE refused) AS refused, " AGE("min(created_at)")
    "  FROM audit.assay_outbox GROUP BY kind ORDER BY kind) d)) FROM jobs";
// clang-format on

json_t *overview_checkpoints(Store *store, const json_t *names, GError **error)
{
    g_autofree char *list = doc_dump(names, DOC_COMPACT);
    return store_document(STORE_REQUEST(store, error, select_checkpoints, { .text = list }), error);
}

json_t *overview_queue(Store *store, GError **error)
{
    return store_document(store_query(store, STORE_FOR_REQUESTS, select_queue, NULL, 0, error), error);
}
