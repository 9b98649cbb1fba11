/* The quarantines that jobs have written to. */
#pragma once

#include "base/doc.h"
#include "store/store.h"

enum { QUARANTINES_LISTED = 500 };

/* Each quarantine as it was last counted, those with the oldest rows first: a list of { "datasource", "table", "size",
 * "oldest_at", "oldest_age_seconds", "job", "finished_at", "rows", "published_to", "published", "refusal" }. */
json_t *quarantines_list(Store *store, GError **error);

/* The one that has gone longest without a count, if that is over a minute; else no row. For a minute no other caller
 * gets it. */
Rows *quarantines_take_stale(Store *store, GError **error);
enum { STALE_DATASOURCE, STALE_TABLE, STALE_JOB };
/* Unless a job has been there since it was taken. `oldest` is a moment. */
bool quarantines_note_size(Store *store, const Rows *stale, gint64 size, gint64 oldest, GError **error);
