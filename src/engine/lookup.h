/* A METRIC_TEST with an `other_query` counts the values that are not among that query's texts. They are held here while
 * the table is scanned, which costs far less than the server's join. */
#pragma once

#include "engine/asset.h"

/* Gives each open one its test, within so many bytes in all, or else answers it as LOOKUP_DECLINED. Gives the bytes
 * that are held until lookups_release(). */
size_t lookups_load(Asset *asset, size_t allowance);
void lookups_release(Asset *asset);
