#include "ekstagd/aws/limiter.h"

#include "ekstagd/base/alloc.h"
#include "sim/clock.h"

#include <setjmp.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#define RATE 10
#define SLOTS 2

struct request {
    struct ticket ticket;
    char name;
};

static struct write_gate gate;
static struct limiter *limiter;
static struct ticket eager;
static unsigned eager_grants;
static char granted[16];

static void note_name(void *request)
{
    granted[strlen(granted)] = ((struct request *)request)->name;
}

static void enter(struct limiter *where, struct request *request, char name, enum lane lane, bool is_retry)
{
    *request = (struct request){{.lane = lane, .granted = note_name, .context = request}, name};
    limiter_enter(where, &request->ticket, is_retry);
}

static void go_again(UNUSED void *context)
{
    eager_grants++;
    limiter_leave(limiter, &eager);
    limiter_enter(limiter, &eager, false);
}

/* How many requests a client that never tires gets in that time. */
static unsigned grants_in(double seconds)
{
    eager_grants = 0;
    limiter_enter(limiter, &eager, false);
    assert_true(clock_run(seconds));
    limiter_leave(limiter, &eager);
    return eager_grants;
}

static int set_up(UNUSED void **state)
{
    clock_reset(1);
    gate = (struct write_gate){0};
    limiter = limiter_new(&virtual_loop, &gate, RATE, SLOTS);
    eager = (struct ticket){.lane = LANE_ROUTINE, .granted = go_again};
    memset(granted, 0, sizeof granted);
    return 0;
}

static int tear_down(UNUSED void **state)
{
    limiter_free(limiter);
    return 0;
}

static void a_burst_is_twice_the_rate_however_long_the_rest(UNUSED void **state)
{
    assert_int_equal(grants_in(0.05), 2 * RATE);
    assert_int_equal(grants_in(60), 60 * RATE);
    assert_true(clock_run(3600));
    assert_int_equal(grants_in(0.05), 2 * RATE);
}

static void throttling_lowers_the_rate_and_it_recovers_slowly(UNUSED void **state)
{
    grants_in(0.05);
    limiter_throttled(limiter, &eager);
    assert_int_equal(grants_in(0.3), 0);
    assert_in_range(grants_in(10), 27, 32);
    grants_in(30);
    assert_in_range(grants_in(10), 60, 65);
    grants_in(45);
    assert_in_range(grants_in(10), 10 * RATE - 1, 10 * RATE + 1);
}

static void requests_that_were_in_flight_together_lower_it_once(UNUSED void **state)
{
    grants_in(0.05);
    for (int i = 0; i < 5; i++)
        limiter_throttled(limiter, &eager);
    assert_in_range(grants_in(10), 27, 32);
}

static void lasting_throttling_never_stops_it(UNUSED void **state)
{
    for (int i = 0; i < 50; i++) {
        assert_true(grants_in(4.05) >= 1);
        limiter_throttled(limiter, &eager);
    }
    assert_in_range(grants_in(4.05), 1, 2);
}

static void a_reload_changes_the_rate_but_keeps_a_cut(UNUSED void **state)
{
    limiter_configure(limiter, 1, SLOTS);
    assert_int_equal(grants_in(10.5), 2 + 10);
    limiter_configure(limiter, RATE, SLOTS);
    assert_in_range(grants_in(10), 10 * RATE - 1, 10 * RATE + 1);

    limiter_throttled(limiter, &eager);
    limiter_configure(limiter, RATE, SLOTS);
    assert_in_range(grants_in(10), 27, 32);
}

static void the_most_pressing_goes_first(UNUSED void **state)
{
    struct request requests[5];
    limiter_configure(limiter, RATE, COUNT_OF(requests));
    enter(limiter, &requests[0], 'd', LANE_ROUTINE, false);
    enter(limiter, &requests[1], 'e', LANE_ROUTINE, false);
    enter(limiter, &requests[2], 'c', LANE_ROUTINE, true);
    enter(limiter, &requests[3], 'b', LANE_URGENT, false);
    enter(limiter, &requests[4], 'a', LANE_WRITE, false);
    assert_string_equal(granted, "");
    assert_true(clock_run(1));
    assert_string_equal(granted, "abcde");
    for (size_t i = 0; i < COUNT_OF(requests); i++)
        limiter_leave(limiter, &requests[i].ticket);
}

static void reads_wait_for_a_slot_and_a_write_does_not(UNUSED void **state)
{
    struct request reads[4], write;
    for (size_t i = 0; i < COUNT_OF(reads); i++)
        enter(limiter, &reads[i], "abcd"[i], LANE_URGENT, false);
    assert_true(clock_run(1));
    enter(limiter, &write, 'w', LANE_WRITE, false);
    assert_true(clock_run(1));
    assert_string_equal(granted, "abw");

    limiter_leave(limiter, &reads[2].ticket);
    limiter_leave(limiter, &reads[0].ticket);
    assert_true(clock_run(1));
    assert_string_equal(granted, "abwd");
    limiter_leave(limiter, &reads[1].ticket);
    limiter_leave(limiter, &reads[3].ticket);
    limiter_leave(limiter, &write.ticket);
}

static void services_take_turns_to_write(UNUSED void **state)
{
    struct limiter *other = limiter_new(&virtual_loop, &gate, RATE, SLOTS);
    struct request first, second;
    enter(limiter, &first, 'a', LANE_WRITE, false);
    assert_true(clock_run(1));
    enter(other, &second, 'b', LANE_WRITE, false);
    assert_true(clock_run(1));
    assert_string_equal(granted, "a");

    limiter_leave(limiter, &first.ticket);
    assert_true(clock_run(1));
    assert_string_equal(granted, "ab");
    limiter_leave(other, &second.ticket);
    limiter_free(other);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_burst_is_twice_the_rate_however_long_the_rest),
        TEST(throttling_lowers_the_rate_and_it_recovers_slowly),
        TEST(requests_that_were_in_flight_together_lower_it_once),
        TEST(lasting_throttling_never_stops_it),
        TEST(a_reload_changes_the_rate_but_keeps_a_cut),
        TEST(the_most_pressing_goes_first),
        TEST(reads_wait_for_a_slot_and_a_write_does_not),
        TEST(services_take_turns_to_write),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
