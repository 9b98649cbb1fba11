#include "readers/acceptance.h"

#include "base/each.h"
#include "checks/history.h"

#include <string.h>

static bool has_history_checks(const Validation *validation)
{
    EACH (const Check, check, validation->suite->checks)
        if (history_runs_wanted(check))
            return validation->series != NULL;
    return false;
}

bool acceptance_read(const Spot *request, Gate *gate)
{
    Spot spot = spot_key(request, "accept_because");
    if (!doc_text(spot.value))
        return true;
    /* What a template makes of False or None must not open the gate. */
    g_autofree char *reason = g_strstrip(g_strdup(doc_text(spot.value)));
    if (!strchr(reason, ' '))
        return spot_refuse(&spot, "must say why, in two words or more");
    bool applies = false;
    EACH (Validation, validation, gate->validations) {
        if (has_history_checks(validation))
            validation->accept_because = g_strdup(reason);
        applies |= validation->accept_because != NULL;
    }
    return applies || spot_refuse(&spot, "needs a stored checkpoint with history checks, run as it is written");
}
