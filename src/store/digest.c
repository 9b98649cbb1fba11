#include "store/digest.h"

#include <string.h>

static void add_text(Sha256 *digest, const char *text)
{
    sha256_add(digest, text, strlen(text));
}

void digest_add(Sha256 *digest, const char *field)
{
    if (field) {
        char length[24];
        g_snprintf(length, sizeof length, "%zu:", strlen(field));
        add_text(digest, length);
    }
    add_text(digest, field ? field : "-");
    add_text(digest, ",");
}
