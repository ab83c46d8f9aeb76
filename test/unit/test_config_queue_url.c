#include "ekstagd/base/text.h"
#include "ekstagd/config/queue_url.h"
#include "support/aws_checks.h"

static void the_region_is_found_in_any_form_of_host(UNUSED void **state)
{
    static const char *const cases[][2] = {
        {"https://sqs.eu-west-1.amazonaws.com", "eu-west-1"},
        {"https://sqs.cn-north-1.amazonaws.com.cn", "cn-north-1"},
        {"https://sqs-fips.us-east-2.amazonaws.com", "us-east-2"},
        {"https://sqs.us-gov-west-1.api.aws", "us-gov-west-1"},
        {"https://ap-south-1.queue.amazonaws.com", "ap-south-1"},
        {"https://queue.amazonaws.com", "us-east-1"},
        {"https://vpce-0a1b-x7k2.sqs.eu-west-3.vpce.amazonaws.com", "eu-west-3"},
        {"http://sqs.us-east-1.localhost:4566", "us-east-1"},
        {"http://127.0.0.1:5000", NULL},
        {"http://my-emulator-1", NULL},
    };
    CLEANUP(queue_url_done) struct queue_url url = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct error error;
        AUTO_FREE char *text = xasprintf("%s/111122223333/tag_events-1.fifo", cases[i][0]);
        assert_accepted(text, queue_url_parse(&url, text, &error), &error);
        assert_true(str_eq(url.region, cases[i][1]));
        assert_string_equal(url.text, text);
        assert_string_equal(url.account, "111122223333");
        assert_string_equal(url.name, "tag_events-1.fifo");
    }
}

static void an_empty_text_is_no_queue(UNUSED void **state)
{
    struct error error;
    struct queue_url url = {0};
    assert_true(queue_url_parse(&url, "https://queue.amazonaws.com/111122223333/a", &error));
    assert_true(queue_url_parse(&url, "", &error));
    assert_null(url.text);
}

static void anything_else_is_refused_and_not_quoted(UNUSED void **state)
{
    static const char *const texts[] = {
        "ekstagd",
        "sqs.eu-west-1.amazonaws.com/111122223333/a",
        "https:///111122223333/a",
        "https://kim:hunter2@host/111122223333/a",
        "https://host",
        "https://host/111122223333",
        "https://host/111122223333/",
        "https://host/11112222333/a",
        "https://host/1111222233334/a",
        "https://host/111122223333/a/b",
        "https://host/111122223333/a?x=1",
        "https://host/111122223333/*",
        "https://host/111122223333/a\n",
        "https://host/111122223333/123456789012345678901234567890123456789012345678901234567890123456789012345678901",
    };
    struct error error;
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        assert_refused(texts[i], queue_url_check(texts[i], &error), &error, "https://HOST/ACCOUNT/NAME");
        assert_null(strstr(error.message, "hunter2"));
    }
    assert_refused("an ARN", queue_url_check("arn:aws:sqs:eu-west-1:111122223333:a", &error), &error, "is an ARN");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_region_is_found_in_any_form_of_host),
        cmocka_unit_test(an_empty_text_is_no_queue),
        cmocka_unit_test(anything_else_is_refused_and_not_quoted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
