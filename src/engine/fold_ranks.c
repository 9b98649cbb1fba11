/* Finds the numbers at given ranks by selection. Each is held as 64 bits that sort as the numbers do. */
#include "base/decimal.h"
#include "engine/fold.h"

#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

enum { PENDING_KEYS = 512 };

/* A decimal's size is its exponent and its first 17 digits, in 63 bits. With any longer or larger one the server does
 * the work. */
enum { DECIMAL_DIGITS = 17, LOWEST_EXPONENT = -50, EXPONENTS = 100 };
#define LEAST_DIGITS G_GUINT64_CONSTANT(10000000000000000)
#define SIZES_AN_EXPONENT (9 * LEAST_DIGITS)
#define INFINITE_SIZE (SIGN_BIT - 2)

#define SIGN_BIT (G_GUINT64_CONSTANT(1) << 63)

typedef struct {
    guint64 keys[PENDING_KEYS];
    size_t count;
    char apart[CACHE_LINE];
} Worker;

typedef struct {
    Fold fold;
    char *sql;
    bool integers;
    size_t most_keys;
    atomic_bool gave_up;
    pthread_mutex_t lock; /* guards the three below */
    guint64 *keys;
    size_t count;
    size_t capacity;
    guint worker_count;
    Worker workers[];
} RanksFold;

static guint64 key_of_double(double value)
{
    if (isnan(value))
        return G_MAXUINT64;
    guint64 bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return bits & SIGN_BIT ? ~bits : bits | SIGN_BIT;
}

static char *decimal_of_key(guint64 key)
{
    guint64 size = key < SIGN_BIT ? SIGN_BIT - key : key - SIGN_BIT;
    const char *sign = key < SIGN_BIT ? "-" : "";
    if (size == 0 || key == G_MAXUINT64)
        return g_strdup(size ? "NaN" : "0");
    if (size == INFINITE_SIZE)
        return g_strconcat(sign, "Infinity", NULL);
    g_autofree char *number =
        g_strdup_printf("%s%" G_GUINT64_FORMAT "e%d", sign, (size - 1) % SIZES_AN_EXPONENT + LEAST_DIGITS,
                        (int) ((size - 1) / SIZES_AN_EXPONENT) + LOWEST_EXPONENT - DECIMAL_DIGITS);
    return decimal_calculate(number, '+', "0");
}

static char *number_of_key(const RanksFold *self, guint64 key)
{
    if (!self->fold.takes_words)
        return decimal_of_key(key);
    if (self->integers)
        return g_strdup_printf("%" G_GINT64_FORMAT, (gint64) (key ^ SIGN_BIT));
    guint64 bits = key & SIGN_BIT ? key ^ SIGN_BIT : ~key;
    double value = 0;
    memcpy(&value, &bits, sizeof value);
    return decimal_from_double(value);
}

static void flush(RanksFold *self, Worker *worker)
{
    pthread_mutex_lock(&self->lock);
    size_t count = self->count + worker->count;
    if (count > self->most_keys)
        atomic_store(&self->gave_up, true);
    if (atomic_load(&self->gave_up)) {
        g_clear_pointer(&self->keys, g_free);
    } else if (worker->count) {
        if (count > self->capacity) {
            self->capacity = MIN(count * 2, self->most_keys);
            self->keys = g_renew(guint64, self->keys, self->capacity);
        }
        memcpy(self->keys + self->count, worker->keys, worker->count * sizeof(guint64));
        self->count = count;
    }
    pthread_mutex_unlock(&self->lock);
    worker->count = 0;
}

static void keep(RanksFold *self, Lane lane, guint64 key)
{
    Worker *worker = &self->workers[lane.worker];
    worker->keys[worker->count++] = key;
    if (worker->count == PENDING_KEYS)
        flush(self, worker);
}

static void add_word(Fold *fold, Lane lane, const char *value, size_t length G_GNUC_UNUSED)
{
    RanksFold *self = (RanksFold *) fold;
    guint64 bits = 0;
    memcpy(&bits, value, sizeof bits);
    bits = GUINT64_FROM_BE(bits);
    double number = 0;
    memcpy(&number, &bits, sizeof number);
    keep(self, lane, self->integers ? bits ^ SIGN_BIT : key_of_double(number));
}

/* Of digits with perhaps a point, as the server writes a numeric. G_MAXUINT64 if it does not fit. */
static guint64 size_of_decimal(const char *at, const char *end)
{
    const char *point = memchr(at, '.', (size_t) (end - at));
    point = point ? point : end;
    while (at < end && (*at == '0' || *at == '.'))
        at++;
    while (at < end && (end[-1] == '0' || end[-1] == '.'))
        end--;
    if (at == end)
        return 0;
    gint64 exponent = point - at + (at > point) - LOWEST_EXPONENT;
    if (end - at - (at < point && point < end) > DECIMAL_DIGITS || exponent < 0 || exponent >= EXPONENTS)
        return G_MAXUINT64;
    guint64 digits = 0;
    for (; at < end; at++)
        digits = at == point ? digits : digits * 10 + (guint64) (*at - '0');
    while (digits && digits < LEAST_DIGITS)
        digits *= 10;
    return (guint64) exponent * SIZES_AN_EXPONENT + (digits - LEAST_DIGITS) + 1;
}

static void add_decimal(Fold *fold, Lane lane, const char *value, size_t length)
{
    RanksFold *self = (RanksFold *) fold;
    bool negative = length && *value == '-';
    int first = length > negative ? value[negative] : 0;
    guint64 size = first == 'I' ? INFINITE_SIZE : size_of_decimal(value + negative, value + length);
    if (first == 'N')
        keep(self, lane, G_MAXUINT64);
    else if (size <= INFINITE_SIZE)
        keep(self, lane, negative ? SIGN_BIT - size : SIGN_BIT + size);
    else
        atomic_store_explicit(&self->gave_up, true, memory_order_relaxed);
}

/* Moves the keys below the limit to the front, with no branch for the processor to guess. */
static size_t partition(guint64 *keys, size_t count, guint64 limit)
{
    size_t below = 0;
    for (size_t i = 0; i < count; i++) {
        guint64 key = keys[i];
        keys[i] = keys[below];
        keys[below] = key;
        below += key < limit;
    }
    return below;
}

/* Puts the right key at each of the positions, which ascend. `keys` starts at position `offset`. */
static void select_positions(guint64 *keys, size_t offset, size_t count, const gint64 *positions, size_t wanted)
{
    while (wanted > 0 && count > 1) {
        guint64 pivot = keys[(size_t) (g_random_double() * (double) (count - 1))];
        size_t split = partition(keys, count, pivot);
        /* With nothing below it, the pivot's equals are gathered instead, and are then in place. */
        bool settled = split == 0;
        if (settled)
            split = pivot == G_MAXUINT64 ? count : partition(keys, count, pivot + 1);
        size_t left = 0;
        while (left < wanted && (size_t) positions[left] < offset + split)
            left++;
        if (!settled)
            select_positions(keys, offset, split, positions, left);
        keys += split;
        offset += split;
        count -= split;
        positions += left;
        wanted -= left;
    }
}

static int compare_positions(const void *a, const void *b)
{
    return (*(const gint64 *) a > *(const gint64 *) b) - (*(const gint64 *) a < *(const gint64 *) b);
}

static FoldEnd end(Fold *fold)
{
    RanksFold *self = (RanksFold *) fold;
    for (guint i = 0; i < self->worker_count; i++)
        flush(self, &self->workers[i]);
    if (atomic_load(&self->gave_up))
        return FOLD_ON_SERVER;

    Metric *metric = fold->metric;
    Rank *ranks = (Rank *) (void *) metric->ranks->data;
    guint wanted = self->count ? metric->ranks->len : 0;
    metric->count = (gint64) self->count;
    g_autofree gint64 *positions = g_new(gint64, wanted + 1);
    for (guint i = 0; i < wanted; i++)
        positions[i] = rank_position(&ranks[i], metric->count);
    qsort(positions, wanted, sizeof *positions, compare_positions);
    select_positions(self->keys, 0, self->count, positions, wanted);
    for (guint i = 0; i < wanted; i++)
        ranks[i].number = number_of_key(self, self->keys[rank_position(&ranks[i], metric->count)]);
    return FOLD_DONE;
}

static void release(Fold *fold)
{
    RanksFold *self = (RanksFold *) fold;
    pthread_mutex_destroy(&self->lock);
    g_free(self->keys);
    g_free(self->sql);
    g_free(self);
}

Fold *fold_ranks_new(Metric *metric, guint workers, size_t allowance)
{
    const Question *question = &metric->question;
    bool words = strcmp(question->value_type, "numeric") != 0;
    RanksFold *self = g_malloc0(sizeof *self + workers * sizeof(Worker));
    self->sql = words ? g_strdup_printf("%ssend(%s)", question->value_type, question->value)
                      : g_strdup_printf("%s::text", question->value);
    self->fold = (Fold){ .metric = metric,
                         .sql = self->sql,
                         .takes_words = words,
                         .add = words ? add_word : add_decimal,
                         .end = end,
                         .free = release };
    self->integers = strcmp(question->value_type, "int8") == 0;
    self->most_keys = allowance / sizeof(guint64);
    self->worker_count = workers;
    pthread_mutex_init(&self->lock, NULL);
    return &self->fold;
}
