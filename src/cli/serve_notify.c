#include "cli/serve_notify.h"

#include <inttypes.h>

#ifdef HAVE_SYSTEMD
#include <systemd/sd-daemon.h>
#else
#define sd_notify(unset, state) ((void) (state))
#define sd_watchdog_enabled(unset, microseconds) 0
#endif

/* For handing jobs back, after the drain. */
enum { STOP_MARGIN_SECONDS = 30 };

void notify_ready(const char *url)
{
    g_autofree char *state = g_strconcat("READY=1\nSTATUS=Listening on ", url, NULL);
    sd_notify(0, state);
}

void notify_reloading(void)
{
    g_autofree char *state = g_strdup_printf("RELOADING=1\nMONOTONIC_USEC=%" G_GINT64_FORMAT, g_get_monotonic_time());
    sd_notify(0, state);
}

void notify_stopping(double drain_seconds)
{
    g_autofree char *state = g_strdup_printf("STOPPING=1\nSTATUS=Draining\nEXTEND_TIMEOUT_USEC=%.0f",
                                             (drain_seconds + STOP_MARGIN_SECONDS) * G_USEC_PER_SEC);
    sd_notify(0, state);
}

/* 0 if there is no watchdog. */
static gint64 watchdog_timeout(void)
{
    uint64_t microseconds = 0;
    return sd_watchdog_enabled(0, &microseconds) > 0 ? (gint64) microseconds : 0;
}

void notify_alive(void)
{
    if (watchdog_timeout())
        sd_notify(0, "WATCHDOG=1");
}

gint64 notify_alive_interval(void)
{
    gint64 timeout = watchdog_timeout();
    return timeout ? timeout / 3 : G_TIME_SPAN_HOUR;
}
