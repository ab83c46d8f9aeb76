/* Time, timers and chance, behind an interface, so that a test can run days in virtual time. Times are seconds. */
#pragma once

#include <stdbool.h>

struct loop;
struct timer;

typedef void timer_fn(void *context);

/* An implementation embeds this as its first member. */
struct loop {
    double (*now)(struct loop *loop);    /* monotonic, and above zero: for delays */
    double (*wall)(struct loop *loop);   /* since the epoch, and may jump: for signing and expiry */
    double (*random)(struct loop *loop); /* uniform in [0, 1): for jitter, never for secrets */
    struct timer *(*timer_new)(struct loop *loop, timer_fn *fire, void *context);
    void (*timer_start)(struct timer *timer, double delay);
    void (*timer_stop)(struct timer *timer);
    void (*timer_free)(struct timer *timer);
};

/* An implementation embeds this as its first member. */
struct timer {
    struct loop *loop;
};

static inline double loop_now(struct loop *loop)
{
    return loop->now(loop);
}

static inline double loop_wall(struct loop *loop)
{
    return loop->wall(loop);
}

static inline double loop_random(struct loop *loop)
{
    return loop->random(loop);
}

/* A timer fires once for each start, always from the loop. Its callback may start it again, or free it. */
static inline struct timer *loop_timer_new(struct loop *loop, timer_fn *fire, void *context)
{
    return loop->timer_new(loop, fire, context);
}

/* Replaces any earlier start. A negative delay counts as none. */
static inline void loop_timer_start(struct timer *timer, double delay)
{
    timer->loop->timer_start(timer, delay);
}

static inline void loop_timer_stop(struct timer *timer)
{
    timer->loop->timer_stop(timer);
}

/* Stops it first. Takes NULL. */
static inline void loop_timer_free(struct timer *timer)
{
    if (timer)
        timer->loop->timer_free(timer);
}
