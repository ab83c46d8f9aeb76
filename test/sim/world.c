#include "sim/world.h"

#include "ekstagd/base/log.h"
#include "ekstagd/targets/reconciler.h"
#include "sim/clock.h"
#include "sim/deadlines.h"
#include "sim/network.h"
#include "sim/outages.h"
#include "sim/promises.h"
#include "sim/queue.h"
#include "sim/report.h"

#define LONGEST_REQUEST 600.0

static struct copy {
    struct link link;
    struct config *config;
    struct reconciler *reconciler;
} copies[MOST_COPIES];

static unsigned last_process;

void world_begin(unsigned long seed)
{
    clock_reset(seed);
    log_set_sink(report_trace_event);
    last_process = 0;
    settings = (struct settings){0};
    outages = (struct outages){0};
}

void world_end(void)
{
    for (unsigned slot = 0; slot < MOST_COPIES; slot++)
        copy_kill(slot);
    world_run(LONGEST_REQUEST);
    queue_close();
    cloud_empty();
    promises_reset();
}

void world_run(double seconds)
{
    if (!clock_run(seconds))
        broken("runaway: timers keep firing, and no time passes");
}

static struct config *parse_settings(void)
{
    CLEANUP(buf_done) struct buf text = {0};
    settings_print(&text);
    if (queue_is_open())
        buf_puts(&text, "queue_url: " QUEUE_URL "\n");
    trace("the configuration is\n%s", buf_str(&text));
    struct error error;
    struct config *config = config_parse(&text, &(struct overrides){.file = {"simulated.yaml", "--config"}}, &error);
    if (!config)
        broken("%s", error.message);
    deadlines_note_restart();
    return config;
}

void copy_start(unsigned slot)
{
    struct copy *copy = &copies[slot];
    struct error error;
    link_open(&copy->link, processes[slot] = ++last_process);
    trace("process %u starts", processes[slot]);
    copy->config = parse_settings();
    copy->reconciler =
        reconciler_new(&virtual_loop, &copy->link.transport, copy->config, &(struct reconciler_options){0}, &error);
    if (!copy->reconciler)
        broken("%s", error.message);
}

void copy_kill(unsigned slot)
{
    struct copy *copy = &copies[slot];
    if (!processes[slot])
        return;
    trace("process %u is killed", processes[slot]);
    reconciler_free(copy->reconciler);
    config_free(copy->config);
    link_close(&copy->link);
    processes[slot] = 0;
}

unsigned long copy_requests(unsigned slot, enum dialect dialect)
{
    return copies[slot].link.traffic[dialect].requests;
}

double copy_busy_time(unsigned slot, enum dialect dialect)
{
    return copies[slot].link.traffic[dialect].busy_time;
}

size_t copy_pending_groups(unsigned slot)
{
    CLEANUP(status_done) struct status status;
    reconciler_status(copies[slot].reconciler, &status);
    size_t pending = 0;
    VEC_EACH (target, &status.targets)
        VEC_EACH (cluster, &target->clusters)
            pending += cluster->states[GROUP_PENDING];
    return pending;
}

void copies_reload(const struct settings *chosen)
{
    promises_note_reload();
    settings = *chosen;
    for (unsigned slot = 0; slot < MOST_COPIES; slot++) {
        if (!processes[slot])
            continue;
        struct config *config = parse_settings();
        struct error error;
        if (!reconciler_reconfigure(copies[slot].reconciler, config, &error))
            broken("%s", error.message);
        config_free(copies[slot].config);
        copies[slot].config = config;
    }
}
