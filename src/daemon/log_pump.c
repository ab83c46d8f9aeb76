#include "ekstagd/daemon/log_pump.h"

#include "ekstagd/base/log.h"

/* A timer, since the journal has no descriptor to watch. */
#define PERIOD 0.02

struct log_pump {
    struct timer *timer;
};

static void on_backlog(void *context)
{
    struct log_pump *pump = context;
    loop_timer_start(pump->timer, PERIOD);
}

static void on_timer(void *context)
{
    if (log_drain())
        on_backlog(context);
}

struct log_pump *log_pump_new(struct loop *loop)
{
    struct log_pump *pump = NEW(struct log_pump);
    pump->timer = loop_timer_new(loop, on_timer, pump);
    log_never_block(on_backlog, pump);
    return pump;
}

void log_pump_free(struct log_pump *pump)
{
    log_flush();
    loop_timer_free(pump->timer);
    free(pump);
}
