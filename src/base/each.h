#pragma once

#include <glib.h>

/* Runs the statement once for each pointer in a GPtrArray that holds no NULL: EACH (Check, check, suite->checks) */
// NOLINTBEGIN(bugprone-macro-parentheses): a type and a name cannot take parentheses
#define EACH(Type, item, array)                                                                                        \
    for (Type *item = NULL, **item##_next = (Type **) (array)->pdata;                                                  \
         item##_next && item##_next < (Type **) (array)->pdata + (array)->len && (item = *item##_next); item##_next++)
// NOLINTEND(bugprone-macro-parentheses)
