#include "sim/scenario.h"

#include "ekstagd/base/text.h"
#include "ekstagd/reconcile/reconciler.h"
#include "sim/clock.h"
#include "sim/network.h"
#include "sim/people.h"
#include "sim/promises.h"
#include "sim/settings.h"

#include <math.h>

/* A contested or refused key waits an hour at most. */
#define TIME_TO_CONVERGE 4500.0
#define TIME_TO_SETTLE 700.0
#define QUIET_TIME 600.0

struct copy {
    struct link link;
    struct reconciler *reconciler;
};

static struct {
    struct config *config;
    struct copy copies[2];
    bool overlapping;
    unsigned last_process;
    bool quiet;
} run;

static void on_event(const struct event *event)
{
    trace("  %s: %s", event->name, event->message);
    /* A conflict lasts, and is repeated hourly. */
    if (run.quiet && !str_eq(event->name, "tag.skipped"))
        broken("not quiet: %s: %s", event->name, event->message);
}

static void pass_time(double seconds)
{
    if (!clock_run(seconds))
        broken("runaway: timers keep firing, and no time passes");
}

static void start_copy(struct copy *copy)
{
    struct error error;
    link_open(&copy->link, ++run.last_process);
    trace("process %u starts", copy->link.process);
    copy->reconciler =
        reconciler_new(&virtual_loop, &copy->link.transport, run.config, &(struct reconciler_options){0}, &error);
    if (!copy->reconciler)
        broken("%s", error.message);
}

static void start_or_kill(void)
{
    struct copy *copy = &run.copies[run.overlapping ? pick(2) : 0];
    if (copy->reconciler) {
        trace("process %u is killed", copy->link.process);
        reconciler_free(TAKE(copy->reconciler));
        if (copy != run.copies)
            return;
    }
    start_copy(copy);
}

static void change_one_setting(void)
{
    bool *const switches[] = {&settings.labels,           &settings.taints,      &settings.tags,
                              &settings.cluster_tags,     &settings.launch_tags, &settings.prefix_cluster_tags,
                              &settings.self_managed_rule};
    unsigned index = pick(COUNT_OF(switches) + 1);
    if (index < COUNT_OF(switches))
        *switches[index] = chance(0.7);
    else
        settings.extra = pick(SOURCE_VALUES + 1);
}

static void reload(void)
{
    change_one_setting();
    trace("reload: labels %d, taints %d, tags %d (launch %d), cluster tags %d (prefix %d), self-managed %d, extra %d",
          settings.labels, settings.taints, settings.tags, settings.launch_tags, settings.cluster_tags,
          settings.prefix_cluster_tags, settings.self_managed_rule, settings.extra);
    struct config *config = settings_to_config();
    struct error error;
    for (size_t i = 0; i < COUNT_OF(run.copies); i++)
        if (run.copies[i].reconciler && !reconciler_reconfigure(run.copies[i].reconciler, config, &error))
            broken("%s", error.message);
    config_free(run.config);
    run.config = config;
}

static void begin_outage(void)
{
    bool reads = chance(0.6);
    outages[pick(COUNT_OF(outages))] = (struct outage){.fault = 1 + pick(FAULT_COUNT - 1),
                                                       .dialects = chance(0.5) ? ~0U : 1U << pick(DIALECT_COUNT),
                                                       .reads = reads,
                                                       .writes = !reads || chance(0.7),
                                                       .key = KEY_TAINT + pick(KEY_UNRELATED - KEY_TAINT),
                                                       .probability = chance(0.4) ? 1 : between(0.05, 0.6),
                                                       .until = clock_now() + exp(between(1, 7))};
}

static void jump_clock(void)
{
    double skew = chance(0.4) ? 0 : (chance(0.5) ? 1 : -1) * exp(between(0, 12));
    trace("the machine's clock is now %+.0f s off", skew);
    clock_set_skew(skew);
}

static const struct {
    void (*act)(void);
    double weight;
} acts[] = {
    {people_change_source, 8},
    {people_change_groups, 3},
    {people_change_nodes, 3},
    {people_set_own_tag, 4},
    {people_tamper, 6},
    {people_toggle_pause, 1},
    {reload, 2},
    {start_or_kill, 1},
    {begin_outage, 2},
    {jump_clock, 0.3},
};

/* Each run leaves some acts out altogether, so that what they would excuse or hide is tested too. */
static void storm(double seconds)
{
    double weights[COUNT_OF(acts)], total = 0;
    for (size_t i = 0; i < COUNT_OF(acts); i++)
        total += weights[i] = i == 0 || chance(0.75) ? acts[i].weight : 0;
    for (double end = clock_now() + seconds; clock_now() < end;) {
        pass_time(between(0, chance(0.4) ? 0.5 : chance(0.3) ? 5 : 40));
        size_t index = 0;
        for (double mark = between(0, total); index + 1 < COUNT_OF(acts) && (mark -= weights[index]) >= 0;)
            index++;
        promises_remember_wishes();
        acts[index].act();
    }
}

static void choose_settings(void)
{
    settings = (struct settings){.interval = chance(0.8) ? 15 : 5,
                                 .refresh = chance(0.7) ? 60 : 600,
                                 .running = chance(0.5),
                                 .upsert_only = chance(0.1),
                                 .cluster_glob = chance(0.3),
                                 .on_conflict = chance(0.7) ? CONFLICT_KEEP : CONFLICT_ADOPT + pick(2)};
    for (unsigned changes = chance(0.1) ? 0 : 20; changes > 0; changes--)
        change_one_setting();
    cloud.page_size = chance(0.5) ? 100 : 2;
    cloud.read_lag = chance(0.5) ? 0 : between(0, 4.5);
    run.overlapping = chance(0.4);
    trace("interval %u, refresh %u, running %d, upsert-only %d, on_conflict %s, reads lag by %.1f s", settings.interval,
          settings.refresh, settings.running, settings.upsert_only, on_conflict_name(settings.on_conflict),
          cloud.read_lag);
}

static const char *find_difference(void)
{
    unsigned oldest = run.last_process;
    for (size_t i = 0; i < COUNT_OF(run.copies); i++)
        if (run.copies[i].reconciler && run.copies[i].link.process < oldest)
            oldest = run.copies[i].link.process;
    /* Of two that ran together, the older may be the one that is gone. */
    return promises_find_difference(run.copies[1].reconciler || run.overlapping ? run.last_process : oldest);
}

static void converge(void)
{
    trace("the storm is over");
    outages[0] = outages[1] = (struct outage){0};
    promises_remember_wishes();
    people_finish();
    double deadline = clock_now() + TIME_TO_CONVERGE;
    for (unsigned long writes = ~0UL; find_difference() || writes != measures.writes;) {
        if (clock_now() > deadline)
            broken("no convergence: %s", find_difference() ? find_difference() : "the writes go on");
        writes = measures.writes;
        pass_time(TIME_TO_SETTLE);
    }
}

/* Promise 5: no write, and no more reads than the two clocks ask for. */
static void stay_quiet(void)
{
    const struct measures before = measures;
    run.quiet = true;
    pass_time(QUIET_TIME);
    run.quiet = false;

    double pages = cloud.page_size < GROUP_COUNT ? 2 : 1, ec2_reads = settings.running ? 3 * pages + 4 : 0;
    double listings = (QUIET_TIME / settings.interval + 1) * pages, credential_fetches = 15;
    double refreshes = (QUIET_TIME / settings.refresh + 1) * (2 + pages + MANAGED_GROUPS + ec2_reads);
    double allowed = (listings + refreshes + credential_fetches) * (run.copies[1].reconciler ? 2 : 1);
    if (measures.writes != before.writes || (double)(measures.requests - before.requests) > allowed)
        broken("not quiet: %lu writes, and %lu requests where %.0f would do", measures.writes - before.writes,
               measures.requests - before.requests, allowed);
}

void scenario_run(unsigned long seed, double storm_seconds, bool tracing)
{
    clock_reset(seed);
    promises_begin(seed, tracing);
    log_set_sink(on_event);
    run.last_process = 0;
    choose_settings();
    people_build_account();
    run.config = settings_to_config();
    start_copy(&run.copies[0]);

    storm(storm_seconds);
    converge();
    stay_quiet();
    promises_count_orphans();

    for (size_t i = 0; i < COUNT_OF(run.copies); i++)
        reconciler_free(TAKE(run.copies[i].reconciler));
    config_free(run.config);
    pass_time(TIME_TO_SETTLE);
    people_close_account();
}
