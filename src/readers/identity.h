/* The names under which history is kept. They outlast changed bounds, severities, modes and order, and the date that a
 * job is for, but other rows get other names. */
#pragma once

#include "readers/step.h"

/* Of a stored checkpoint's validation, the gate's last. `used` has the parameters that chose its rows. */
char *identity_of_validation(const Gate *gate, const Step *step, json_t *used);

/* One for each of its checks, in the suite's order. */
GPtrArray *identity_of_checks(const Validation *validation);
