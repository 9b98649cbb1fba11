/* Keeps a job from writing to what it checks. The writer may reach the primary of a standby that is read, so tables
 * are told apart by their names and their database's. */
#pragma once

#include "engine/asset.h"

/* Fails if the plan of the asset's rows reads one of the Targets. */
bool source_guard_plan(const Asset *asset, const GPtrArray *targets, GError **error);

/* A plan does not show what functions read, but locks do. Gives those of the Targets that the snapshot has locked. */
GPtrArray *source_guard_locked(const Asset *asset, const GPtrArray *targets, GError **error);
/* Fails if it has locked more of them than it had before. */
bool source_guard_locks(const Asset *asset, const GPtrArray *targets, GPtrArray *before, GError **error);
