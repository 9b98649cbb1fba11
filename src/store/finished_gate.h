#pragma once

#include "store/store.h"

/* The frozen gate of a job that is known to exist. ERROR_CONFLICT while it is unfinished. */
char *finished_gate(Store *store, const char *id, GError **error);
