/* What finished jobs still owe to the outside. Each entry is delivered at least once. */
#pragma once

#include "base/doc.h"
#include "store/store.h"

typedef struct {
    char *job;
    char *kind;
    char *target;  /* for a report, its key; for an alert, a name in the settings */
    json_t *about; /* of an alert: see the table */
    int attempts;  /* this one included */
} Delivery;

void delivery_free(Delivery *delivery);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Delivery, delivery_free)

/* The entry of this kind that has been due longest, which is then not due for that many seconds. NULL if none is. */
bool outbox_take(Store *store, const char *kind, double lease_seconds, Delivery **delivery, GError **error);

/* The same for one target's alerts, which are given in order. */
bool outbox_take_alert(Store *store, const char *target, double lease_seconds, Delivery **delivery, GError **error);

/* Makes the alerts that a target has refused due now. */
bool outbox_hasten_alerts(Store *store, const char *target, GError **error);

/* Gives up the alerts that are older than this, and logs each. */
bool outbox_drop_alerts(Store *store, int days, GError **error);

/* It has been delivered. */
bool outbox_remove(Store *store, const Delivery *delivery, GError **error);

/* `cause` is ERROR_UNAVAILABLE or ERROR_STOPPED unless the receiver refused. */
bool outbox_postpone(Store *store, const Delivery *delivery, double seconds, const GError *cause, GError **error);

/* Delivers a row that found audit.pipeline_run_log locked. */
bool outbox_log_run(Store *store, const Delivery *delivery, GError **error);
