/* The digest that seals rows of evidence: SHA-256 over each field in turn, as "LENGTH:TEXT," or as "-," for NULL. */
#pragma once

#include "base/sha256.h"

void digest_add(Sha256 *digest, const char *field);
