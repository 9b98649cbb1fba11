#include "report/html.h"

#include "base/embed.h"
#include "report/printable.h"

#include <string.h>

EMBED(report_style, "src/report/report.css");

struct Html {
    GString *text;
};

static void add_escaped(GString *page, const char *text)
{
    static const char special[] = "<>&\"'";
    static const char *const entities[] = { "&lt;", "&gt;", "&amp;", "&quot;", "&#39;" };
    g_autofree char *printable = printable_text(text, "\r\n\t");
    for (const char *at = printable; *at;) {
        size_t plain = strcspn(at, special);
        g_string_append_len(page, at, (gssize) plain);
        at += plain;
        if (*at)
            g_string_append(page, entities[strchr(special, *at++) - special]);
    }
}

void html_add_markup(Html *html, const char *markup, ...)
{
    va_list arguments;
    va_start(arguments, markup);
    for (const char *hole = NULL; (hole = strchr(markup, '%')); markup = hole + 2) {
        g_string_append_len(html->text, markup, hole - markup);
        g_assert(hole[1] == 's' || hole[1] == 'u');
        if (hole[1] == 's')
            add_escaped(html->text, va_arg(arguments, const char *));
        else
            g_string_append_printf(html->text, "%u", va_arg(arguments, unsigned));
    }
    va_end(arguments);
    g_string_append(html->text, markup);
}

/* Every job stores a copy, so the comments and the layout are left out. */
static void add_style(GString *page)
{
    for (const char *at = report_style; *at; at++) {
        if (at[0] == '/' && at[1] == '*')
            at = strstr(at, "*/") + 1;
        else if (!g_ascii_isspace(*at))
            g_string_append_c(page, *at);
        else if (!strchr("{};:,>", page->str[page->len - 1]) && !strchr("{}> \n", at[1]))
            g_string_append_c(page, ' ');
    }
}

Html *html_begin(const char *title)
{
    Html *html = g_new0(Html, 1);
    html->text = g_string_new(NULL);
    html_add(html,
             "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">"
             "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">"
             "<meta name=\"viewport\" content=\"width=device-width,initial-scale=1\">\n<title>%s</title>\n<style>",
             title);
    add_style(html->text);
    html_add(html, "</style></head>\n<body>\n");
    return html;
}

GBytes *html_end(Html *html)
{
    html_add(html, "</body></html>\n");
    GBytes *page = g_string_free_to_bytes(html->text);
    g_free(html);
    return page;
}
