/* A gate as a document, so that any daemon runs just what was accepted, whatever has been reloaded or put since. Suites
 * are named with their versions, and data sources only by name. */
#pragma once

#include "readers/job_request.h"
#include "store/definitions.h"

/* Each suite and checkpoint that the request runs, once: an array of Definition that borrows from both arguments. */
GArray *frozen_gate_definitions(const JobRequest *request, const Project *project);

json_t *frozen_gate_write(const Gate *gate, const GArray *definitions);

/* Suites that the project no longer has in that version come from the store. */
Gate *frozen_gate_read(const char *frozen, const Project *project, Store *store, GError **error);
