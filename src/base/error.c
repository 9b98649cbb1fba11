#include "base/error.h"

G_DEFINE_QUARK(assay, assay_error)

bool fail(GError **error, ErrorCode code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(ASSAY_ERROR, (int) code, format, arguments));
    va_end(arguments);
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
