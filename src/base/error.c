#include "base/error.h"

G_DEFINE_QUARK(assay, assay_error)

bool fail(GError **error, ErrorCode code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    /* A format such as %.80s may cut a character in two. */
    g_autofree char *valid = g_utf8_make_valid(message, -1);
    g_set_error_literal(error, ASSAY_ERROR, (int) code, valid);
    return false;
}

bool fail_within(GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *context = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_prefix_error(error, "%s: ", context);
    return false;
}
