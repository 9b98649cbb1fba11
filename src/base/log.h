/* One line on standard error for each event, as key=value pairs. Any thread may log. */
#pragma once

#include <glib.h>

/* The arguments after the event are pairs of key and text. A pair whose text is NULL is left out.
 *     log_info("job.finished", "job", id, "status", "PASS"); */
#define log_info(...) log_event("info", __VA_ARGS__, NULL)
#define log_warning(...) log_event("warning", __VA_ARGS__, NULL)
#define log_error(...) log_event("error", __VA_ARGS__, NULL)

void log_event(const char *level, const char *event, ...) G_GNUC_NULL_TERMINATED;
