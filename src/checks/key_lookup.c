#include "checks/key_lookup.h"

#include "checks/blame.h"
#include "checks/operand.h"
#include "pg/sql.h"

bool key_lookup_decides(Trial *trial, const Scope *scope, const char *other_table, const char *other_column)
{
    const Column *own = scope->columns->pdata[0];
    /* With these, equal texts are equal keys, whatever the other column's type. */
    bool is_its_text = own->family == FAMILY_INTEGER || own->family == FAMILY_UUID || own->family == FAMILY_TEXT;
    const Subject *subject = trial->subject;
    if (!is_its_text || !subject->is_large || subject->is_file || !subject->is_utf8 || subject->values_stay_on_server)
        return false;
    const char *keys = trial_text(trial, "SELECT %s::text FROM %s AS assay_other",
                                  trial_keep(trial, sql_name(other_column)), other_table);
    const Metric *missed = trial_ask(trial, (Question){ .type = METRIC_TEST,
                                                        .filter = scope_filter_of_values(trial, scope),
                                                        .value = operand_text(trial, own),
                                                        .counted = own->sql,
                                                        .other_query = keys });
    if (!trial_ready(trial) || missed->count != 0)
        return false;
    tally_decide(trial, scope, 0, json_array());
    blame_rows(trial, (Culprits){ .predicate = "false" });
    return true;
}
