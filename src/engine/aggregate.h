/* The SQL lane: counts, sums and extremes, as columns of one SELECT whose answers for each chunk are then merged. */
#pragma once

#include "checks/metric.h"
#include "engine/snapshot.h"

typedef struct Aggregate Aggregate;

bool metric_is_aggregate(const Metric *metric);

Aggregate *aggregate_new(Metric *metric, guint chunks);
void aggregate_free(Aggregate *aggregate);

/* Adds one column to a select list. */
void aggregate_append(const Aggregate *aggregate, GString *sql);

/* The rows of one chunk, and the connection that read them. */
typedef struct {
    Db *db;
    guint number;
    const char *from;
    const char *where;
} Chunk;

/* Takes that column's value, from any thread. If the chunk has samples that are still wanted, reads it again for them:
 * an aggregate that gathered them would hold every failing row. */
bool aggregate_take(Aggregate *aggregate, const Chunk *chunk, const char *value, GError **error);

/* With every chunk taken. */
bool aggregate_end(Aggregate *aggregate, Snapshot *snapshot, GError **error);
