#pragma once

#include "checks/tally.h"

/* The quick way to learn that a large table has no orphans: the scan finds each value of the scope's one column, text
 * for text, in the other table's. If so, this decides. If not, or not yet, it is false, and the server must join them.
 */
bool key_lookup_decides(Trial *trial, const Scope *scope, const char *other_table, const char *other_column);
