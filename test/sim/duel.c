#include "sim/duel.h"

#include "ekstagd/reconcile/reconciler.h"
#include "sim/clock.h"
#include "sim/network.h"
#include "sim/people.h"
#include "sim/promises.h"
#include "sim/settings.h"

#include <stdio.h>

#define RIVAL_PERIOD 30.0
#define REST (3 * 3600.0)

static double began;

static void print_event(const struct event *event)
{
    printf("%.0f %s\n", clock_now() - began, event->name);
}

static void strike_and_wait(void)
{
    struct thing *asg = &cloud.groups[0].things[0];
    struct tags tags = asg->tags;
    tags.values[KEY_EXTRA] = ABSENT;
    thing_change(asg, &tags);
    clock_run(RIVAL_PERIOD);
}

void duel_run(double seconds)
{
    clock_reset(1);
    promises_begin(1, false);
    settings = (struct settings){.interval = 15, .refresh = 60, .extra = 1};
    cloud.page_size = 100;
    people_build_account();

    struct link link;
    struct error error;
    link_open(&link, 1);
    struct config *config = settings_to_config();
    log_configure(LEVEL_ERROR, LOG_FORMAT_TEXT);
    struct reconciler *reconciler =
        reconciler_new(&virtual_loop, &link.transport, config, &(struct reconciler_options){0}, &error);
    clock_run(RIVAL_PERIOD);

    log_configure(LEVEL_INFO, LOG_FORMAT_TEXT);
    log_set_sink(print_event);
    for (began = clock_now(); clock_now() < began + seconds;)
        strike_and_wait();
    clock_run(REST);
    strike_and_wait();

    reconciler_free(reconciler);
    config_free(config);
    clock_run(RIVAL_PERIOD);
    people_close_account();
}
