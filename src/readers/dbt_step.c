#include "readers/dbt_step.h"

#include "base/each.h"
#include "base/error.h"
#include "readers/project_private.h"

static bool test_other_rows(const Step *step, const Binding *binding, const GPtrArray *suites, GError **error)
{
    if (!named_rows_text(binding->rows) && !binding->where && !named_rows_text(named_rows_in(step->fields)) &&
        !doc_get_text(step->fields, "where"))
        return true;
    if (suites->len > 1)
        return fail(error, ERROR_INPUT,
                    "select: the tests are on %u tables, so no one table, query, file or where fits them", suites->len);
    EACH (const Check, check, ((const Suite *) suites->pdata[0])->checks)
        if (!check_needs_table(check))
            return fail(error, ERROR_INPUT, "select: %s is SQL that names its own rows, so it takes no others",
                        doc_get_text(check->meta, "name"));
    return true;
}

bool dbt_step_bind(const Step *step, const Binding *binding, Gate *gate, GError **error)
{
    g_autoptr(json_t) parameters = json_object();
    json_object_update(parameters, binding->checkpoint_parameters);
    json_object_update(parameters, json_object_get(step->fields, "parameters"));
    json_object_update(parameters, binding->parameters);
    g_autoptr(GPtrArray) suites = dbt_select(project_dbt(binding->project), step->fields, parameters, error);
    if (!suites || !test_other_rows(step, binding, suites, error))
        return false;
    g_autoptr(json_t) fields = json_copy(step->fields);
    json_object_del(fields, "select");
    json_object_del(fields, "exclude");
    EACH (Suite, suite, suites)
        if (!step_bind(&(Step){ .fields = fields, .suite = suite }, binding, gate, error))
            return false;
    return true;
}
