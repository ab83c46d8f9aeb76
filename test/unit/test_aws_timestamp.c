#include "ekstagd/aws/timestamp.h"
#include "support/aws_checks.h"

#include <time.h>

#define MOMENT 1440938160 /* 2015-08-30 12:36:00 UTC */

static void each_spelling_gives_the_same_moment(UNUSED void **state)
{
    static const char *const spellings[] = {
        "2015-08-30T12:36:00Z",      "2015-08-30T12:36:00.999999Z", "2015-08-30T12:36:00",
        "2015-08-30T12:36:00UTC",    "2015-08-30T18:06:00+05:30",   "2015-08-30T05:36:00.5-0700",
        "2015-08-30 12:36:00+00:00",
    };
    double time = 0;
    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        if (!timestamp_parse_iso(spellings[i], &time) || time != MOMENT)
            fail_msg("%s gave %f", spellings[i], time);
    assert_true(timestamp_parse_http("Sun, 30 Aug 2015 12:36:00 GMT", &time));
    assert_int_equal(time, MOMENT);
}

static void what_is_not_a_time_is_refused(UNUSED void **state)
{
    static const char *const texts[] = {
        "",
        "1440938160",
        "2015-08-30",
        "2015-13-30T12:36:00Z",
        "2015-08-30T24:36:00Z",
        "2015-08-30T12:36:00Z and more",
        "2015-08-30T12:36:00CET",
        "Sun, 30 Aug 2015 12:36:00 CET",
        "Sun, 30 Aug 2015 12:36:00 GMT+1",
    };
    double time;
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        if (timestamp_parse_iso(texts[i], &time) || timestamp_parse_http(texts[i], &time))
            fail_msg("accepted: %s", texts[i]);
}

static void any_clock_gives_a_date_of_the_right_length(UNUSED void **state)
{
    char text[AMZ_DATE_SIZE];
    timestamp_format_amz(text, MOMENT + 0.9);
    assert_string_equal(text, "20150830T123600Z");
    timestamp_format_amz(text, -1e30);
    assert_string_equal(text, "19700101T000000Z");
    timestamp_format_amz(text, 1e30);
    assert_string_equal(text, "99991231T235959Z");
}

int main(void)
{
    setenv("TZ", "NZST-12", 1);
    tzset();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_spelling_gives_the_same_moment),
        cmocka_unit_test(what_is_not_a_time_is_refused),
        cmocka_unit_test(any_clock_gives_a_date_of_the_right_length),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
