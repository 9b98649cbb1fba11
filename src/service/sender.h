/* The thread that does what can wait until after a verdict: it empties the outbox, takes the chain's head to the
 * bucket, keeps the bucket's index, and prunes. Alerts have threads of their own, which start and stop with it. */
#pragma once

#include "base/settings.h"
#include "service/alerts.h"
#include "store/store.h"

typedef struct Sender Sender;

Sender *sender_start(Store *store, const Settings *settings, GError **error);
/* Gives what is due a moment to go out. */
void sender_stop(Sender *sender);
void sender_free(Sender *sender);

/* There is something new in the outbox. */
void sender_wake(Sender *sender);

Alerts *sender_alerts(const Sender *sender);
bool sender_uploads(const Sender *sender);

/* Where a job's report is to go; all NULL if nowhere. */
typedef struct {
    const char *bucket;
    char *key;
    char *full_key;
} Destination;

Destination sender_destination(const Sender *sender, const char *job, gint64 finished);
void destination_clear(Destination *destination);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Destination, destination_clear)
