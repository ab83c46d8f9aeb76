/* When routine reads fall due. All are first read at one moment, as at a start, or by copies that start together. */
#include "ekstagd/inventory/poll.h"

#include "sim/clock.h"

#include <math.h>
#include <setjmp.h>
#include <stdint.h>

#include <cmocka.h>

#define PERIOD 60
#define POLLS 1200
#define SLICES 12 /* of a period */
#define PERIODS 10

static struct {
    double began, shortest_gap, longest_gap;
    unsigned reads[PERIODS][SLICES];
} seen;

static void read_at_once(struct poll *poll)
{
    poll_begin(poll);
    poll_finish(poll, NULL, false);
}

static void on_due(void *context)
{
    struct poll *poll = context;
    double gap = clock_now() - poll->began;
    seen.shortest_gap = fmin(seen.shortest_gap, gap);
    seen.longest_gap = fmax(seen.longest_gap, gap);
    unsigned slice = (unsigned)((clock_now() - seen.began) * SLICES / PERIOD);
    seen.reads[slice / SLICES][slice % SLICES]++;
    read_at_once(poll);
}

static void ignore(UNUSED void *context)
{
}

static int run_periods(UNUSED void **state)
{
    static struct poll polls[POLLS];
    clock_reset(1);
    seen.began = clock_now();
    seen.shortest_gap = INFINITY;
    const struct config config = {.refresh = PERIOD};
    const struct reconciler_options options = {0};
    struct env env = {.loop = &virtual_loop,
                      .config = &config,
                      .options = &options,
                      .changed = loop_timer_new(&virtual_loop, ignore, NULL)};
    for (size_t i = 0; i < POLLS; i++) {
        poll_init(&polls[i], &env, POLL_EACH_REFRESH, on_due, &polls[i]);
        read_at_once(&polls[i]);
    }
    bool ran = clock_run(PERIODS * PERIOD - 1e-6);
    for (size_t i = 0; i < POLLS; i++)
        poll_done(&polls[i]);
    loop_timer_free(env.changed);
    return ran ? 0 : -1;
}

static void none_is_late_and_none_is_read_again_at_once(UNUSED void **state)
{
    assert_true(seen.longest_gap <= PERIOD + 1e-6);
    assert_true(seen.shortest_gap >= PERIOD / 2.0);
}

static void from_the_third_period_each_is_read_once_a_period_and_they_are_spread_evenly(UNUSED void **state)
{
    for (size_t period = 2; period < PERIODS; period++) {
        unsigned total = 0;
        for (size_t slice = 0; slice < SLICES; slice++) {
            assert_in_range(seen.reads[period][slice], POLLS / SLICES * 2 / 3, POLLS / SLICES * 4 / 3);
            total += seen.reads[period][slice];
        }
        assert_int_equal(total, POLLS);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(none_is_late_and_none_is_read_again_at_once),
        cmocka_unit_test(from_the_third_period_each_is_read_once_a_period_and_they_are_spread_evenly),
    };
    return cmocka_run_group_tests(tests, run_periods, NULL);
}
