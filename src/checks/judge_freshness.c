/* How old a column's newest value is, by the job's clock. */
#include "base/error.h"
#include "base/moment.h"
#include "base/words.h"
#include "checks/judges_contract.h"
#include "checks/operand.h"

#include <math.h>
#include <string.h>

enum { MINUTE = 60, HOUR = 60 * MINUTE, DAY = 24 * HOUR, WEEK = 7 * DAY, MOST_DAYS = 36500 };

static const struct {
    const char *const *names;
    int seconds;
} units[] = {
    { (const char *const[]){ "second", "seconds", "sec", "secs", "s", NULL }, 1 },
    { (const char *const[]){ "minute", "minutes", "min", "mins", "m", NULL }, MINUTE },
    { (const char *const[]){ "hour", "hours", "hr", "hrs", "h", NULL }, HOUR },
    { (const char *const[]){ "day", "days", "d", NULL }, DAY },
    { (const char *const[]){ "week", "weeks", "w", NULL }, WEEK },
};

static int unit_seconds(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++)
        if (words_index(name, units[i].names) >= 0)
            return units[i].seconds;
    return 0;
}

double duration_seconds(const char *text)
{
    double seconds = 0;
    do {
        text += strspn(text, " ");
        g_autofree char *digits = g_strndup(text, strspn(text, G_CSET_DIGITS "."));
        text += strlen(digits);
        text += strspn(text, " ");
        g_autofree char *unit = g_strndup(text, strspn(text, G_CSET_a_2_z G_CSET_A_2_Z));
        text += strlen(unit);
        text += strspn(text, " ");
        char *rest = NULL;
        double count = g_ascii_strtod(digits, &rest);
        if (!*digits || *rest || !unit_seconds(unit))
            return -1;
        seconds += count * unit_seconds(unit);
    } while (*text);
    return seconds;
}

char *duration_words(double seconds)
{
    size_t unit = seconds >= 3 * DAY ? 3 : seconds >= HOUR ? 2 : seconds >= MINUTE;
    gint64 whole = (gint64) seconds / units[unit].seconds;
    gint64 rest = unit ? (gint64) seconds % units[unit].seconds / units[unit - 1].seconds : 0;
    g_autofree char *count = words_count(whole);
    GString *words = g_string_new(NULL);
    g_string_printf(words, "%s %s", count, units[unit].names[whole != 1]);
    if (rest)
        g_string_append_printf(words, " %" G_GINT64_FORMAT " %s", rest, units[unit - 1].names[rest != 1]);
    return g_string_free(words, FALSE);
}

static json_t *read_duration(json_t *value, GError **error)
{
    g_autofree char *text = doc_display(value);
    double seconds = duration_seconds(text);
    if (seconds > 0 && seconds <= (double) MOST_DAYS * DAY)
        return json_incref(value);
    return fail_null(
        error, ERROR_INPUT,
        "must be up to %d days, in seconds, minutes, hours, days or weeks, such as \"24 hours\"; not \"%s\"", MOST_DAYS,
        text);
}

const ArgumentType as_duration = { .words = "a time such as \"24 hours\"", .read = read_duration };

typedef struct {
    const char *text; /* NULL if there is no value, or no answer yet */
    double age;       /* in seconds */
} Newest;

/* An index gives it without a scan. Else it shares the table's one. */
static const char *max_of(Trial *trial, Operand operand, const char *filter)
{
    Question question = { .type = METRIC_MAX, .value = operand.sql, .value_type = operand.type, .filter = filter };
    if (!operand.column->leads_index || operand.read_from_text || trial->condition || trial->subject->where || filter)
        return trial_ask(trial, question)->text;
    const Rows *max = trial_query(trial, "SELECT max(%s)::text %s", operand.sql, trial_from(trial, NULL));
    return max ? rows_text(max, 0, 0) : NULL;
}

/* The server works out the age, as it alone knows the data source's zone. */
static Newest newest_of(Trial *trial, Operand operand, const char *filter)
{
    const char *max = max_of(trial, operand, filter);
    const Rows *age =
        max ? trial_query(trial, "SELECT %" G_GINT64_FORMAT " / 1e6 - extract(epoch FROM '%s'::%s::timestamptz)",
                          trial->subject->now, max, operand.type)
            : NULL;
    return age ? (Newest){ max, g_ascii_strtod(rows_text(age, 0, 0), NULL) } : (Newest){ 0 };
}

static const char *age_words(Trial *trial, Newest newest)
{
    if (!newest.text || isinf(newest.age))
        return "there was no date to go by";
    return trial_text(trial, "the newest was %s %s", trial_keep(trial, duration_words(fabs(newest.age))),
                      newest.age < 0 ? "ahead" : "old");
}

void judge_freshness(Trial *trial)
{
    Operand operand = operand_as_moment(trial, operand_named(trial, "column"));
    if (!family_is_moment(operand.family))
        trial_fail(trial, "this check needs dates, but %s is of type %s", operand.column->name,
                   operand.column->declared_type);
    double max_age = duration_seconds(doc_text(trial_argument(trial, "max_age")));
    gint64 unreadable = operand.read_from_text
                            ? trial_count_values(trial, operand.column->sql) - trial_count_values(trial, operand.sql)
                            : 0;
    Newest newest = newest_of(trial, operand, NULL);

    /* One mistyped year, or an 'infinity', must not keep a dead table fresh. Clocks that differ a little may. */
    gint64 ahead = 0;
    if (newest.age < -max_age) {
        const char *limit = trial_keep(trial, moment_format(trial->subject->now + (gint64) (max_age * G_USEC_PER_SEC)));
        ahead = trial_count(trial, trial_text(trial, "%s > '%s'::timestamptz", operand.sql, limit));
        newest = newest_of(trial, operand, trial_text(trial, "%s <= '%s'::timestamptz", operand.sql, limit));
    }

    const char *finding = age_words(trial, newest);
    if (ahead)
        finding = trial_text(trial, "%s, leaving out %s in the future", finding, trial_keep(trial, words_count(ahead)));
    if (unreadable)
        finding = trial_text(trial, "%s of its values could not be read as dates",
                             trial_keep(trial, words_count(unreadable)));
    trial_report(trial, "observed_value", cell_typed(operand.family, newest.text));
    trial_report(trial, "details",
                 json_pack("{sosIsI}", "age_seconds",
                           newest.text && isfinite(newest.age) ? json_integer(llround(newest.age)) : json_null(),
                           "future_count", (json_int_t) ahead, "unreadable_count", (json_int_t) unreadable));
    trial_decide(trial, newest.text && newest.age <= max_age && !unreadable, finding);
}
