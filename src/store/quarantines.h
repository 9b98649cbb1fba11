/* The quarantines that jobs have written to. */
#pragma once

#include "base/doc.h"
#include "store/store.h"

enum { QUARANTINES_LISTED = 500 };

/* Each quarantine as of its last job, those with the oldest rows first: a list of { "datasource", "table", "size",
 * "oldest_at", "oldest_age_seconds", "job", "finished_at", "rows", "published_to", "published", "refusal" }. */
json_t *quarantines_list(Store *store, GError **error);
