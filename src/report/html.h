/* Writes HTML. Markup can only be a literal, and all else is escaped, so users' text stays text. */
#pragma once

#include <glib.h>

typedef struct Html Html;

/* A page with the style sheet, open at its body. */
Html *html_begin(const char *title);
/* Closes the page, and frees the writer. */
GBytes *html_end(Html *html);

/* Each %s takes text, fit for an element or a quoted attribute; NULL is no text. The only other conversion is %u. */
#define html_add(html, ...) html_add_markup((html), "" __VA_ARGS__)
void html_add_markup(Html *html, const char *markup, ...) G_GNUC_PRINTF(2, 3);
