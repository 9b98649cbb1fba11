/* Results and problems, listed for a person. */
#pragma once

#include "base/doc.h"
#include "cli/terminal.h"

/* The verdict comes last, where the eye is. A long list of passes is left out unless `all` asks for it. */
void listing_results(const Terminal *terminal, const json_t *results, bool all);

/* Of Problem: one line each, never broken, so that editors can follow them. */
void listing_problems(const Terminal *terminal, const GPtrArray *problems);
