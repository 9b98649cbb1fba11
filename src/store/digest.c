#include "store/digest.h"

#include <string.h>

static void add_text(GChecksum *digest, const char *text)
{
    g_checksum_update(digest, (const guchar *) text, -1);
}

void digest_add(GChecksum *digest, const char *field)
{
    if (field) {
        char length[24];
        g_snprintf(length, sizeof length, "%zu:", strlen(field));
        add_text(digest, length);
    }
    add_text(digest, field ? field : "-");
    add_text(digest, ",");
}
