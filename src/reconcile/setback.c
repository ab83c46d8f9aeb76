#include "ekstagd/reconcile/setback.h"

#include "ekstagd/reconcile/fleet.h"

#include <math.h>

#define QUICK_WAIT 0.25
#define QUICK_RETRIES 3U
#define QUICK_RETRIES_WHEN_THROTTLED 6U

static void wait_up_to(struct setback *setback, const struct fleet *fleet, double first, double longest)
{
    double wait = fmin(longest, first * exp2(setback->failures - 1));
    setback->retry_at = loop_now(fleet->loop) + wait * (0.75 + loop_random(fleet->loop) / 4);
}

void setback_note(struct setback *setback, const struct fleet *fleet, const struct error *error, double longest)
{
    error_store(&setback->error, error);
    setback->failures++;
    setback->lasting = true;
    if (fleet->options.once)
        setback->retry_at = INFINITY;
    else
        wait_up_to(setback, fleet, fleet->config->interval, longest);
}

void setback_note_write(struct setback *setback, const struct fleet *fleet, const struct error *error)
{
    unsigned quick_retries = error->kind == ERROR_THROTTLED   ? QUICK_RETRIES_WHEN_THROTTLED
                             : error->kind == ERROR_TRANSIENT ? QUICK_RETRIES
                                                              : 0;
    if (setback->failures >= quick_retries) {
        setback_note(setback, fleet, error, SETBACK_LONGEST_WAIT);
        return;
    }
    error_store(&setback->error, error);
    setback->failures++;
    wait_up_to(setback, fleet, fmin(QUICK_WAIT, fleet->config->interval), SETBACK_LONGEST_WAIT);
}

void setback_await_outcome(struct setback *setback, double until)
{
    static const struct error unknown = {.kind = ERROR_TRANSIENT, .message = "the outcome of a write is not yet known"};
    if (!setback->error)
        error_store(&setback->error, &unknown);
    setback->retry_at = until;
}

bool setback_waits(const struct setback *setback, double now)
{
    return now < setback->retry_at;
}

void setback_clear(struct setback *setback)
{
    free(TAKE(*setback).error);
}
