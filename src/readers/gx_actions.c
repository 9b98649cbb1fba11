/* What GX does after a checkpoint has run. None of it changes a verdict. */
#include "readers/checkpoint.h"

/* Every job is stored and gets a report. Stored evaluation parameters serve only URNs, which a suite may not use. */
static const char *const covered_actions[] = { "StoreValidationResultAction",
                                               "StoreEvaluationParametersAction",
                                               "UpdateDataDocsAction",
                                               "update_data_docs",
                                               "NoOpAction",
                                               NULL };

static const char *action_type(const json_t *action)
{
    const char *class_name = doc_get_text(json_object_get(action, "action"), "class_name");
    return class_name ? class_name : doc_get_text(action, "type");
}

void gx_actions_review(const Spot *list)
{
    for (size_t i = 0; i < json_array_size(list->value); i++) {
        Spot action = spot_item(list, i);
        const char *type = action_type(action.value);
        const char *name = doc_get_text(action.value, "name");
        if (type && !g_strv_contains(covered_actions, type))
            spot_remark(&action, "the action %s (%s) has no counterpart here, and will not run", name ? name : type,
                        type);
    }
}

static void strip_list(json_t *list)
{
    size_t i = 0;
    json_t *action = NULL;
    json_array_foreach (list, i, action)
        json_array_set_new(
            list, i, json_pack("{s:O*, s:s*}", "name", json_object_get(action, "name"), "type", action_type(action)));
}

json_t *gx_actions_strip(const json_t *checkpoint)
{
    json_t *copy = json_deep_copy(checkpoint);
    json_object_del(copy, "slack_webhook");
    strip_list(json_object_get(copy, "actions"));
    strip_list(json_object_get(copy, "action_list"));
    size_t i = 0;
    json_t *validation = NULL;
    json_array_foreach (json_object_get(copy, "validations"), i, validation)
        strip_list(json_object_get(validation, "action_list"));
    return copy;
}
