/* Tells systemd the daemon's state. Outside systemd, or built without libsystemd, these do nothing. */
#pragma once

#include <glib.h>

void notify_ready(const char *url);
void notify_reloading(void);
/* Also asks for enough time to drain. */
void notify_stopping(double drain_seconds);

/* For the watchdog, which must hear it at least once in each interval of microseconds. */
void notify_alive(void);
gint64 notify_alive_interval(void);
