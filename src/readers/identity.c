#include "readers/identity.h"

#include "base/each.h"
#include "base/words.h"
#include "checks/kind.h"
#include "readers/parameters.h"

#include <pthread.h>
#include <string.h>

enum { NAME_CHARACTERS = 16 };

static GRegex *dates;

/* 2027-01, 2027-01-31 and 20270131, perhaps with a time of day. */
static void compile_dates(void)
{
    dates = g_regex_new("(?<!\\d)(19|20)\\d\\d([-/_.][01]\\d([-/_.][0-3]\\d)?|[01]\\d[0-3]\\d)"
                        "([T _]?\\d\\d(:?\\d\\d){0,2}(\\.\\d+)?(Z|[-+]\\d\\d(:?\\d\\d)?)?)?(?!\\d)",
                        0, 0, NULL);
}

static json_t *without_dates(const char *text)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, compile_dates);
    g_autofree char *rest = text ? g_regex_replace_literal(dates, text, -1, 0, "", 0, NULL) : NULL;
    return doc_new_text(rest);
}

static bool is_listed(const char *name, const json_t *names)
{
    for (size_t i = 0; i < json_array_size(names); i++)
        if (g_strcmp0(name, doc_text(json_array_get(names, i))) == 0)
            return true;
    return false;
}

/* What the parameters say of which rows are meant, apart from when. */
static json_t *lasting_part(json_t *used, const json_t *ignored)
{
    static const char *const parts_of_dates[] = { "year", "quarter", "month", "week", "day", "hour", "minute", NULL };
    json_t *lasting = json_object();
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach (used, name, value) {
        if (words_index(name, parts_of_dates) >= 0 || is_listed(name, ignored))
            continue;
        g_autofree char *text = doc_display(value);
        json_object_set_new(lasting, name, without_dates(text));
    }
    return lasting;
}

/* Takes the description. */
static char *name_of(json_t *description)
{
    g_autofree char *text = doc_dump(description, DOC_CANONICAL);
    json_decref(description);
    char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
    hash[NAME_CHARACTERS] = '\0';
    return hash;
}

/* Of those that are described alike, each has its own name. */
static char *name_after(const char *name, guint earlier)
{
    return earlier ? g_strdup_printf("%s-%u", name, earlier + 1) : g_strdup(name);
}

static json_t *describe_validation(const Validation *validation, const Step *step, json_t *used)
{
    const char *const written[] = { doc_get_text(step->fields, "table"), doc_get_text(step->fields, "query"),
                                    doc_get_text(step->fields, "file"), validation->suite->table,
                                    validation->suite->query };
    json_t *asset = json_incref(step->batch_request);
    for (size_t i = 0; !asset && i < G_N_ELEMENTS(written); i++)
        asset = written[i] ? doc_new_text(written[i]) : NULL;
    return json_pack("[oooo?O?o]", doc_new_text(validation->checkpoint), doc_new_text(validation->suite->name),
                     doc_new_text(validation->source->name), asset, json_object_get(step->fields, "where"),
                     lasting_part(used, json_object_get(step->fields, "history_ignores")));
}

char *identity_of_validation(const Gate *gate, const Step *step, json_t *used)
{
    const Validation *validation = gate->validations->pdata[gate->validations->len - 1];
    g_autofree char *name = name_of(describe_validation(validation, step, used));
    guint earlier = 0;
    EACH (const Validation, other, gate->validations)
        earlier += other->series && g_str_has_prefix(other->series, name);
    return name_after(name, earlier);
}

/* Whether it says what is measured, and not what is demanded of it. */
static bool names_the_subject(const Argument *argument, const json_t *value)
{
    static const char *const demands[] = { "mostly",   "value",     "threshold",   "max_age",   "date",      "window",
                                           "min_runs", "tolerance", "sensitivity", "min_value", "max_value", NULL };
    if (argument->need != REQUIRED && argument->need != OPTIONAL)
        return false;
    if (doc_is_number(value))
        return g_str_equal(argument->name, "quantile");
    return !doc_is_nothing(value) && !json_is_boolean(value) && !g_strv_contains(demands, argument->name);
}

static json_t *describe_check(const Check *check, const Validation *validation)
{
    json_t *subject =
        json_pack("{s:s, s:O*}", "", kind_name(check->kind), "row_condition",
                  check->condition || check->awaits_job ? json_object_get(check->kwargs, "row_condition") : NULL);
    EACH_ARGUMENT (argument, check->kind) {
        json_t *value = json_object_get(check->kwargs, argument->name);
        if (names_the_subject(argument, value))
            json_object_set(subject, argument->name, value);
    }
    if (!check->awaits_job)
        return json_pack("[o{}]", subject);
    g_autoptr(json_t) used = json_object();
    json_decref(parameters_fill(subject, &(Parameters){ .values = validation->parameters, .used = used }, NULL));
    return json_pack("[oo]", subject, lasting_part(used, NULL));
}

GPtrArray *identity_of_checks(const Validation *validation)
{
    GPtrArray *names = g_ptr_array_new_full(validation->suite->checks->len, g_free);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    EACH (const Check, check, validation->suite->checks) {
        char *name = name_of(describe_check(check, validation));
        guint earlier = GPOINTER_TO_UINT(g_hash_table_lookup(seen, name));
        g_ptr_array_add(names, name_after(name, earlier));
        g_hash_table_replace(seen, name, GUINT_TO_POINTER(earlier + 1));
    }
    return names;
}
