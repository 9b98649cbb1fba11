#include "engine/aggregate.h"

#include "engine/picks.h"
#include "pg/sql.h"

#include <stdatomic.h>

static const char *const functions[] = {
    [METRIC_COUNT] = "count", [METRIC_SUM] = "sum", [METRIC_MIN] = "min", [METRIC_MAX] = "max"
};

struct Aggregate {
    Metric *metric;
    Picks *picks; /* NULL unless it wants samples */
    _Atomic gint64 count;
    GPtrArray *parts; /* a sum's or an extreme's text for each chunk */
};

bool metric_is_aggregate(const Metric *metric)
{
    return metric->question.type < G_N_ELEMENTS(functions);
}

Aggregate *aggregate_new(Metric *metric, guint chunks)
{
    Aggregate *aggregate = g_new0(Aggregate, 1);
    aggregate->metric = metric;
    aggregate->picks = metric->question.sample ? picks_new(metric) : NULL;
    aggregate->parts = g_ptr_array_new_with_free_func(g_free);
    if (metric->question.type != METRIC_COUNT)
        g_ptr_array_set_size(aggregate->parts, (int) chunks);
    return aggregate;
}

void aggregate_free(Aggregate *aggregate)
{
    g_clear_pointer(&aggregate->picks, picks_free);
    g_ptr_array_unref(aggregate->parts);
    g_free(aggregate);
}

void aggregate_append(const Aggregate *aggregate, GString *sql)
{
    const Question *question = &aggregate->metric->question;
    g_string_append_printf(sql, ",\n  %s(%s)", functions[question->type], question->value ? question->value : "*");
    if (question->filter)
        g_string_append_printf(sql, " FILTER (WHERE %s)", question->filter);
    g_string_append(sql, "::text");
}

bool aggregate_take(Aggregate *aggregate, const Chunk *chunk, const char *value, GError **error)
{
    if (aggregate->parts->len) {
        aggregate->parts->pdata[chunk->number] = g_strdup(value);
        return true;
    }
    gint64 count = g_ascii_strtoll(value, NULL, 10);
    aggregate->count += count;
    if (count == 0 || !aggregate->picks || !picks_want(aggregate->picks, chunk->number))
        return true;

    const Question *question = &aggregate->metric->question;
    g_autofree char *from = sql_from(chunk->from, chunk->where, question->filter);
    g_autofree char *sql =
        g_strdup_printf("SELECT %s, %s %s LIMIT %d", question->sample,
                        question->sample_key ? question->sample_key : "NULL", from, (int) MIN(count, SAMPLE_COUNT));
    g_autoptr(Rows) samples = db_query(chunk->db, sql, error);
    for (int row = 0; samples && row < rows_count(samples); row++)
        if (rows_text(samples, row, 0))
            picks_add(aggregate->picks, chunk->number, rows_text(samples, row, 0), rows_length(samples, row, 0),
                      rows_text(samples, row, 1));
    return samples != NULL;
}

/* Only the server knows how every type adds and sorts. */
static bool merge_parts(Aggregate *aggregate, Snapshot *snapshot, GError **error)
{
    Metric *metric = aggregate->metric;
    if (aggregate->parts->len == 1) {
        metric->text = g_steal_pointer(&aggregate->parts->pdata[0]);
        return true;
    }
    g_autoptr(GString) sql = g_string_new(NULL);
    g_string_printf(sql, "SELECT %s(part)::text FROM unnest(ARRAY[NULL", functions[metric->question.type]);
    for (guint i = 0; i < aggregate->parts->len; i++) {
        g_autofree char *part = aggregate->parts->pdata[i] ? sql_literal(aggregate->parts->pdata[i]) : NULL;
        if (part)
            g_string_append_printf(sql, ", %s", part);
    }
    g_string_append_printf(sql, "]::%s[]) AS part", metric->question.value_type);
    g_autoptr(Rows) merged = snapshot_query(snapshot, sql->str, error);
    metric->text = merged ? g_strdup(rows_text(merged, 0, 0)) : NULL;
    return merged != NULL;
}

bool aggregate_end(Aggregate *aggregate, Snapshot *snapshot, GError **error)
{
    aggregate->metric->count = aggregate->count;
    return !aggregate->parts->len || merge_parts(aggregate, snapshot, error);
}
