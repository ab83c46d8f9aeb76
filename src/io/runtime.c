#include "ekstagd/io/runtime.h"

#include "ekstagd/io/curl_transport.h"

#include <ev.h>
#include <signal.h>
#include <time.h>

struct real_loop {
    struct loop base;
    struct ev_loop *ev;
};

struct real_timer {
    struct timer base;
    ev_timer watcher;
    timer_fn *fire;
    void *context;
};

static double read_clock(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static double monotonic_now(UNUSED struct loop *loop)
{
    return read_clock(CLOCK_MONOTONIC);
}

static double wall_now(UNUSED struct loop *loop)
{
    return read_clock(CLOCK_REALTIME);
}

static double uniform(UNUSED struct loop *loop)
{
    return arc4random() / 0x1p32;
}

static void on_timer(UNUSED struct ev_loop *ev, ev_timer *watcher, UNUSED int events)
{
    struct real_timer *timer = watcher->data;
    timer->fire(timer->context);
}

static struct timer *timer_new(struct loop *loop, timer_fn *fire, void *context)
{
    struct real_timer *timer = NEW(struct real_timer);
    *timer = (struct real_timer){.base = {loop}, .fire = fire, .context = context};
    ev_init(&timer->watcher, on_timer);
    timer->watcher.data = timer;
    return &timer->base;
}

static void timer_stop(struct timer *timer)
{
    ev_timer_stop(((struct real_loop *)timer->loop)->ev, &((struct real_timer *)timer)->watcher);
}

static void timer_start(struct timer *timer, double delay)
{
    struct ev_loop *ev = ((struct real_loop *)timer->loop)->ev;
    ev_timer *watcher = &((struct real_timer *)timer)->watcher;
    ev_timer_stop(ev, watcher);
    /* libev counts from the start of this iteration, which would fire the timer early by loop_now. */
    ev_now_update(ev);
    ev_timer_set(watcher, delay > 0 ? delay : 0, 0);
    ev_timer_start(ev, watcher);
}

static void timer_free(struct timer *timer)
{
    timer_stop(timer);
    free(timer);
}

bool runtime_open(struct runtime *runtime, struct error *error)
{
    signal(SIGPIPE, SIG_IGN);
    /* Not the default loop, which would reap child processes behind their owner's back. */
    *runtime = (struct runtime){.ev = ev_loop_new(EVFLAG_NOENV)};
    if (!runtime->ev)
        return error_set(error, "cannot create the event loop");

    struct real_loop *loop = NEW(struct real_loop);
    loop->base = (struct loop){monotonic_now, wall_now, uniform, timer_new, timer_start, timer_stop, timer_free};
    loop->ev = runtime->ev;
    runtime->loop = &loop->base;
    runtime->transport = curl_transport_new(runtime->ev, error);
    if (!runtime->transport) {
        runtime_close(runtime);
        return false;
    }
    return true;
}

void runtime_run(struct runtime *runtime)
{
    ev_run(runtime->ev, 0);
}

void runtime_stop(struct runtime *runtime)
{
    ev_break(runtime->ev, EVBREAK_ALL);
}

void runtime_close(struct runtime *runtime)
{
    curl_transport_free(runtime->transport);
    free(runtime->loop);
    if (runtime->ev)
        ev_loop_destroy(runtime->ev);
    *runtime = (struct runtime){0};
}
