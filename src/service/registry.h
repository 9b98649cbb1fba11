/* The project that jobs are read against: the files, with what the store holds beside them. Safe from any thread. */
#pragma once

#include "base/settings.h"
#include "readers/project.h"
#include "store/store.h"

typedef struct Registry Registry;

/* It has no project until the first load. */
Registry *registry_new(Store *store);
void registry_free(Registry *registry);

/* Reads the files, and logs their problems. */
bool registry_load(Registry *registry, const Settings *settings, GError **error);

/* Takes in what any daemon has put or deleted. */
bool registry_refresh(Registry *registry, GError **error);

/* A reference to the project as it is now. `revision` (may be NULL) gets the store's revision that it is made from. */
Project *registry_project(Registry *registry, gint64 *revision);
