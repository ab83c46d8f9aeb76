/* When routine reads fall due. All are first read at one moment, as at a start, or by copies that start together. */
#include "ekstagd/reconcile/reading.h"

#include "ekstagd/reconcile/target.h"
#include "sim/clock.h"

#include <math.h>
#include <setjmp.h>
#include <stdint.h>

#include <cmocka.h>

#define PERIOD 60
#define READINGS 1200
#define SLICES 12 /* of a period */
#define PERIODS 10

static struct {
    double began, shortest_gap, longest_gap;
    unsigned reads[PERIODS][SLICES];
} seen;

static void read_at_once(struct reading *reading)
{
    reading->began = clock_now();
    reading->target->readings_in_flight++;
    reading_finish(reading, NULL, PERIOD);
}

static void on_due(void *context)
{
    struct reading *reading = context;
    double gap = clock_now() - reading->began;
    seen.shortest_gap = fmin(seen.shortest_gap, gap);
    seen.longest_gap = fmax(seen.longest_gap, gap);
    unsigned slice = (unsigned)((clock_now() - seen.began) * SLICES / PERIOD);
    seen.reads[slice / SLICES][slice % SLICES]++;
    read_at_once(reading);
}

static void ignore(UNUSED void *context)
{
}

static int run_periods(UNUSED void **state)
{
    static struct reading readings[READINGS];
    clock_reset(1);
    seen.began = clock_now();
    seen.shortest_gap = INFINITY;
    struct fleet fleet = {.loop = &virtual_loop};
    struct target target = {.fleet = &fleet, .dispatch_timer = loop_timer_new(&virtual_loop, ignore, NULL)};
    for (size_t i = 0; i < READINGS; i++) {
        reading_init(&readings[i], &target, on_due, &readings[i]);
        read_at_once(&readings[i]);
    }
    bool ran = clock_run(PERIODS * PERIOD - 1e-6);
    for (size_t i = 0; i < READINGS; i++)
        reading_done(&readings[i]);
    loop_timer_free(target.dispatch_timer);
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
            assert_in_range(seen.reads[period][slice], READINGS / SLICES * 2 / 3, READINGS / SLICES * 4 / 3);
            total += seen.reads[period][slice];
        }
        assert_int_equal(total, READINGS);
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
