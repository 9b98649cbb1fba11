/* Profiles and coverage, worked out on the caller's thread. Each ends at the jobs' timeout, or when the service stops.
 * `datasource` is NULL for the default. */
#pragma once

#include "service/service.h"

/* The document of advice/profile.h. */
json_t *service_profile(Service *service, const char *datasource, const char *table, const char *caller,
                        GError **error);
