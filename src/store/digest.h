/* The digest that seals rows of evidence: SHA-256 over each field in turn, as "LENGTH:TEXT," or as "-," for NULL. */
#pragma once

#include <glib.h>

/* Start with g_checksum_new(G_CHECKSUM_SHA256). */
void digest_add(GChecksum *digest, const char *field);
