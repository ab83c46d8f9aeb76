#include "ekstagd/daemon/series.h"

#include <setjmp.h>
#include <stdint.h>

#include <cmocka.h>

#define TABLE CLEANUP(series_done) struct series_table

static const struct metric plain = {"up", "gauge", "Up.", {0}};
static const struct metric labelled = {"up_total", "counter", "Ups.", {"a", "b"}};

#define LABELLED_HEADER "# HELP up_total Ups.\n# TYPE up_total counter\n"

static void assert_prints(const struct series_table *table, const char *expected)
{
    CLEANUP(buf_done) struct buf text = {0};
    series_print(&text, table);
    assert_string_equal(buf_str(&text), expected);
}

static void series_merge_and_sort_under_one_header(UNUSED void **state)
{
    TABLE table = {0};
    series_add(&table, &labelled, LABELS("2", "x"), 1);
    series_lower(&table, &plain, NULL, 7);
    series_add(&table, &labelled, LABELS(NULL, "x"), 2);
    series_lower(&table, &plain, NULL, 5);
    series_add(&table, &labelled, LABELS("", "x"), 3);
    series_lower(&table, &plain, NULL, 6);
    assert_prints(&table, "# HELP up Up.\n# TYPE up gauge\nup 5\n" LABELLED_HEADER
                          "up_total{a=\"2\",b=\"x\"} 1\nup_total{b=\"x\"} 5\n");
}

static void a_label_value_stays_text(UNUSED void **state)
{
    TABLE table = {0};
    series_add(&table, &labelled, LABELS("\"} 1\nup\\", "é\033\r\xc2\x9b"), 1);
    assert_prints(&table, LABELLED_HEADER "up_total{a=\"\\\"} 1\\nup\\\\\",b=\"é\uFFFD\uFFFD\uFFFD\"} 1\n");
}

static void values_that_print_alike_are_one_series(UNUSED void **state)
{
    TABLE table = {0};
    series_add(&table, &labelled, LABELS("\xff", NULL), 1);
    series_add(&table, &labelled, LABELS("\xc3", NULL), 1);
    assert_prints(&table, LABELLED_HEADER "up_total{a=\"\uFFFD\"} 2\n");
}

static void large_counts_and_times_keep_their_digits(UNUSED void **state)
{
    TABLE table = {0};
    series_add(&table, &labelled, LABELS("count", NULL), 123456789012345);
    series_add(&table, &labelled, LABELS("time", NULL), 1800000000.125);
    assert_prints(&table,
                  LABELLED_HEADER "up_total{a=\"count\"} 123456789012345\nup_total{a=\"time\"} 1800000000.125\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(series_merge_and_sort_under_one_header),
        cmocka_unit_test(a_label_value_stays_text),
        cmocka_unit_test(values_that_print_alike_are_one_series),
        cmocka_unit_test(large_counts_and_times_keep_their_digits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
