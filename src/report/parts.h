/* The components that pages are made of. */
#pragma once

#include "report/html.h"
#include "report/outcome.h"

/* The mark's sign and word, which tell marks apart without their colour. */
void part_badge(Html *html, Mark mark);

/* A row of a <dl>. Nothing is written for text that is NULL or empty. */
void part_fact(Html *html, const char *label, const char *text);
void part_code_fact(Html *html, const char *label, const char *text);

/* Opens a <details>, which the caller closes. A long one starts folded. */
void part_fold(Html *html, const char *label, guint count);

/* A bar of the marks' shares; and the table cells that give it with their numbers, under their headings. */
void part_tally_bar(Html *html, const Tally *tally);
void part_tally_headings(Html *html);
void part_tally_cells(Html *html, const Tally *tally);

/* All that is known of a check that needs attention. */
void part_check_card(Html *html, const Chapter *chapter, const Outcome *outcome);
/* An <li> for a check that passed. */
void part_check_line(Html *html, const Outcome *outcome);

/* How complete each column is that a check has counted. */
void part_completeness(Html *html, const Chapter *chapter);

/* A check's tags, and every tag with its checks' tally. Neither writes anything if there are none. */
void part_check_tags(Html *html, const Outcome *outcome);
void part_tag_summary(Html *html, const Story *story);
