#include "ekstagd/base/log_queue.h"
#include "support/aws_checks.h"

#include <errno.h>

#define LINE_SIZE 4096
#define LINES_THAT_FIT (LOG_QUEUE_LIMIT / LINE_SIZE)

static struct log_queue queue;
static struct buf received;
static size_t room, piece;
static int failure;

static ssize_t take(const char *bytes, size_t length, UNUSED bool may_wait)
{
    length = length < piece ? length : piece;
    errno = failure;
    if (length > room)
        return -1;
    room -= length;
    buf_append(&received, bytes, length);
    return (ssize_t)length;
}

static void describe_loss(struct buf *record, size_t lost)
{
    buf_printf(record, "lost %zu\n", lost);
}

static int set_up(UNUSED void **state)
{
    queue = (struct log_queue){.write = take, .describe_loss = describe_loss, .never_waits = true};
    buf_clear(&received);
    room = 0;
    piece = SIZE_MAX;
    failure = EAGAIN;
    return 0;
}

static void add(const char *text, int size, bool is_expendable)
{
    CLEANUP(buf_done) struct buf line = {0};
    buf_printf(&line, "%*s\n", size - 1, text);
    log_queue_add(&queue, &line, is_expendable);
}

static const char *read_all(void)
{
    room = SIZE_MAX;
    while (log_queue_drain(&queue))
        continue;
    assert_int_equal(queue.bytes, 0);
    return buf_str(&received);
}

static void a_slow_reader_gets_everything_in_order(UNUSED void **state)
{
    static const int passing[] = {EAGAIN, EINTR, ENOSPC};
    piece = 1;
    for (size_t i = 0; i < COUNT_OF(passing); i++) {
        failure = passing[i];
        room = 1;
        add((char[]){(char)('a' + i), 0}, 2, false);
        assert_true(log_queue_drain(&queue));
    }
    assert_string_equal(read_all(), "a\nb\nc\n");
    assert_int_equal(queue.dropped, 0);
}

static void past_the_limit_records_are_counted_and_owned_up_to(UNUSED void **state)
{
    for (size_t i = 0; i < LINES_THAT_FIT + 3; i++)
        add("x", LINE_SIZE, false);
    assert_int_equal(queue.dropped, 3);
    assert_string_equal(read_all() + LOG_QUEUE_LIMIT, "lost 3\n");
}

static void expendable_records_leave_room_for_the_others(UNUSED void **state)
{
    for (size_t i = 0; i < LINES_THAT_FIT / 4 + 1; i++)
        add("x", LINE_SIZE, true);
    add("a", 2, false);
    add("x", 2, true);
    add("b", 2, false);
    assert_string_equal(read_all() + LOG_QUEUE_LIMIT / 4, "lost 1\na\nb\nlost 1\n");
}

static void nothing_is_kept_for_a_reader_that_is_gone(UNUSED void **state)
{
    failure = EPIPE;
    for (int i = 0; i < 3; i++) {
        add("x", 2, false);
        while (log_queue_drain(&queue))
            continue;
    }
    add("a", 2, false);
    assert_string_equal(read_all(), "lost 3\na\n");
}

static void a_flush_that_runs_out_of_time_ends_the_line_and_says_what_is_lost(UNUSED void **state)
{
    piece = room = 1;
    for (int i = 0; i < 3; i++)
        add("abc", 4, false);
    log_queue_flush(&queue, 1);
    assert_string_equal(read_all(), "abc\nlost 2\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(a_slow_reader_gets_everything_in_order, set_up),
        cmocka_unit_test_setup(past_the_limit_records_are_counted_and_owned_up_to, set_up),
        cmocka_unit_test_setup(expendable_records_leave_room_for_the_others, set_up),
        cmocka_unit_test_setup(nothing_is_kept_for_a_reader_that_is_gone, set_up),
        cmocka_unit_test_setup(a_flush_that_runs_out_of_time_ends_the_line_and_says_what_is_lost, set_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
