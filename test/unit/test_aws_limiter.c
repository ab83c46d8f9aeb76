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

static struct limiter *limiter;
static struct ticket eager;
static unsigned eager_grants;
static char granted[16];

static const struct ticket urgent = {.priority = AWS_URGENT}, routine = {.priority = AWS_ROUTINE},
                           small_write = {.priority = AWS_URGENT, .is_write = true},
                           bulk_write = {.priority = AWS_BULK, .is_write = true};

static void note_name(void *request)
{
    granted[strlen(granted)] = ((struct request *)request)->name;
}

static void enter(struct limiter *where, struct request *request, char name, struct ticket sort, bool is_retry)
{
    *request = (struct request){
        {.priority = sort.priority, .is_write = sort.is_write, .granted = note_name, .context = request}, name};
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
    limiter = limiter_new(&virtual_loop, RATE, SLOTS);
    eager = (struct ticket){.priority = AWS_ROUTINE, .granted = go_again};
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

static void a_saved_burst_is_left_for_what_is_urgent(UNUSED void **state)
{
    limiter_save_burst(limiter, true);
    assert_in_range(grants_in(0.05), 1, 2);
    assert_in_range(grants_in(60), 60 * RATE - 1, 60 * RATE + 1);
    eager.priority = AWS_URGENT;
    assert_in_range(grants_in(0.05), 2 * RATE - 2, 2 * RATE);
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

static void within_a_priority_the_first_to_come_goes_first_but_for_a_retry(UNUSED void **state)
{
    struct request requests[4];
    limiter_configure(limiter, RATE, COUNT_OF(requests));
    enter(limiter, &requests[0], 'b', urgent, false);
    enter(limiter, &requests[1], 'c', small_write, false);
    enter(limiter, &requests[2], 'd', urgent, false);
    enter(limiter, &requests[3], 'a', urgent, true);
    assert_string_equal(granted, "");
    assert_true(clock_run(1));
    assert_string_equal(granted, "abcd");
    for (size_t i = 0; i < COUNT_OF(requests); i++)
        limiter_leave(limiter, &requests[i].ticket);
}

struct glutton {
    struct ticket ticket;
    unsigned grants;
};

static void eat(void *context)
{
    struct glutton *glutton = context;
    glutton->grants++;
    limiter_leave(limiter, &glutton->ticket);
    limiter_enter(limiter, &glutton->ticket, false);
}

static void each_priority_gets_its_share_however_many_wait_and_however_long_it_was_idle(UNUSED void **state)
{
    struct glutton gluttons[10] = {{.ticket = urgent}, {.ticket = routine}};
    grants_in(600);
    for (size_t i = 0; i < COUNT_OF(gluttons); i++) {
        if (i >= 2)
            gluttons[i].ticket = bulk_write;
        gluttons[i].ticket.granted = eat;
        gluttons[i].ticket.context = &gluttons[i];
        limiter_enter(limiter, &gluttons[i].ticket, false);
    }
    assert_true(clock_run(40));
    unsigned grants[AWS_PRIORITY_COUNT] = {0};
    for (size_t i = 0; i < COUNT_OF(gluttons); i++) {
        grants[gluttons[i].ticket.priority] += gluttons[i].grants;
        limiter_leave(limiter, &gluttons[i].ticket);
    }
    assert_in_range(grants[AWS_URGENT], 198, 202);
    assert_in_range(grants[AWS_ROUTINE], 98, 102);
    assert_in_range(grants[AWS_BULK], 98, 102);
}

static void reads_wait_for_a_slot_and_a_write_does_not(UNUSED void **state)
{
    struct request reads[4], write;
    for (size_t i = 0; i < COUNT_OF(reads); i++)
        enter(limiter, &reads[i], "abcd"[i], urgent, false);
    assert_true(clock_run(1));
    enter(limiter, &write, 'w', small_write, false);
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

static void writes_go_one_at_a_time_in_each_service(UNUSED void **state)
{
    struct limiter *other = limiter_new(&virtual_loop, RATE, SLOTS);
    struct request first, second, elsewhere;
    enter(limiter, &first, 'a', bulk_write, false);
    assert_true(clock_run(1));
    enter(limiter, &second, 'c', small_write, false);
    enter(other, &elsewhere, 'b', bulk_write, false);
    assert_true(clock_run(1));
    assert_string_equal(granted, "ab");
    limiter_leave(limiter, &first.ticket);
    assert_true(clock_run(1));
    assert_string_equal(granted, "abc");
    limiter_leave(limiter, &second.ticket);
    limiter_leave(other, &elsewhere.ticket);
    limiter_free(other);
}

static void a_write_that_steps_aside_needs_no_second_token(UNUSED void **state)
{
    struct request first, second;
    limiter_configure(limiter, 0.1, SLOTS);
    enter(limiter, &first, 'a', bulk_write, false);
    enter(limiter, &second, 'b', bulk_write, false);
    assert_true(clock_run(1));
    limiter_step_aside(limiter, &first.ticket);
    assert_true(clock_run(10));
    limiter_enter(limiter, &first.ticket, false);
    assert_true(clock_run(0.1));
    assert_string_equal(granted, "ab");
    limiter_leave(limiter, &second.ticket);
    assert_true(clock_run(0.1));
    assert_string_equal(granted, "aba");
    limiter_leave(limiter, &first.ticket);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_burst_is_twice_the_rate_however_long_the_rest),
        TEST(a_saved_burst_is_left_for_what_is_urgent),
        TEST(throttling_lowers_the_rate_and_it_recovers_slowly),
        TEST(requests_that_were_in_flight_together_lower_it_once),
        TEST(lasting_throttling_never_stops_it),
        TEST(a_reload_changes_the_rate_but_keeps_a_cut),
        TEST(within_a_priority_the_first_to_come_goes_first_but_for_a_retry),
        TEST(each_priority_gets_its_share_however_many_wait_and_however_long_it_was_idle),
        TEST(reads_wait_for_a_slot_and_a_write_does_not),
        TEST(writes_go_one_at_a_time_in_each_service),
        TEST(a_write_that_steps_aside_needs_no_second_token),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
