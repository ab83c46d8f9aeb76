#include "ekstagd/state/backoff.h"

#include <math.h>

#define QUICK_WAIT 0.25
#define QUICK_RETRIES 3U
#define QUICK_RETRIES_WHEN_THROTTLED 6U

struct failure *failure_new(const struct error *error, double chance)
{
    struct failure *failure = NEW(struct failure);
    *failure = (struct failure){*error, chance, 1};
    return failure;
}

void failure_release(struct failure **failure)
{
    if (*failure && --(*failure)->users == 0)
        free(*failure);
    *failure = NULL;
}

static void count(struct backoff *backoff, struct failure *failure)
{
    failure->users++;
    failure_release(&backoff->failure);
    backoff->failure = failure;
    backoff->failures++;
}

static double time_to_retry(const struct backoff *backoff, double now, double first, double longest)
{
    return now + fmin(longest, first * exp2(backoff->failures - 1)) * (0.75 + backoff->failure->chance / 4);
}

void backoff_note(struct backoff *backoff, const struct timing *timing, struct failure *failure, double longest)
{
    count(backoff, failure);
    backoff->reported = true;
    backoff->retry_at = timing->once ? INFINITY : time_to_retry(backoff, timing->now, timing->interval, longest);
}

void backoff_note_write(struct backoff *backoff, const struct timing *timing, struct failure *failure)
{
    unsigned quick_retries = failure->error.kind == ERROR_THROTTLED   ? QUICK_RETRIES_WHEN_THROTTLED
                             : failure->error.kind == ERROR_TRANSIENT ? QUICK_RETRIES
                                                                      : 0;
    if (backoff->failures >= quick_retries) {
        backoff_note(backoff, timing, failure, BACKOFF_LONGEST_WAIT);
        return;
    }
    count(backoff, failure);
    backoff->retry_at = time_to_retry(backoff, timing->now, fmin(QUICK_WAIT, timing->interval), BACKOFF_LONGEST_WAIT);
}

void backoff_await_outcome(struct backoff *backoff, double until)
{
    static const struct error unknown = {.kind = ERROR_TRANSIENT, .message = "the outcome of a write is not yet known"};
    if (!backoff->failure)
        backoff->failure = failure_new(&unknown, 0);
    backoff->retry_at = until;
}

void backoff_shorten(struct backoff *backoff, const struct timing *timing)
{
    if (backoff->reported)
        backoff->retry_at = fmin(backoff->retry_at, time_to_retry(backoff, timing->now, timing->interval, INFINITY));
}

const struct error *backoff_error(const struct backoff *backoff)
{
    return backoff->failure ? &backoff->failure->error : NULL;
}

bool backoff_waits(const struct backoff *backoff, double now)
{
    return now < backoff->retry_at;
}

void backoff_clear(struct backoff *backoff)
{
    failure_release(&backoff->failure);
    *backoff = (struct backoff){0};
}
