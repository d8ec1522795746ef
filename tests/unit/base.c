/* Types, regions, views and errors. */
#include <math.h>

#include "base/error.h"
#include "base/region.h"
#include "base/type.h"

static void test_rounding(void)
{
    static const struct {
        ht_type type;
        double value, stored;
    } cases[] = {
        {HT_UINT8, 2.5, 2},
        {HT_UINT8, 3.5, 4},
        {HT_UINT8, -1, 0},
        {HT_UINT8, INFINITY, 255},
        {HT_INT8, -200, -128},
        {HT_INT16, -2.5, -2},
        {HT_INT32, NAN, 0},
        {HT_UINT32, 1e10, 4294967295},
        {HT_INT64, -1e30, -0x1p63},
        {HT_UINT64, 1e30, 0x1p64 - 2048},
        {HT_FLOAT16, 2049, 2048},
        {HT_FLOAT16, 2051, 2052},
        {HT_FLOAT16, 2047.9, 2048},
        {HT_FLOAT16, 1e6, 65504},
        {HT_FLOAT16, 0x1p-25, 0},
        {HT_FLOAT16, 0x1.8p-24, 0x1p-23},
        {HT_FLOAT32, 0x1p24 + 1, 0x1p24},
        {HT_FLOAT32, -INFINITY, -INFINITY},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        g_assert_cmpfloat(ht_sample_round(cases[i].type, cases[i].value), ==, cases[i].stored);
}

static void test_every_half(void)
{
    g_assert_cmpfloat(ht_sample_get(HT_FLOAT16, &(uint16_t){0xc100}), ==, -2.5);
    for (int i = 0; i <= UINT16_MAX; i++) {
        uint16_t bits = i, back = 0;
        double value = ht_sample_get(HT_FLOAT16, &bits);
        g_assert_cmpint(!!isnan(value), ==, (i & 0x7fff) > 0x7c00);
        ht_sample_set(HT_FLOAT16, &back, value);
        g_assert_true(isnan(value) || back == bits);
    }
}

static void test_containment(void)
{
    for (ht_type wide = HT_UINT8; wide <= HT_FLOAT64; wide++)
        for (ht_type narrow = HT_UINT8; narrow <= HT_FLOAT64; narrow++) {
            const ht_type_facts *of = ht_facts(narrow);
            bool exact = ht_sample_round(wide, of->lowest) == of->lowest &&
                         ht_sample_round(wide, of->highest) == of->highest &&
                         (ht_facts(wide)->is_float || !of->is_float);
            /* A double cannot show that it loses the odd 64-bit integers. */
            if (wide == HT_FLOAT64 && (narrow == HT_INT64 || narrow == HT_UINT64))
                exact = false;
            g_assert_cmpint(ht_type_contains(wide, narrow), ==, exact);
        }
}

static void test_division(void)
{
    for (int value = -9; value <= 9; value++) {
        g_assert_cmpint(ht_floor_div(value, 4), ==, (int)floor(value / 4.0));
        g_assert_cmpint(ht_round_up(value, 4), ==, 4 * (int)ceil(value / 4.0));
    }
}

static void test_regions(void)
{
    ht_region a = {{-2, 0}, {5, 4, 1, 1, 3}}, b = {{3, 2}, {9, 9, 1, 1, 3}};
    ht_region apart = {{50, 50}, {60, 60, 1, 1, 3}};
    ht_region both = ht_region_intersect(&a, &b), none = ht_region_intersect(&a, &apart);
    g_assert_cmpint(ht_region_samples(&both), ==, 12);
    g_assert_true(ht_region_is_empty(&none));
    g_assert_cmpint(ht_region_samples(&none), ==, 0);
    ht_region either = ht_region_hull(&a, &b), same = ht_region_hull(&none, &a);
    g_assert_cmpint(ht_region_samples(&either), ==, 297);
    g_assert_cmpmem(&same, sizeof same, &a, sizeof a);
    ht_region huge = {.end = {INT32_MAX, INT32_MAX, 1000, 1, 1}};
    g_assert_cmpint(ht_region_samples(&huge), ==, INT64_MAX);
}

static void check_copy(bool planar)
{
    uint16_t from[2][4][5][3], to[2 * 3 * 4 * 3] = {0};
    for (int i = 0; i < 120; i++)
        from[i / 60][i / 15 % 4][i / 3 % 5][i % 3] = i + 1;
    ht_view source = ht_view_dense(from, HT_UINT16, &(ht_region){.end = {5, 4, 2, 1, 3}}, false);
    ht_view target = ht_view_dense(to, HT_UINT16, &(ht_region){{2, -1}, {6, 2, 2, 1, 3}}, planar);
    ht_view_copy(&target, &source);
    for (int i = 0; i < (int)G_N_ELEMENTS(to); i++) {
        int pixel = planar ? i % 12 : i / 3 % 12, band = planar ? i / 12 % 3 : i % 3;
        int x = pixel % 4 + 2, y = pixel / 4 - 1;
        g_assert_cmpint(to[i], ==, x < 5 && y >= 0 ? from[i / 36][y][x][band] : 0);
    }
}

static void test_copy(void)
{
    check_copy(false);
    check_copy(true);
}

static void test_error_context(void)
{
    g_autoptr(GError) error = NULL;
    g_assert_false(ht_fail(&error, HT_REFUSED, "%d is too many", 3));
    g_assert_false(ht_fail_within(&error, "%s", "100%.ini"));
    g_assert_error(error, ht_error_domain(), HT_REFUSED);
    g_assert_cmpstr(error->message, ==, "100%.ini: 3 is too many");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/base/rounding", test_rounding);
    g_test_add_func("/base/every-half", test_every_half);
    g_test_add_func("/base/containment", test_containment);
    g_test_add_func("/base/division", test_division);
    g_test_add_func("/base/regions", test_regions);
    g_test_add_func("/base/copy", test_copy);
    g_test_add_func("/base/error-context", test_error_context);
    return g_test_run();
}
