#include "sim/clock.h"

#include "ekstagd/base/vec.h"

#include <assert.h>
#include <math.h>

#define EPOCH 1767225600.0
#define RUNAWAY 100000 /* firings within one virtual second */

struct virtual_timer {
    struct timer base;
    timer_fn *fire;
    void *context;
    double due;
    bool started;
};

static struct {
    double now, skew;
    uint64_t random;
    VEC(struct virtual_timer *) started; /* the next one is last */
} state;

double clock_now(void)
{
    return state.now;
}

double clock_true_wall(void)
{
    return EPOCH + state.now;
}

void clock_set_skew(double seconds)
{
    state.skew = seconds;
}

/* A 64-bit linear congruential generator, with Knuth's constants. */
static double uniform(UNUSED struct loop *loop)
{
    state.random = state.random * 6364136223846793005U + 1442695040888963407U;
    return (double)(state.random >> 11) / 0x1p53;
}

bool chance(double probability)
{
    return uniform(NULL) < probability;
}

unsigned pick(unsigned count)
{
    return (unsigned)(uniform(NULL) * count);
}

double between(double low, double high)
{
    return low + uniform(NULL) * (high - low);
}

static double now(UNUSED struct loop *loop)
{
    return state.now;
}

static double wall(UNUSED struct loop *loop)
{
    return clock_true_wall() + state.skew;
}

static struct timer *timer_new(struct loop *loop, timer_fn *fire, void *context)
{
    struct virtual_timer *timer = NEW(struct virtual_timer);
    *timer = (struct virtual_timer){.base = {loop}, .fire = fire, .context = context};
    return &timer->base;
}

static void timer_stop(struct timer *base)
{
    struct virtual_timer *timer = (struct virtual_timer *)base;
    for (size_t i = state.started.len; timer->started && i-- > 0;) {
        if (state.started.items[i] == timer) {
            VEC_REMOVE(&state.started, i);
            timer->started = false;
        }
    }
}

static void timer_start(struct timer *base, double delay)
{
    struct virtual_timer *timer = (struct virtual_timer *)base;
    assert(!isnan(delay));
    timer_stop(base);
    /* A real loop takes a moment too, and code must not rely on two readings of the clock being equal. */
    timer->due = state.now + fmax(delay, 0) + 1e-6;
    timer->started = true;
    size_t index = state.started.len;
    while (index > 0 && state.started.items[index - 1]->due <= timer->due)
        index--;
    *VEC_INSERT(&state.started, index) = timer;
}

static void timer_free(struct timer *timer)
{
    timer_stop(timer);
    free(timer);
}

struct loop virtual_loop = {now, wall, uniform, timer_new, timer_start, timer_stop, timer_free};

void clock_reset(uint64_t seed)
{
    assert(state.started.len == 0);
    state.now = 1000;
    state.skew = 0;
    state.random = seed * 0x9e3779b97f4a7c15U;
    uniform(NULL);
}

bool clock_run(double duration)
{
    double end = state.now + duration, second = state.now;
    unsigned firings = 0;
    while (state.started.len > 0 && state.started.items[state.started.len - 1]->due <= end) {
        struct virtual_timer *timer = state.started.items[--state.started.len];
        timer->started = false;
        state.now = timer->due;
        if (state.now - second > 1) {
            second = state.now;
            firings = 0;
        }
        if (++firings > RUNAWAY)
            return false;
        timer->fire(timer->context);
    }
    state.now = end;
    return true;
}
