#include "http/page.h"

#include "report/console.h"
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

/* A Basic challenge would make the browser cover the form with a dialog of its own. */
Reply *reply_sign_in(const char *next, const char *refusal)
{
    Reply *reply = reply_page(HTTP_UNAUTHORIZED, console_sign_in(next, refusal));
    reply_add_header(reply, "WWW-Authenticate", "Bearer realm=\"assay\"");
    return reply;
}

Reply *reply_refusal_page(HttpStatus status, const char *detail)
{
    return reply_page(status, console_refusal(reply_title(status), detail));
}
