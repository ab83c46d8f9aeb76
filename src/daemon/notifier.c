#include "ekstagd/daemon/notifier.h"

#include "ekstagd/base/text.h"
#include "ekstagd/reconcile/route.h"
#include "ekstagd/reconcile/target.h"

#include <math.h>
#include <systemd/sd-daemon.h>

#define STATUS_PERIOD 1.0

struct notifier {
    const struct fleet *fleet;
    struct timer *timer;
    double period;
    bool has_watchdog, config_rejected;
    char *status; /* as last sent */
};

struct census {
    size_t groups, states[GROUP_STATE_COUNT];
};

static void count_group(void *context, struct group *group)
{
    struct census *census = context;
    census->groups++;
    census->states[group->state]++;
}

static bool is_failing(const struct route *route)
{
    if (!route->target)
        return route->conditions.len > 0;
    VEC_EACH (cluster, &route->target->clusters)
        if ((*cluster)->conditions.len > 0)
            return true;
    return route->target->conditions.len > 0;
}

/* Only our own words and numbers, since a line end in it would begin another notification. */
static char *describe(const struct notifier *notifier)
{
    const struct fleet *fleet = notifier->fleet;
    struct census census = {0};
    fleet_each_group(fleet, count_group, &census);
    bool failing = false;
    VEC_EACH (route, &fleet->routes)
        failing |= is_failing(*route);

    struct buf text = {0};
    buf_printf(&text, "%s%zu group%s", fleet->options.mode.dry_run ? "Dry run; " : "", census.groups,
               census.groups == 1 ? "" : "s");
    size_t shown = 0;
    for (enum group_state state = 0; state < GROUP_STATE_COUNT; state++)
        if (census.states[state])
            buf_printf(&text, "%s %zu %s", shown++ ? "," : ":", census.states[state], group_state_name(state));
    if (failing)
        buf_puts(&text, "; reading from AWS fails, see the log");
    if (notifier->config_rejected)
        buf_puts(&text, "; the last reload was rejected");
    return buf_take(&text);
}

static void say_ready(struct notifier *notifier)
{
    free(notifier->status);
    notifier->status = describe(notifier);
    sd_notifyf(0, "READY=1\nSTATUS=%s", notifier->status);
}

static void on_timer(void *context)
{
    struct notifier *notifier = context;
    if (notifier->has_watchdog)
        sd_notify(0, "WATCHDOG=1");
    AUTO_FREE char *last = notifier->status;
    notifier->status = describe(notifier);
    if (!str_eq(last, notifier->status))
        sd_notifyf(0, "STATUS=%s", notifier->status);
    loop_timer_start(notifier->timer, notifier->period);
}

struct notifier *notifier_new(const struct fleet *fleet)
{
    struct notifier *notifier = NEW(struct notifier);
    uint64_t microseconds = 0;
    notifier->fleet = fleet;
    notifier->has_watchdog = sd_watchdog_enabled(0, &microseconds) > 0;
    notifier->period = notifier->has_watchdog ? fmin(STATUS_PERIOD, (double)microseconds / 2e6) : STATUS_PERIOD;
    notifier->timer = loop_timer_new(fleet->loop, on_timer, notifier);
    if (getenv("NOTIFY_SOCKET"))
        loop_timer_start(notifier->timer, notifier->period);
    say_ready(notifier);
    return notifier;
}

void notifier_reloading(struct notifier *notifier)
{
    /* Type=notify-reload needs the time, to tell this reload from an earlier one. */
    sd_notifyf(0, "RELOADING=1\nMONOTONIC_USEC=%.0f", loop_now(notifier->fleet->loop) * 1e6);
}

void notifier_reloaded(struct notifier *notifier, bool rejected)
{
    notifier->config_rejected = rejected;
    say_ready(notifier);
}

void notifier_free(struct notifier *notifier)
{
    sd_notify(0, "STOPPING=1");
    loop_timer_free(notifier->timer);
    free(notifier->status);
    free(notifier);
}
