/* Counts the values that a check's own test finds bad. */
#include "base/error.h"
#include "engine/fold.h"
#include "engine/picks.h"

#include <stdatomic.h>

typedef struct {
    gint64 bad;
    char apart[CACHE_LINE];
} Worker;

typedef struct {
    Fold fold;
    Picks *picks;
    atomic_bool gave_up;
    guint worker_count;
    Worker workers[];
} TestFold;

static void add(Fold *fold, Lane lane, const char *value, size_t length)
{
    TestFold *self = (TestFold *) fold;
    const ValueTest *test = &fold->metric->test;
    if (atomic_load_explicit(&self->gave_up, memory_order_relaxed))
        return;
    ValueVerdict verdict = test->judge(test->state, value, length);
    if (verdict == VALUE_GOOD)
        return;
    if (verdict == VALUE_UNKNOWN)
        atomic_store(&self->gave_up, true);
    self->workers[lane.worker].bad++;
    if (picks_want(self->picks, lane.chunk))
        picks_add(self->picks, lane.chunk, value, length, NULL);
}

static FoldEnd end(Fold *fold)
{
    TestFold *self = (TestFold *) fold;
    for (guint i = 0; i < self->worker_count; i++)
        fold->metric->count += self->workers[i].bad;
    if (atomic_load(&self->gave_up))
        fail(&fold->metric->error, ERROR_LIMIT,
             "a value reached the limit on matching or nesting, so it is not known whether it holds");
    return FOLD_DONE;
}

static void release(Fold *fold)
{
    picks_free(((TestFold *) fold)->picks);
    g_free(fold);
}

Fold *fold_test_new(Metric *metric, guint workers, size_t allowance G_GNUC_UNUSED)
{
    TestFold *self = g_malloc0(sizeof *self + workers * sizeof(Worker));
    self->fold = (Fold){ .metric = metric, .sql = metric->question.value, .add = add, .end = end, .free = release };
    self->picks = picks_new(metric);
    self->worker_count = workers;
    return &self->fold;
}
