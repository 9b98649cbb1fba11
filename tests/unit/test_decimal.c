#include "base/decimal.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

static void reads_numbers_as_people_type_them(G_GNUC_UNUSED void **state)
{
    static const char *const cases[][2] = {
        { " +1. ", "1" },  { ".50", "0.50" },   { "-007", "-7" }, { "1E+5", "1E+5" }, { "inf", "Infinity" },
        { "-nan", "NaN" }, { "", NULL },        { ".", NULL },    { "1e", NULL },     { "1,5", NULL },
        { "0x1", NULL },   { "1e99999", NULL }, { "1 2", NULL },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *number = decimal_read(cases[i][0]);
        assert_int_equal(g_strcmp0(number, cases[i][1]), 0);
    }
}

static void orders_exactly(G_GNUC_UNUSED void **state)
{
    static const char *const ascending[] = {
        "-Infinity",        "-1e400",   "0",  "0.0449999999999999999", "0.045", "9007199254740992",
        "9007199254740993", "Infinity", "NaN"
    };
    for (size_t i = 0; i < G_N_ELEMENTS(ascending); i++)
        for (size_t j = 0; j < G_N_ELEMENTS(ascending); j++)
            assert_int_equal(decimal_compare(ascending[i], ascending[j]) < 0, i < j);
    assert_int_equal(decimal_compare("1.50", "15e-1"), 0);
    assert_int_equal(decimal_compare_share(9, 10, "0.9"), 0);
    assert_true(decimal_compare_share(G_MAXINT64 - 1, G_MAXINT64, "1") < 0);
    assert_true(decimal_compare_share(1, 3, "0.33333333333333333333") > 0);
}

static void calculates_without_rounding(G_GNUC_UNUSED void **state)
{
    static const char *const cases[][4] = {
        { "0.1", "+", "0.20", "0.3" },
        { "1e3", "-", "1000", "0" },
        { "-0.5", "*", "0.01", "-0.005" },
        { "1", "/", "1024", "0.0009765625" },
        { "2", "/", "3", "0.6666666666666666666666666666666666666666" },
        { "1", "/", "0", NULL },
        { "NaN", "+", "1", NULL },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *result = decimal_calculate(cases[i][0], *cases[i][1], cases[i][2]);
        assert_int_equal(g_strcmp0(result, cases[i][3]), 0);
    }
    gint64 integer = 0;
    assert_true(decimal_to_integer("3.0e2", &integer) && integer == 300);
    assert_false(decimal_to_integer("3.5", &integer) || decimal_to_integer("1e19", &integer));
    g_autofree char *shortest = decimal_from_float(0.1F);
    assert_string_equal(shortest, "0.1");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_numbers_as_people_type_them),
        cmocka_unit_test(orders_exactly),
        cmocka_unit_test(calculates_without_rounding),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
