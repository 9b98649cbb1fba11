#include "checks/condition_operand.h"

#include "base/decimal.h"
#include "base/error.h"
#include "pg/sql.h"
#include "values/date_text.h"

#include <math.h>
#include <string.h>

Operand *operand_of_sql(Family family, char *sql)
{
    Operand *operand = g_new0(Operand, 1);
    operand->family = family;
    operand->sql = sql;
    return operand;
}

Operand *operand_of_column(const Column *column, Rules rules)
{
    Operand *operand = operand_of_sql(column->family, g_strdup(column->sql));
    operand->column = column;
    bool is_label = column->family == FAMILY_ENUM || (column->family == FAMILY_TEXT && !column->bytewise);
    if (is_label && rules != RULES_POSTGRESQL) {
        operand_wrap(operand, "($1::text COLLATE \"C\")");
        operand->family = FAMILY_TEXT;
    } else if (column->family == FAMILY_ENUM && g_strcmp0(column->declared_name, column->base_name) != 0) {
        /* A domain over an enum has no operators of its own. */
        g_free(operand->sql);
        operand->sql = g_strdup_printf("%s::%s", column->sql, column->base_type);
    } else if (column->family == FAMILY_MONEY) {
        operand_wrap(operand, "$1::numeric");
        operand->family = FAMILY_DECIMAL;
    } else if (column->family == FAMILY_JSON) {
        operand_wrap(operand, "$1::jsonb");
    }
    return operand;
}

Operand *operand_of_constant(const json_t *constant)
{
    Family family = doc_is_number(constant)     ? FAMILY_DECIMAL
                    : doc_moment(constant)      ? FAMILY_TIMESTAMP
                    : json_is_boolean(constant) ? FAMILY_BOOLEAN
                                                : FAMILY_TEXT;
    Operand *operand = operand_of_sql(family, NULL);
    operand->constant = constant;
    return operand;
}

Operand *operand_copy(const Operand *operand)
{
    Operand *copy = g_memdup2(operand, sizeof *operand);
    copy->sql = g_strdup(operand->sql);
    return copy;
}

void operand_free(Operand *operand)
{
    g_free(operand->sql);
    g_free(operand);
}

char *operands_format(const char *template, const Operand *first, const Operand *second)
{
    GString *sql = g_string_new(NULL);
    for (const char *at = template; *at; at++) {
        if (*at == '$')
            g_string_append(sql, *++at == '2' && second ? second->sql : first->sql);
        else
            g_string_append_c(sql, *at);
    }
    return g_string_free(sql, FALSE);
}

void operand_wrap(Operand *operand, const char *template)
{
    g_autofree char *inner = operand->sql;
    operand->sql = operands_format(template, &(Operand){ .sql = inner }, NULL);
}

void operand_widen(Operand *operand)
{
    if (operand->family != FAMILY_REAL)
        return;
    operand_wrap(operand, "$1::text::float8");
    operand->family = FAMILY_DOUBLE;
}

void operand_nan_to_null(Operand *operand)
{
    bool can_be_nan = operand->constant ? strstr(operand->sql, "NaN") != NULL : operand->family != FAMILY_INTEGER;
    if (family_is_number(operand->family) && can_be_nan)
        operand_wrap(operand, "nullif($1, 'NaN')");
}

static const char *family_words(Family family)
{
    return family_is_number(family)   ? "a number"
           : family_is_moment(family) ? "a date"
           : family == FAMILY_BOOLEAN ? "true or false"
           : family == FAMILY_TEXT    ? "text"
                                      : "a single value";
}

static bool refuse_reading(const Operand *operand, Family family, GError **error)
{
    if (operand->constant) {
        g_autofree char *written = doc_dump(operand->constant, DOC_COMPACT);
        return fail(error, ERROR_INPUT, "%.80s cannot be read as %s", written, family_words(family));
    }
    if (operand->column)
        return fail(error, ERROR_INPUT, "the column \"%s\" is of type %s, and cannot be read as %s",
                    operand->column->name, operand->column->declared_type, family_words(family));
    return fail(error, ERROR_INPUT, "%s stands where %s is needed", family_words(operand->family),
                family_words(family));
}

static char *number_sql(const char *text, Family family)
{
    g_autofree char *number = decimal_read(text);
    if (!number)
        return NULL;
    if (family == FAMILY_REAL || family == FAMILY_DOUBLE) {
        /* PostgreSQL refuses to round to zero or to infinity. */
        double rounded = family == FAMILY_REAL ? (float) g_ascii_strtod(number, NULL) : g_ascii_strtod(number, NULL);
        g_autofree char *extreme = rounded == 0 || isinf(rounded) ? decimal_from_double(rounded) : NULL;
        return g_strdup_printf("'%s'::%s", extreme ? extreme : number, family == FAMILY_REAL ? "real" : "float8");
    }
    if (!decimal_is_finite(number))
        return g_strdup_printf("'%s'::numeric", number);
    return *number == '-' ? g_strdup_printf("(%s)", number) : g_steal_pointer(&number);
}

static char *moment_sql(const char *text)
{
    g_autofree char *iso = date_text_to_full_iso(text);
    if (!iso)
        return NULL;
    bool zoned = strpbrk(iso + strlen("2000-01-01"), "Z+-") != NULL;
    return g_strdup_printf("'%s'::%s", iso, zoned ? "timestamptz" : "timestamp");
}

static char *constant_sql(const json_t *constant, Family family)
{
    if (json_is_array(constant) || json_is_object(constant))
        return NULL;
    if (json_is_null(constant))
        return g_strdup("NULL");
    g_autofree char *text = doc_display(constant);
    if (family_is_number(family))
        return number_sql(json_is_boolean(constant) ? (json_is_true(constant) ? "1" : "0") : text, family);
    if (family_is_moment(family))
        return moment_sql(text);
    if (family != FAMILY_BOOLEAN)
        return sql_literal(text);
    g_autofree char *literal = sql_literal(text);
    return json_is_boolean(constant) ? g_steal_pointer(&text) : g_strconcat(literal, "::boolean", NULL);
}

static bool type_constant(Operand *operand, Family family, GError **error)
{
    operand->sql = constant_sql(operand->constant, family);
    operand->family = family == FAMILY_INTEGER ? FAMILY_DECIMAL : family;
    return operand->sql || refuse_reading(operand, family, error);
}

static Family broad_family(Family family)
{
    return family_is_number(family) ? FAMILY_DECIMAL : family_is_moment(family) ? FAMILY_TIMESTAMP : family;
}

bool operand_read_as(Operand *operand, Family family, GError **error)
{
    static const struct {
        Family from, to;
        const char *cast;
    } casts[] = {
        { FAMILY_TEXT, FAMILY_DECIMAL, "$1::numeric" },
        { FAMILY_TEXT, FAMILY_BOOLEAN, "$1::boolean" },
        { FAMILY_TEXT, FAMILY_TIMESTAMP, "$1::timestamptz" },
        { FAMILY_BOOLEAN, FAMILY_DECIMAL, "$1::integer" },
    };
    if (!operand->sql)
        return type_constant(operand, family, error);
    if (broad_family(operand->family) == family)
        return true;

    const char *cast = family == FAMILY_TEXT ? "$1::text" : NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(casts); i++)
        if (casts[i].from == operand->family && casts[i].to == family)
            cast = casts[i].cast;
    if (!cast)
        return refuse_reading(operand, family, error);
    operand_wrap(operand, cast);
    operand->family = family;
    return true;
}

/* A constant takes the other side's type, unless that is text, or a boolean against a number. */
static bool meet_constant(Operand *typed, Operand *constant, GError **error)
{
    /* PostgreSQL would take the number for seconds. */
    if (typed->family == FAMILY_OTHER && !typed->column && constant->family == FAMILY_DECIMAL)
        return fail(error, ERROR_INPUT, "the time between two dates is no number; take its .dt.days");
    bool gives_way =
        typed->family == FAMILY_TEXT || (typed->family == FAMILY_BOOLEAN && constant->family == FAMILY_DECIMAL);
    if (gives_way && !operand_read_as(typed, constant->family, error))
        return false;
    return type_constant(constant, typed->family, error);
}

/* The lower side is read as the higher. */
static int family_rank(Family family)
{
    static const Family rising[] = { FAMILY_TEXT, FAMILY_BOOLEAN, FAMILY_DECIMAL, FAMILY_TIMESTAMP };
    for (int rank = 0; rank < (int) G_N_ELEMENTS(rising); rank++)
        if (rising[rank] == broad_family(family))
            return rank;
    return -1;
}

bool operands_meet(Operand *left, Operand *right, Rules rules, GError **error)
{
    if (!left->sql && !right->sql && !type_constant(left, left->family, error))
        return false;
    if (!left->sql || !right->sql)
        return left->sql ? meet_constant(left, right, error) : meet_constant(right, left, error);

    bool has_text = left->family == FAMILY_TEXT || right->family == FAMILY_TEXT;
    if (left->family != right->family && (has_text || rules != RULES_POSTGRESQL)) {
        operand_widen(left);
        operand_widen(right);
    }
    if (family_rank(left->family) == family_rank(right->family))
        return true;
    return family_rank(left->family) < family_rank(right->family)
               ? operand_read_as(left, broad_family(right->family), error)
               : operand_read_as(right, broad_family(left->family), error);
}
