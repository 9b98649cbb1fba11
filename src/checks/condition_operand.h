/* A piece of a condition on its way to SQL, and how two of different types are made to meet. */
#pragma once

#include "checks/condition_tree.h"

typedef struct {
    char *sql; /* safe to put beside any operator; NULL for a constant that has met no type yet */
    Family family;
    const json_t *constant; /* NULL unless it is one */
    const Column *column;   /* NULL unless it is one, or a cast of one */
    bool null_is_false;     /* a pandas test, whose SQL gives NULL where pandas gives False */
} Operand;

Operand *operand_of_column(const Column *column, Rules rules);
Operand *operand_of_constant(const json_t *constant);
/* Takes over the SQL. */
Operand *operand_of_sql(Family family, char *sql);
Operand *operand_copy(const Operand *operand);
void operand_free(Operand *operand);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Operand, operand_free)

/* The template with $1 and $2 replaced by the operands' SQL. The second may be NULL. */
char *operands_format(const char *template, const Operand *first, const Operand *second);
void operand_wrap(Operand *operand, const char *template);

/* Reads the operand as FAMILY_DECIMAL (any number), FAMILY_TEXT, FAMILY_BOOLEAN or FAMILY_TIMESTAMP (any moment).
 * Text is cast, so a value that cannot be read fails the query. */
bool operand_read_as(Operand *operand, Family family, GError **error);

/* Gives both the SQL by which they can be compared with each other. */
bool operands_meet(Operand *left, Operand *right, Rules rules, GError **error);

/* Turns a real into the double that its digits spell, as a client that fetched it would have. */
void operand_widen(Operand *operand);
void operand_nan_to_null(Operand *operand);
