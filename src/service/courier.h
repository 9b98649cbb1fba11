/* The thread that delivers one target's alerts, in order. Each target has its own, so that a receiver that hangs holds
 * up nothing else. */
#pragma once

#include "base/alert_target.h"
#include "store/store.h"

typedef struct Courier Courier;

/* Borrows the target and the address. NULL if no thread can be started. */
Courier *courier_start(Store *store, const AlertTarget *target, const char *public_url);
void courier_wake(Courier *courier);

/* Has it end once nothing is due. */
void courier_close(Courier *courier);
/* Waits for that, cuts it short at this monotonic time, and frees it. */
void courier_end(Courier *courier, gint64 deadline);
