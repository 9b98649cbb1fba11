/* Dates in free form, read as Python's dateutil.parser.parse reads them. Safe from any thread. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* The text is valid UTF-8 and need not end in a NUL. Parts that it leaves out come from midnight of `today`, a moment.
 */
bool date_text_is_readable(const char *text, size_t length, gint64 today);

/* "2016-01-02T00:00:00", with microseconds and an offset ("+05:30") where the text gives them; NULL if unreadable. */
char *date_text_to_iso(const char *text, size_t length, gint64 today);

/* The same for a date that someone wrote as a constant: it must give its year, and "2020-06" is the first of June. */
char *date_text_to_full_iso(const char *text);
