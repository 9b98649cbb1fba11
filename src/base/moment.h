/* A moment is microseconds since 1970 in UTC, as g_get_real_time() gives it. */
#pragma once

#include <glib.h>

/* "2027-01-01T09:30:00.250000Z" */
char *moment_format(gint64 moment);

/* Seconds since a reading of g_get_monotonic_time(). */
double moment_seconds_since(gint64 started);
