/* Small pieces of text for people to read. */
#pragma once

#include <glib.h>

/* The candidate with the least edit distance from the name, ignoring case. Candidates end with NULL. */
const char *words_nearest(const char *name, const char *const *candidates);

/* The name's position among the candidates, ignoring case, or -1. */
int words_index(const char *name, const char *const *candidates);

/* 1234567 as "1,234,567". */
char *words_count(gint64 count);

/* A value's shape, which hides the value: "Acme-2024" becomes "Aaaa-9999". Long values are cut short. */
char *words_mask(const char *value);
