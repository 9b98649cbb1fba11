#include "engine/lookup.h"

#include "base/each.h"
#include "engine/key_hash.h"

#include <string.h>

/* A longer key, or one that holds the separator, is left out, and so is never found. */
#define PACKED_KEYS                                                                                                    \
    "SELECT count(*), CASE WHEN octet_length(string_agg(key, chr(1))) < %zu THEN "                                     \
    "string_agg(key, chr(1)) || chr(1) END FROM (SELECT * FROM (%s) AS keys (key) WHERE octet_length(key) <= 64 AND "  \
    "strpos(key COLLATE \"C\", chr(1)) = 0 LIMIT %zu) AS keys"
enum { SEPARATOR = 1, MOST_BYTES = 256 << 20, BYTES_A_KEY = 48, KEYS_A_PAGE = 50 };

typedef struct {
    Rows *answer;
    const char *pack; /* each key, and the separator after it */
    size_t length;
    guint32 *starts; /* open addressing: a key's place in the pack, from 1 */
    size_t mask;
} Keys;

static void keys_free(void *pointer)
{
    Keys *keys = pointer;
    rows_free(keys->answer);
    g_free(keys->starts);
    g_free(keys);
}

/* The slot that holds the key, or the empty one where it belongs. The key has no separator in it. */
static guint32 *slot_of(const Keys *keys, const char *key, size_t length)
{
    for (size_t at = key_hash(key, length);; at++) {
        guint32 *slot = &keys->starts[at & keys->mask];
        size_t start = *slot - (size_t) 1;
        if (!*slot || (start + length < keys->length && keys->pack[start + length] == SEPARATOR &&
                       memcmp(keys->pack + start, key, length) == 0))
            return slot;
    }
}

static ValueVerdict judge(const void *keys, const char *text, size_t length)
{
    return !memchr(text, SEPARATOR, length) && *slot_of(keys, text, length) ? VALUE_GOOD : VALUE_BAD;
}

/* Takes the answer. */
static Keys *keys_new(Rows *answer)
{
    size_t slots = (size_t) 2 << g_bit_storage((gulong) rows_integer(answer, 0, 0));
    Keys *keys = g_new(Keys, 1);
    *keys = (Keys){ answer, rows_text(answer, 0, 1), rows_length(answer, 0, 1), g_new0(guint32, slots), slots - 1 };
    for (size_t start = 0, length = 0; start < keys->length; start += length + 1) {
        const char *key = keys->pack + start;
        length = (size_t) ((const char *) memchr(key, SEPARATOR, keys->length - start) - key);
        *slot_of(keys, key, length) = (guint32) start + 1;
    }
    return keys;
}

/* NULL if they would not fit, or outnumber the rows that ask for them. An error is left for the join to report. */
static Keys *fetch(Asset *asset, const char *query, size_t allowance)
{
    size_t pages = (size_t) asset->chunk_pages * (asset->chunk_starts->len + 1);
    size_t most = MIN(allowance / BYTES_A_KEY, pages * KEYS_A_PAGE);
    /* The connection's buffer holds the pack too. */
    g_autofree char *sql = g_strdup_printf(PACKED_KEYS, allowance / 3, query, most);
    g_autoptr(GError) error = NULL;
    gint64 started = g_get_monotonic_time();
    g_autoptr(Rows) answer =
        asset_vet(asset, asset->snapshot, sql, &error) ? snapshot_query(asset->snapshot, sql, &error) : NULL;
    asset_note_scan(asset, sql, started, 1);
    if (!snapshot_settle(asset->snapshot, true, &error) || (size_t) rows_integer(answer, 0, 0) >= most ||
        !rows_text(answer, 0, 1))
        return NULL;
    return keys_new(g_steal_pointer(&answer));
}

static bool is_lookup(const Metric *metric)
{
    return metric->question.type == METRIC_TEST && metric->question.other_query;
}

size_t lookups_load(Asset *asset, size_t allowance)
{
    size_t held = 0;
    EACH (Metric, metric, asset->subject.ledger->metrics) {
        if (metric->measured || !is_lookup(metric))
            continue;
        Keys *keys = fetch(asset, metric->question.other_query, MIN(allowance - held, MOST_BYTES));
        if (keys) {
            metric->test = (ValueTest){ judge, keys, keys_free };
            held = MIN(held + keys->length + (keys->mask + 1) * sizeof *keys->starts, allowance);
        } else {
            metric->measured = true;
            metric->count = LOOKUP_DECLINED;
        }
    }
    return held;
}

void lookups_release(Asset *asset)
{
    EACH (Metric, metric, asset->subject.ledger->metrics) {
        if (is_lookup(metric) && metric->test.state) {
            keys_free(metric->test.state);
            metric->test = (ValueTest){ 0 };
        }
    }
}
