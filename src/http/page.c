#include "http/page.h"

#include "report/html.h"

Reply *reply_page(HttpStatus status, GBytes *page)
{
    Reply *reply = reply_new(status, "text/html; charset=utf-8", page);
    g_bytes_unref(page);
    g_autofree char *policy =
        g_strconcat(html_policy(STYLE_CONSOLE), "; form-action 'self'; frame-ancestors 'none'", NULL);
    reply_add_header(reply, "Content-Security-Policy", policy);
    return reply;
}
