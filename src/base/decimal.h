/* Exact arithmetic on numbers kept as text: "12", "-0.045", "1e12", and also "NaN", "Infinity" and "-Infinity". */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* A number as people type it (" +1.", ".5", "007") in JSON's spelling, with its digits kept; NULL if it is none.
 * The other functions take only numbers spelled this way. */
char *decimal_read(const char *text);

bool decimal_is_finite(const char *number);
bool decimal_is_nan(const char *number);

/* Negative, zero or positive. NaN sorts above everything, as in PostgreSQL: test for it first where that matters. */
int decimal_compare(const char *a, const char *b);

/* Compares part / whole with the number, exactly. The whole is above 0. */
int decimal_compare_share(gint64 part, gint64 whole, const char *number);

/* True if the number is whole and fits, as "3.0" and "1e3" are. */
bool decimal_to_integer(const char *number, gint64 *integer);

/* One of + - * / on finite numbers, exact but for a quotient that never ends, which keeps 40 decimals.
 * NULL on division by zero, on a number that is not finite, and on a result too long to be a number. */
char *decimal_calculate(const char *a, char operation, const char *b);

/* Without its fraction: toward zero, or down, or up. */
typedef enum { ROUND_TOWARD_ZERO, ROUND_DOWN, ROUND_UP } Rounding;
char *decimal_round(const char *finite, Rounding rounding);

/* The shortest text that reads back as this value. */
char *decimal_from_double(double value);
char *decimal_from_float(float value);
