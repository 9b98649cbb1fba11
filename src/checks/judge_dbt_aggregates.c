/* dbt's tests of one figure for the table, or for each of its groups. */
#include "base/decimal.h"
#include "checks/cell.h"
#include "checks/judges_dbt.h"
#include "checks/statistic.h"

static void decide(Trial *trial, bool holds, json_t *observed)
{
    trial_report(trial, "observed_value", observed);
    trial->verdict.no_rows = holds && json_is_null(observed);
    dbt_decide(trial, !holds, 0, statistic_finding(trial, observed));
}

static Statistic statistic_of(Trial *trial, Operand operand)
{
    g_autofree char *quantile = doc_number(trial_argument(trial, "quantile"));
    switch (trial->check->kind->variant) {
    case DBT_MIN:
        return statistic_extreme(trial, operand, METRIC_MIN);
    case DBT_MAX:
        return statistic_extreme(trial, operand, METRIC_MAX);
    case DBT_SUM:
        return statistic_sum(trial, operand);
    case DBT_MEAN:
        return statistic_mean(trial, operand);
    case DBT_STDEV:
        return statistic_stdev(trial, operand);
    default:
        return statistic_interpolated(trial, operand, quantile ? quantile : "0.5");
    }
}

/* From the table's one scan, where the bounds are numbers and the figure is one too. False if it is not so. */
static bool decide_by_scan(Trial *trial)
{
    int variant = trial->check->kind->variant;
    Range range = range_of(trial);
    range.strict_min = range.strict_max = trial_flag(trial, "strictly");
    if (variant == DBT_OTHER || (range.min && !doc_is_number(range.min)) || (range.max && !doc_is_number(range.max)))
        return false;
    const char *name = doc_text(trial_argument(trial, "column_name"));
    const Column *column = name ? dbt_plain_column(trial, name) : NULL;
    Family family = column ? column->family : FAMILY_OTHER;
    if (name && family != FAMILY_INTEGER && family != FAMILY_DECIMAL && family != FAMILY_DOUBLE)
        return false;
    Statistic statistic =
        column ? statistic_of(trial, operand_of(trial, column)) : statistic_of_count(trial, trial_count(trial, NULL));
    if (!trial_ready(trial))
        return true;
    if (statistic.number && decimal_is_nan(statistic.number))
        return false;
    decide(trial, !statistic.number || statistic_within(trial, statistic, range), statistic_observed(statistic));
    return true;
}

/* A figure of any other type, such as the greatest of some texts, is a cell's value. */
static json_t *observed_figure(Trial *trial, const Rows *answer)
{
    static const struct {
        guint32 type;
        Family family;
    } shown[] = { { 20, FAMILY_INTEGER }, { 21, FAMILY_INTEGER },     { 23, FAMILY_INTEGER },
                  { 700, FAMILY_REAL },   { 701, FAMILY_DOUBLE },     { 1700, FAMILY_DECIMAL },
                  { 1082, FAMILY_DATE },  { 1114, FAMILY_TIMESTAMP }, { 1184, FAMILY_TIMESTAMPTZ } };
    for (size_t i = 0; i < G_N_ELEMENTS(shown); i++)
        if (shown[i].type == rows_column_type(answer, 0))
            return cell_typed(shown[i].family, rows_text(answer, 0, 0));
    return cell_under_policy(trial, &(Column){ .family = FAMILY_TEXT }, rows_text(answer, 0, 0), 0);
}

void judge_dbt_aggregate(Trial *trial)
{
    const Kind *kind = trial->check->kind;
    bool is_grouped = *dbt_sql(trial, "{group_by/group_by_columns?yes|}", NULL);
    if (!is_grouped && decide_by_scan(trial))
        return;

    gint64 rows = trial_count(trial, NULL);
    const char *measure = dbt_sql(trial, kind->measure, NULL);
    const char *holds = dbt_sql(trial, kind->sql, measure);
    if (is_grouped) {
        const char *groups = dbt_sql(trial, "{group_by/group_by_columns}", NULL);
        dbt_decide_by_query(trial, trial_text(trial, "SELECT %s, %s AS observed %s GROUP BY %s HAVING NOT (%s)", groups,
                                              measure, trial_from(trial, NULL), groups, holds));
        dbt_note_emptiness(trial, rows);
        return;
    }
    const Rows *answer = trial_query(trial, "SELECT %s, (%s) IS NOT FALSE, (%s) IS NULL %s", measure, holds, holds,
                                     trial_from(trial, NULL));
    if (!trial_ready(trial))
        return;
    decide(trial, rows_flag(answer, 0, 1), observed_figure(trial, answer));
    if (rows_text(answer, 0, 0) && json_is_null(json_object_get(trial->verdict.result, "observed_value")))
        trial_decide(trial, trial->verdict.success, trial->verdict.success ? "it was" : "it was not");
    trial->verdict.no_rows = rows_flag(answer, 0, 2) || (rows == 0 && trial->verdict.success);
}
