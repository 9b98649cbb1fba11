/* A column's figures from a list of its different values, for which the server has only to send their text once. */
#include "advice/survey.h"
#include "base/decimal.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static long double number_of(const char *text)
{
    return strtold(text, NULL);
}

/* In UTC unless it has a zone. NaN for what only the server reads, such as infinity or a year BC. */
static long double seconds_of(const char *text)
{
    struct tm parts = { 0 };
    long double seconds = 0;
    char *at = strptime(text, "%Y-%m-%d", &parts);
    if (at && *at)
        at = strptime(at + 1, "%H:%M", &parts);
    if (at && *at == ':')
        seconds = strtod(at + 1, &at);
    if (at && *at)
        at = strcmp(at, " UTC") == 0 ? strchr(at, '\0') : strptime(at, "%z", &parts);
    seconds -= (long double) parts.tm_gmtoff;
    return at && !*at ? seconds + (long double) timegm(&parts) : NAN;
}

/* Whether a long double has told all its numbers apart. */
static bool is_in_order(const GArray *occurrences)
{
    enum { EXACT_DIGITS = 18 };
    const Occurrence *all = (const Occurrence *) (void *) occurrences->data;
    for (guint i = 1; i < occurrences->len; i++)
        if (all[i].number == all[i - 1].number && MAX(strlen(all[i].text), strlen(all[i - 1].text)) > EXACT_DIGITS)
            return false;
    return true;
}

static void take_spread(Trial *trial, Figures *figures, const Metric *census)
{
    const Occurrence *all = (const Occurrence *) (void *) census->occurrences->data;
    long double sum = 0;
    gint64 rows = 0;
    Position position = AT_MIN;
    for (const Occurrence *value = all; rows < census->count; value++) {
        sum += value->number * (long double) value->rows;
        rows += value->rows;
        for (; position < AT_COUNT &&
               rank_position(&(Rank){ .fraction = position_fractions[position] }, census->count) < rows;
             position++)
            figures->at[position] = figures_are_moments(figures)
                                        ? trial_keep(trial, decimal_from_double((double) value->number))
                                        : trial_keep(trial, decimal_read(value->text + strspn(value->text, " ")));
    }
    figures->unreadable = figures->present - rows;
    if (!rows)
        return;
    figures->mean = doc_new_double((double) (sum / (long double) rows));
    if (family_is_moment(figures->column->family)) {
        figures->min = all[0].text;
        figures->max = all[census->occurrences->len - 1].text;
    }
}

bool survey_census(Trial *trial, Figures *figures)
{
    const Column *column = figures->column;
    const char *text = operand_identity(trial, operand_of(trial, column));
    if (!text || !figures->read_as || trial->subject->values_stay_on_server || figures->needs_time_zone)
        return false;
    Metric *census = trial_ask(trial, (Question){ .type = METRIC_CENSUS, .value = text, .counted = column->sql });
    if (!census->measured || trial->verdict.error) {
        if (!trial->verdict.error && figures->read_as != READ_AS_TEXT) {
            census->number_of = figures_are_moments(figures) ? seconds_of : number_of;
            if (column->family == FAMILY_TEXT && !census->test.judge)
                census->test = survey_test_of_reading(figures->read_as);
        }
        return true;
    }
    if (!census->occurrences || (figures->read_as == READ_AS_NUMBERS && !is_in_order(census->occurrences)))
        return false;
    figures->distinct = census->key_count;
    figures->present = census->totals[0];
    figures->repeated = census->totals[1];
    if (figures->read_as != READ_AS_TEXT)
        take_spread(trial, figures, census);
    return true;
}
