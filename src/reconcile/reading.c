#include "ekstagd/reconcile/reading.h"

#include "ekstagd/reconcile/target.h"

#include <math.h>

/* A timer may fire this much early by the loop's own clock. */
#define TIMER_SLACK 0.001

void reading_init(struct reading *reading, struct target *target, timer_fn *due, void *context)
{
    *reading = (struct reading){.target = target};
    if (!target->fleet->options.once)
        reading->timer = loop_timer_new(target->fleet->loop, due, context);
}

void reading_start(struct reading *reading, const struct aws_operation *operation, const void *arguments,
                   enum aws_priority priority, pager_done_fn *done, void *context)
{
    if (reading->pager)
        return;
    reading->began = target_now(reading->target);
    reading->pager = aws_client_start(reading->target->client, operation, arguments, priority, done, context);
    reading->target->readings_in_flight++;
}

static void leave_flight(struct reading *reading)
{
    reading->pager = NULL;
    reading->target->readings_in_flight--;
    target_dispatch_soon(reading->target);
}

/*
 * The first two periods are each cut by up to a half, by the same random share. That spreads things that were first
 * read together evenly over the period, and none is ever read late, or again at once.
 */
static void schedule(struct reading *reading, double period, double start)
{
    const struct fleet *fleet = reading->target->fleet;
    if (!reading->timer)
        return;
    if (period != reading->period) {
        reading->period = period;
        reading->due = start;
        reading->stagger = (1 + loop_random(fleet->loop)) / 2;
        reading->rounds = 0;
    }

    double now = loop_now(fleet->loop), delay = INFINITY;
    if (period > 0) {
        for (; reading->due <= now + TIMER_SLACK; reading->rounds += reading->rounds < 2)
            reading->due += reading->rounds < 2 ? period * reading->stagger : period;
        delay = reading->due - now;
    }
    if (reading->error)
        delay = fmin(delay, fmin(fleet->config->refresh, fleet->config->interval * exp2(reading->failures - 1)));

    if (isfinite(delay))
        loop_timer_start(reading->timer, delay);
    else
        loop_timer_stop(reading->timer);
}

void reading_finish(struct reading *reading, const struct error *error, double period)
{
    leave_flight(reading);
    error_store(&reading->error, error);
    reading->failures = error ? reading->failures + 1 : 0;
    if (!error) {
        reading->read_at = reading->began;
        reading->answered_at = target_now(reading->target);
    }
    schedule(reading, period, reading->began);
}

void reading_set_period(struct reading *reading, double period)
{
    if (reading->period > 0 && period != reading->period)
        schedule(reading, period, target_now(reading->target));
}

void reading_forget(struct reading *reading)
{
    if (reading->pager) {
        pager_cancel(reading->pager);
        leave_flight(reading);
    }
    if (reading->timer)
        loop_timer_stop(reading->timer);
    free(reading->error);
    *reading = (struct reading){.target = reading->target, .timer = reading->timer};
}

void reading_done(struct reading *reading)
{
    reading_forget(reading);
    loop_timer_free(TAKE(reading->timer));
}

enum reading_state reading_state(const struct reading *reading, double since)
{
    if (reading->error)
        return READING_FAILED;
    if (reading->read_at == 0)
        return READING_WANTED;
    bool fresh = reading->read_at >= since && target_now(reading->target) - reading->answered_at < SOURCE_SHELF_LIFE;
    return since == 0 || fresh ? READING_GOOD : READING_WANTED;
}
