#include "base/moment.h"

char *moment_format(gint64 moment)
{
    g_autoptr(GDateTime) epoch = g_date_time_new_from_unix_utc(0);
    g_autoptr(GDateTime) time = g_date_time_add(epoch, moment);
    return g_date_time_format(time, "%Y-%m-%dT%H:%M:%S.%fZ");
}

double moment_seconds_since(gint64 started)
{
    return (double) (g_get_monotonic_time() - started) / G_USEC_PER_SEC;
}
