#include "engine/aggregate.h"

#include "engine/picks.h"
#include "pg/sql.h"

#include <stdatomic.h>
#include <string.h>

static const char *const functions[] = { [METRIC_COUNT] = "count", [METRIC_SUM] = "sum", [METRIC_MIN] = "min", [METRIC_MAX] = "max" };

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

void aggregate_append(Aggregate *aggregate, bool paged, guint chunk, GString *sql)
{
    const Question *question = &aggregate->metric->question;
    bool sampling = paged && aggregate->picks && picks_want(aggregate->picks, chunk);
    const char *value = question->value ? question->value : "*";
    g_autoptr(GString) call = g_string_new(NULL);
    g_string_printf(call, "%s(%s)", sampling ? "array_agg" : functions[question->type], sampling ? question->sample : value);
    if (question->filter)
        g_string_append_printf(call, " FILTER (WHERE %s)", question->filter);

    /* The server computes two equal calls once, so samples cost nothing where no row is counted. */
    if (sampling)
        g_string_append_printf(sql, ", cardinality(%s)::text, to_json((%s)[1:%d])", call->str, call->str, SAMPLE_COUNT);
    else
        g_string_append_printf(sql, ", %s::text, NULL", call->str);
}

void aggregate_take(Aggregate *aggregate, guint chunk, const char *value, const char *samples)
{
    if (aggregate->parts->len)
        aggregate->parts->pdata[chunk] = g_strdup(value);
    else if (value)
        aggregate->count += g_ascii_strtoll(value, NULL, 10);

    g_autoptr(json_t) texts = samples ? doc_parse(samples, strlen(samples), DOC_JSON, NULL, NULL) : NULL;
    for (size_t i = 0; i < json_array_size(texts); i++) {
        const char *text = doc_text(json_array_get(texts, i));
        if (text)
            picks_add(aggregate->picks, chunk, text, strlen(text));
    }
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

bool aggregate_end(Aggregate *aggregate, Snapshot *snapshot, const char *from, const char *where, GError **error)
{
    Metric *metric = aggregate->metric;
    if (aggregate->parts->len)
        return merge_parts(aggregate, snapshot, error);
    metric->count = aggregate->count;
    if (!aggregate->picks || metric->count == 0 || metric->samples->len)
        return true;

    g_autofree char *rows = sql_from(from, where, metric->question.filter);
    g_autofree char *sql = g_strdup_printf("SELECT %s %s LIMIT %d", metric->question.sample, rows, (int) MIN(metric->count, SAMPLE_COUNT));
    g_autoptr(Rows) samples = snapshot_query(snapshot, sql, error);
    for (int row = 0; samples && row < rows_count(samples); row++)
        if (rows_text(samples, row, 0))
            g_ptr_array_add(metric->samples, g_strdup(rows_text(samples, row, 0)));
    return samples != NULL;
}
