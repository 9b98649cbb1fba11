#include "base/sha256.h"

#include <openssl/evp.h>
#include <stdbool.h>

static void require(bool done)
{
    if (!done)
        g_error("libcrypto gives no SHA-256");
}

Sha256 *sha256_new(void)
{
    Sha256 *hash = EVP_MD_CTX_new();
    require(hash && EVP_DigestInit_ex(hash, EVP_sha256(), NULL));
    return hash;
}

void sha256_free(Sha256 *hash)
{
    EVP_MD_CTX_free(hash);
}

void sha256_add(Sha256 *hash, const void *data, size_t size)
{
    require(EVP_DigestUpdate(hash, data, size));
}

char *sha256_finish(Sha256 *hash)
{
    static const char digits[] = "0123456789abcdef";
    guint8 digest[EVP_MAX_MD_SIZE];
    unsigned length = 0;
    require(EVP_DigestFinal_ex(hash, digest, &length));
    GString *text = g_string_sized_new(2 * (gsize) length);
    for (unsigned i = 0; i < length; i++)
        g_string_append_c(g_string_append_c(text, digits[digest[i] >> 4]), digits[digest[i] & 0xf]);
    return g_string_free(text, FALSE);
}

char *sha256_of(const void *data, size_t size)
{
    g_autoptr(Sha256) hash = sha256_new();
    sha256_add(hash, data, size);
    return sha256_finish(hash);
}
