/* The SQL lane: counts, sums and extremes, as columns of one SELECT whose answers for each chunk are then merged. */
#pragma once

#include "checks/metric.h"
#include "engine/snapshot.h"

typedef struct Aggregate Aggregate;

bool metric_is_aggregate(const Metric *metric);

Aggregate *aggregate_new(Metric *metric, guint chunks);
void aggregate_free(Aggregate *aggregate);

/* Adds ", value, samples" to a select list. Samples are gathered only over a chunk of pages, whose size bounds them. */
enum { AGGREGATE_COLUMNS = 2 };
void aggregate_append(Aggregate *aggregate, bool paged, guint chunk, GString *sql);
/* Takes those two columns, from any thread. */
void aggregate_take(Aggregate *aggregate, guint chunk, const char *value, const char *samples);

/* With every chunk taken: merges them, and fetches any samples still owed. */
bool aggregate_end(Aggregate *aggregate, Snapshot *snapshot, const char *from, const char *where, GError **error);
