#include "store/outbox.h"

#include "base/log.h"

void delivery_free(Delivery *delivery)
{
    g_free(delivery->job);
    g_free(delivery->kind);
    g_free(delivery->target);
    g_free(delivery);
}

bool outbox_take(Store *store, const char *kind, double lease_seconds, Delivery **delivery, GError **error)
{
    g_autoptr(Rows) rows =
        STORE_WORK(store, error, "SELECT job_id, target, attempts FROM audit.assay_take_delivery($1, $2)",
                   { .text = kind }, { .text = store_number(lease_seconds).text });
    *delivery = NULL;
    if (rows && rows_count(rows)) {
        *delivery = g_new(Delivery, 1);
        **delivery = (Delivery){ .job = g_strdup(rows_text(rows, 0, 0)),
                                 .kind = g_strdup(kind),
                                 .target = g_strdup(rows_text(rows, 0, 1)),
                                 .attempts = (int) rows_integer(rows, 0, 2) };
    }
    return rows != NULL;
}

bool outbox_postpone(Store *store, const Delivery *delivery, double seconds, const GError *cause, GError **error)
{
    bool refused = cause->code != ERROR_UNAVAILABLE && cause->code != ERROR_STOPPED;
    g_autofree char *message = g_utf8_make_valid(cause->message, -1);
    return store_done(STORE_WORK(
        store, error,
        "UPDATE audit.assay_outbox SET due_at = now() + make_interval(secs => $4), refused = $5, last_error = $6 "
        "WHERE (job_id, kind, target) = ($1, $2, $3)",
        { .text = delivery->job }, { .text = delivery->kind }, { .text = delivery->target },
        { .text = store_number(seconds).text }, { .text = refused ? "t" : "f" }, { .text = message }));
}

bool outbox_log_run(Store *store, const Delivery *delivery, GError **error)
{
    g_autoptr(Rows) rows = STORE_WORK(store, error, "SELECT refusal, locked FROM audit.assay_log_run_later($1)",
                                      { .text = delivery->job });
    if (!rows)
        return false;
    const char *refusal = rows_text(rows, 0, 0);
    if (rows_flag(rows, 0, 1))
        return fail(error, ERROR_UNAVAILABLE, "%s", refusal);
    if (refusal)
        log_warning("run_log.refused", "job", delivery->job, "table", delivery->target, "error", refusal);
    return true;
}
