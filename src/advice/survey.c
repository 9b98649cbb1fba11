/* At most three scans: counts and typed columns; then text that turned out to be numbers or dates; and where no column
 * is a key, whole rows. */
#include "advice/survey.h"

#include "advice/looks.h"
#include "advice/relations.h"
#include "base/moment.h"
#include "checks/statistic.h"

#include <math.h>
#include <string.h>

enum { MOST_CATEGORIES = 50, MOST_NUMBERED_CATEGORIES = 12, ROWS_A_CATEGORY = 5, KEPT_CHARACTERS = 100 };

static const double fractions[AT_COUNT] = { 0, 0.05, 0.25, 0.5, 0.75, 0.95, 1 };

double figures_at(const Figures *figures, Position position)
{
    return figures->at[position] ? g_ascii_strtod(figures->at[position], NULL) : NAN;
}

bool figures_are_moments(const Figures *figures)
{
    return figures->read_as == READ_AS_DATES || figures->read_as == READ_AS_TIMES;
}

bool figures_are_whole(const Figures *figures)
{
    bool whole = figures->read_as == READ_AS_NUMBERS;
    for (Position position = 0; position < AT_COUNT; position++)
        whole = whole && figures_at(figures, position) == floor(figures_at(figures, position));
    return whole;
}

bool figures_count_rows(const Figures *figures)
{
    if (figures->repeated || figures->present < SURVEY_LEAST_VALUES)
        return false;
    double span = figures_at(figures, AT_MAX) - figures_at(figures, AT_MIN);
    return figures->column->family == FAMILY_UUID || g_strcmp0(figures->format_words, "uuids") == 0 ||
           (figures_are_whole(figures) && span < (double) figures->present * MAX(1, (double) figures->present / 40));
}

static ReadAs reading_of(const Column *column)
{
    if (family_is_number(column->family))
        return READ_AS_NUMBERS;
    if (family_is_moment(column->family))
        return column->family == FAMILY_DATE ? READ_AS_DATES : READ_AS_TIMES;
    return column->family == FAMILY_TEXT || column->family == FAMILY_ENUM ? READ_AS_TEXT : READ_AS_NOTHING;
}

static void count_values(Trial *trial, Figures *figures)
{
    const Column *column = figures->column;
    Operand operand = operand_of(trial, column);
    /* Arrays, JSON and other types may have no equality, so their text stands for them. */
    const char *identity = reading_of(column) ? operand_identity(trial, operand) : operand_text(trial, column);
    const Metric *repeats = trial_ask(trial, (Question){ .type = METRIC_REPEATS,
                                                         .key = reading_of(column) ? operand.sql : identity,
                                                         .value = identity ? identity : operand_text(trial, column),
                                                         .counted = column->sql,
                                                         .key_is_its_text = identity != NULL });
    figures->present = trial_count_values(trial, column->sql);
    figures->repeated = repeats->count;
    figures->distinct = figures->present - repeats->count + repeats->key_count;
}

static void measure_extremes(Trial *trial, Figures *figures, Operand operand)
{
    figures->min = statistic_extreme(trial, operand, METRIC_MIN).number;
    figures->max = statistic_extreme(trial, operand, METRIC_MAX).number;
}

static const char *day_at(Trial *trial, const Figures *figures, Position position)
{
    g_autofree char *moment = moment_format((gint64) figures_at(figures, position) * G_USEC_PER_SEC);
    return trial_text(trial, "%.10s", moment);
}

static void measure_spread(Trial *trial, Figures *figures, Operand operand)
{
    /* Each figure casts text anew, and the ranks of its dates already hold the extremes. */
    bool spells_dates = figures->read_as == READ_AS_DATES && figures->column->family == FAMILY_TEXT;
    if (figures_are_moments(figures)) {
        if (!spells_dates)
            measure_extremes(trial, figures, operand);
        operand.sql = trial_text(trial, "date_part('epoch', %s)", operand.sql);
        operand.family = FAMILY_DOUBLE;
    }
    for (Position position = 0; position < AT_COUNT; position++)
        figures->at[position] = statistic_quantile(trial, operand, fractions[position]).number;
    if (spells_dates && figures->at[AT_MIN]) {
        figures->min = day_at(trial, figures, AT_MIN);
        figures->max = day_at(trial, figures, AT_MAX);
    }
    const char *sum = statistic_sum(trial, operand).number;
    const char *count = statistic_of_count(trial, figures->present - figures->unreadable).number;
    figures->mean = statistic_observed(
        (Statistic){ .number = statistic_calculate(trial, sum, '/', count), .family = FAMILY_DOUBLE });
}

static void measure_words(Trial *trial, Figures *figures)
{
    if (trial->samples == SAMPLES_NONE)
        return;
    const char *start =
        trial_text(trial, "left(%s, %d) COLLATE \"default\"", operand_text(trial, figures->column), KEPT_CHARACTERS);
    measure_extremes(trial, figures, (Operand){ .sql = start, .family = FAMILY_TEXT, .type = "text" });
}

static bool has_categories(const Figures *figures)
{
    const Column *column = figures->column;
    bool is_numbered =
        figures_are_whole(figures) && (column->family == FAMILY_INTEGER || column->family == FAMILY_TEXT);
    gint64 most = figures->read_as == READ_AS_TEXT ? MOST_CATEGORIES : is_numbered ? MOST_NUMBERED_CATEGORIES : 0;
    return figures->distinct <= most &&
           figures->present >= MAX(figures->distinct * ROWS_A_CATEGORY, SURVEY_LEAST_VALUES) &&
           !name_looks_growing(column->name);
}

static void list_categories(Trial *trial, Figures *figures)
{
    const Column *column = figures->column;
    bool may_read = !figures->personal && trial->samples != SAMPLES_NONE;
    const char *value = trial_text(trial, "CASE WHEN length(v::text) <= %d THEN v::text END", KEPT_CHARACTERS);
    figures->categories = trial_query(
        trial, "SELECT %s, n FROM (SELECT %s AS v, count(*) AS n %s GROUP BY 1) AS g ORDER BY v",
        may_read ? value : "NULL", operand_of(trial, column).sql, trial_from(trial, column_is_not_null(trial, column)));
}

/* The glance saw only the first rows, and no numbers; these are the values that might be written down. */
static void look_again(Trial *trial, Figures *figures)
{
    GPtrArray *values = trial_list(trial);
    for (int row = 0; figures->categories && row < rows_count(figures->categories); row++)
        if (rows_text(figures->categories, row, 0))
            g_ptr_array_add(values, (char *) rows_text(figures->categories, row, 0));
    for (Position position = 0; figures->read_as == READ_AS_NUMBERS && position < AT_COUNT; position++)
        if (figures->at[position])
            g_ptr_array_add(values, (char *) figures->at[position]);
    const char *look = figures->personal ? NULL : values_look_personal(values);
    if (look)
        figures->personal = trial_text(trial, "it seems to hold %s", look);
}

/* Any column may be unique by chance, so one is taken for the key only if it has the name of one, or is text. */
static int claim_to_be_key(const Survey *survey, const Figures *figures)
{
    enum { ROWS_A_REPEAT = 50, ROWS_FOR_TEXT = 100 };
    const char *name = figures->column->name;
    if (figures->present < MAX(survey->rows, SURVEY_LEAST_VALUES) || figures->repeated * ROWS_A_REPEAT > survey->rows ||
        relation_constraint(survey->relation, "reference", name, false))
        return 0;
    if (figures_count_rows(figures))
        return 2 + name_looks_like_key(name);
    if (name_looks_like_key(name) && figures->read_as != READ_AS_NOTHING)
        return 3;
    return figures->read_as == READ_AS_TEXT && !figures->repeated && survey->rows >= ROWS_FOR_TEXT;
}

static void find_key(Survey *survey)
{
    int best = 0;
    GPtrArray *texts = trial_list(survey->trial);
    EACH_FIGURES(figures, survey)
    {
        if (relation_constraint(survey->relation, "key", figures->column->name, true)) {
            survey->key = NULL;
            return;
        }
        int claim = claim_to_be_key(survey, figures);
        survey->key = claim > best ? figures : survey->key;
        best = MAX(best, claim);
        const char *identity = operand_identity(survey->trial, operand_of(survey->trial, figures->column));
        if (identity)
            g_ptr_array_add(texts, (char *) identity);
    }
    if (survey->key || survey->rows < SURVEY_LEAST_VALUES || texts->len < 2)
        return;
    const char *listed = trial_join_list(survey->trial, texts, ", ");
    Question question = { .type = METRIC_REPEATS,
                          .key = listed,
                          .value = trial_text(survey->trial, "ROW(%s)::text", listed),
                          .counted = "*",
                          .key_is_its_text = true };
    survey->repeated_rows = trial_ask(survey->trial, question)->count;
}

static void introduce(Trial *trial, Figures *figures, const Column *column)
{
    figures->column = column;
    figures->read_as = reading_of(column);
    if (name_looks_personal(column->name, figures->read_as == READ_AS_TEXT))
        figures->personal = "its name suggests it";
    else if (strcmp(column->base_name, "inet") == 0)
        figures->personal = "it holds IP addresses";
    if (column->family == FAMILY_TEXT)
        survey_glance(trial, figures);
}

/* Asks all that needs no earlier answer, and gives the column as it is read. */
static Operand measure_first(Trial *trial, Figures *figures)
{
    const Column *column = figures->column;
    count_values(trial, figures);
    Operand operand = column->family == FAMILY_TEXT ? survey_confirm(trial, figures) : operand_of(trial, column);
    if (figures->read_as == READ_AS_TEXT)
        measure_words(trial, figures);
    else if (figures->read_as && column->family != FAMILY_TEXT)
        measure_spread(trial, figures, operand);
    return operand;
}

void survey_take(Survey *survey)
{
    Trial *trial = survey->trial;
    const GPtrArray *columns = trial->subject->shape->columns;
    survey->column_count = columns->len;
    survey->columns = g_new0(Figures, columns->len + 1);
    survey->repeated_rows = -1;
    for (guint i = 0; i < columns->len; i++)
        introduce(trial, &survey->columns[i], columns->pdata[i]);
    if (!trial_ready(trial))
        return;

    survey->rows = trial_count(trial, NULL);
    g_autofree Operand *operands = g_new(Operand, columns->len + 1);
    for (guint i = 0; i < columns->len; i++)
        operands[i] = measure_first(trial, &survey->columns[i]);
    if (!trial_ready(trial))
        return;

    for (guint i = 0; i < columns->len; i++)
        if (survey->columns[i].read_as > READ_AS_TEXT && survey->columns[i].column->family == FAMILY_TEXT)
            measure_spread(trial, &survey->columns[i], operands[i]);
    if (!trial_ready(trial))
        return;

    find_key(survey);
    EACH_FIGURES(figures, survey)
    {
        if (has_categories(figures))
            list_categories(trial, figures);
        look_again(trial, figures);
    }
}

void survey_clear(Survey *survey)
{
    EACH_FIGURES(figures, survey)
    json_decref(figures->mean);
    g_free(survey->columns);
}
