/* The reader against a scripted SQS, in virtual time. */
#include "ekstagd/aws/client.h"
#include "ekstagd/base/text.h"
#include "ekstagd/io/transport.h"
#include "ekstagd/queue/reader.h"
#include "sim/clock.h"
#include "support/aws_checks.h"

#define LATENCY 0.02

enum manner {
    WORKS,
    DENIES,
    HANGS,
    NEVER_WAITS,
    FAILS_IN_PART,
};

struct exchange {
    struct transfer transfer;
    struct timer *timer;
    transfer_done_fn *done;
    void *context;
    bool receives;
    enum manner manner;
    double wait_until;
};

static struct {
    enum manner receiving, deleting;
    unsigned backlog, polls, in_flight, deleted;
    unsigned received, failures_begun;
    double age;
    bool was_failing;
    struct aws_session *session;
    struct aws_client *client;
    struct queue_reader *reader;
} sqs;

static void cancel(struct transfer *transfer)
{
    sqs.in_flight--;
    loop_timer_free(((struct exchange *)transfer)->timer);
    free(transfer);
}

static void write_messages(struct buf *body)
{
    buf_puts(body, "{\"Messages\":[");
    for (int i = 0; i < 10 && sqs.backlog; i++, sqs.backlog--)
        buf_printf(body, "%s{\"Body\":\"b\",\"ReceiptHandle\":\"r\",\"Attributes\":{\"SentTimestamp\":\"%.0f\"}}",
                   i ? "," : "", (clock_true_wall() - 3) * 1000);
    buf_puts(body, "]}");
}

static void answer(void *context)
{
    struct exchange exchange = *(struct exchange *)context;
    if (exchange.manner == WORKS && !sqs.backlog && clock_now() < exchange.wait_until) {
        loop_timer_start(exchange.timer, LATENCY);
        return;
    }
    CLEANUP(http_reply_done) struct http_reply reply = {.status = exchange.manner == DENIES ? 403 : 200};
    if (exchange.manner == DENIES)
        buf_puts(&reply.body, "{\"__type\":\"com.amazon.coral.service#AccessDeniedException\"}");
    else if (exchange.manner == FAILS_IN_PART)
        buf_puts(&reply.body, "{\"Failed\":[{\"Id\":\"0\",\"Code\":\"InternalError\"}]}");
    else if (exchange.receives && sqs.backlog)
        write_messages(&reply.body);
    else
        buf_puts(&reply.body, "{}");
    cancel(context);
    static const struct error timeout = {.kind = ERROR_TRANSIENT, .code = "Timeout"};
    exchange.done(exchange.context, exchange.manner == HANGS ? NULL : &reply,
                  exchange.manner == HANGS ? &timeout : NULL);
}

static struct transfer *start(struct transport *transport, const struct http_request *request, transfer_done_fn *done,
                              void *context)
{
    const char *wait = strstr(request->body, "\"WaitTimeSeconds\":");
    double seconds = wait ? strtod(strchr(wait, ':') + 1, NULL) : 0;
    assert_string_equal(request->url, "http://127.0.0.1:1/");
    assert_true(request->timeout > seconds + 10);
    for (const char *rest = request->body; (rest = strstr(rest + 1, "ReceiptHandle"));)
        sqs.deleted++;
    sqs.polls += wait != NULL;
    sqs.in_flight++;

    struct exchange *exchange = NEW(struct exchange);
    *exchange = (struct exchange){{transport},
                                  loop_timer_new(&virtual_loop, answer, exchange),
                                  done,
                                  context,
                                  wait != NULL,
                                  wait ? sqs.receiving : sqs.deleting,
                                  clock_now() + seconds};
    loop_timer_start(exchange->timer, exchange->manner == HANGS ? request->timeout : LATENCY);
    return &exchange->transfer;
}

static void on_received(UNUSED void *context, const char *body, double queued_at)
{
    assert_string_equal(body, "b");
    sqs.received++;
    sqs.age = clock_now() - queued_at;
}

static void on_error_changed(UNUSED void *context)
{
    bool is_failing = queue_reader_error(sqs.reader) != NULL;
    sqs.failures_begun += is_failing && !sqs.was_failing;
    sqs.was_failing = is_failing;
}

static int set_up(UNUSED void **state)
{
    static struct transport transport = {start, cancel};
    struct error error;
    clock_reset(1);
    unsetenv("HOME");
    unsetenv("AWS_ENDPOINT_URL_SQS");
    setenv("AWS_EC2_METADATA_DISABLED", "true", 1);
    setenv("AWS_ENDPOINT_URL", "http://127.0.0.1:1", 1);
    setenv("AWS_ACCESS_KEY_ID", "key", 1);
    setenv("AWS_SECRET_ACCESS_KEY", "secret", 1);
    sqs = (__typeof__(sqs)){.session = aws_session_new(&virtual_loop, &transport, NULL, &error)};
    sqs.client = aws_client_new(sqs.session, "eu-west-1", &queue_reader_limits, &error);
    sqs.reader = queue_reader_new(sqs.client, "http://localhost:2/111122223333/q",
                                  &(struct queue_listener){on_received, on_error_changed, NULL});
    return 0;
}

static int tear_down(UNUSED void **state)
{
    queue_reader_free(sqs.reader);
    aws_client_free(sqs.client);
    aws_session_free(sqs.session);
    return (int)sqs.in_flight;
}

static void an_idle_queue_costs_three_polls_a_minute_and_no_error(UNUSED void **state)
{
    assert_true(clock_run(599));
    assert_int_equal(sqs.polls, 30);
    assert_int_equal(sqs.in_flight, 1);
    assert_int_equal(sqs.failures_begun, 0);
}

static void a_message_is_passed_on_with_its_age_and_deleted(UNUSED void **state)
{
    assert_true(clock_run(7));
    sqs.backlog = 1;
    assert_true(clock_run(2 * LATENCY));
    assert_int_equal(sqs.received, 1);
    assert_int_equal(sqs.deleted, 1);
    assert_float_equal(sqs.age, 3, 0.01);
}

static void a_backlog_is_read_by_several_polls_and_then_one_is_left(UNUSED void **state)
{
    sqs.backlog = 10000;
    assert_true(clock_run(7));
    assert_int_equal(sqs.received, 10000);
    assert_int_equal(sqs.deleted, 10000);
    assert_true(clock_run(30));
    assert_int_equal(sqs.in_flight, 1);
}

static void a_denial_is_one_failure_and_is_tried_ever_more_rarely(UNUSED void **state)
{
    sqs.receiving = DENIES;
    assert_true(clock_run(600));
    assert_contains(queue_reader_error(sqs.reader)->message, "(grant sqs:ReceiveMessage)");
    assert_in_range(sqs.polls, 10, 20);
    sqs.receiving = WORKS;
    assert_true(clock_run(62));
    assert_null(queue_reader_error(sqs.reader));
    assert_int_equal(sqs.failures_begun, 1);
}

static void a_hang_is_one_failure(UNUSED void **state)
{
    sqs.receiving = HANGS;
    assert_true(clock_run(600));
    assert_string_equal(queue_reader_error(sqs.reader)->code, "Timeout");
    assert_int_equal(sqs.failures_begun, 1);
}

static void a_failure_to_delete_outlasts_the_polls_that_succeed(UNUSED void **state)
{
    sqs.deleting = DENIES;
    for (int i = 0; i < 5; i++) {
        sqs.backlog = 1;
        assert_true(clock_run(30));
    }
    assert_int_equal(sqs.received, 5);
    assert_int_equal(sqs.failures_begun, 1);
    assert_contains(queue_reader_error(sqs.reader)->message, "(grant sqs:DeleteMessage)");

    sqs.deleting = FAILS_IN_PART;
    sqs.backlog = 1;
    assert_true(clock_run(30));
    assert_contains(queue_reader_error(sqs.reader)->message, "not deleted: InternalError");

    sqs.deleting = WORKS;
    sqs.backlog = 1;
    assert_true(clock_run(1));
    assert_null(queue_reader_error(sqs.reader));
}

static void deletions_that_hang_pile_up_only_so_far(UNUSED void **state)
{
    sqs.deleting = HANGS;
    sqs.backlog = 1000;
    assert_true(clock_run(50));
    assert_int_equal(sqs.in_flight, 8);
    sqs.deleting = WORKS;
    assert_true(clock_run(20));
    assert_int_equal(sqs.received, 1000);
}

static void a_server_that_does_not_wait_is_asked_once_a_second(UNUSED void **state)
{
    sqs.receiving = NEVER_WAITS;
    assert_true(clock_run(59.5));
    assert_int_equal(sqs.polls, 60);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(an_idle_queue_costs_three_polls_a_minute_and_no_error),
        TEST(a_message_is_passed_on_with_its_age_and_deleted),
        TEST(a_backlog_is_read_by_several_polls_and_then_one_is_left),
        TEST(a_denial_is_one_failure_and_is_tried_ever_more_rarely),
        TEST(a_hang_is_one_failure),
        TEST(a_failure_to_delete_outlasts_the_polls_that_succeed),
        TEST(deletions_that_hang_pile_up_only_so_far),
        TEST(a_server_that_does_not_wait_is_asked_once_a_second),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
