/* Who is asking. */
#pragma once

#include "base/settings.h"

/* Finds the token that an Authorization header (may be NULL) carries, as Bearer or as the Basic password. The time that
 * it takes says nothing of how near a wrong one came, and no error repeats what was sent. */
const Token *auth_identify(const GPtrArray *tokens, const char *authorization, GError **error);
