#include "sim/storm.h"

#include "ekstagd/base/log.h"
#include "ekstagd/base/text.h"
#include "sim/clock.h"
#include "sim/deadlines.h"
#include "sim/history.h"
#include "sim/kubernetes.h"
#include "sim/operator.h"
#include "sim/outages.h"
#include "sim/people.h"
#include "sim/queue.h"
#include "sim/report.h"
#include "sim/windows.h"
#include "sim/workloads.h"
#include "sim/world.h"

#include <math.h>

#define STRETCH_HOURS 2
#define CHECK_PERIOD 5.0
#define TIME_TO_SETTLE 700.0
#define QUIET_TIME 600.0

static struct storm {
    unsigned troubled; /* the services that may have outages: a bit for each */
    double churn_period, churn_until;
} storm;

static bool pass_time(double seconds)
{
    bool differs = false;
    for (double end = clock_now() + seconds; clock_now() < end;) {
        bool churns = clock_now() < storm.churn_until;
        double step = churns ? storm.churn_period : CHECK_PERIOD, left = end - clock_now();
        world_run(fmin(step, left + 1e-6));
        if (churns && chance(left / step))
            people_replace_node();
        differs = deadlines_check();
    }
    return differs;
}

static void begin_churn(void)
{
    storm.churn_period = between(0.5, 3);
    storm.churn_until = clock_now() + between(100, 400);
}

static void begin_outage(void)
{
    bool reads = chance(0.6);
    struct outage *outage = &outages.current[pick(COUNT_OF(outages.current))];
    *outage = (struct outage){.reads = reads, .writes = !reads || chance(0.7)};
    outage->fault = 1 + pick(FAULT_COUNT - 1);
    outage->dialects = storm.troubled & (chance(0.5) ? ~0U : BIT(pick(DIALECT_COUNT)));
    outage->key = chance(0.3) ? pick(KEY_LABEL) : KEY_TAG + pick(KEY_UNRELATED - KEY_TAG);
    outage->probability = chance(0.4) ? 1 : between(0.05, 0.6);
    outage->until = clock_now() + exp(between(1, 7));
}

/* The API server alone fails, or one kind does; so nothing else excuses a delay of the other keys. */
static void begin_api_outage(void)
{
    struct outage *outage = &outages.current[pick(COUNT_OF(outages.current))];
    *outage = (struct outage){.dialects = BIT(DIALECT_KUBERNETES), .reads = true};
    outage->fault = chance(0.3) ? FAULT_HANG : 1 + pick(FAULT_LOST_REPLY);
    outage->action = chance(0.3) ? api_paths[pick(API_KIND_COUNT)] : NULL;
    outage->probability = chance(0.6) ? 1 : between(0.05, 0.6);
    outage->until = clock_now() + exp(between(3, 7));
}

static void begin_slowness(void)
{
    enum dialect dialect = DIALECT_EKS + pick(DIALECT_COUNT - DIALECT_EKS);
    struct slowness *slowness = &outages.slowness[dialect];
    if (clock_now() < slowness->until + SLOW_READS * slowness->seconds)
        return;
    slowness->seconds = between(1, 12);
    slowness->until = clock_now() + between(100, 1200);
    trace("each read of service %d now takes %.1f s, until %.0f", dialect, slowness->seconds, slowness->until);
}

static void jump_clock(void)
{
    double skew = chance(0.4) ? 0 : exp(between(0, 12));
    skew = chance(0.5) ? skew : -skew;
    trace("the machine's clock is now %+.0f s off", skew);
    clock_set_skew(skew);
}

/* A pause is put to the test only while writes are waiting. */
static void pause_amid_writes(void)
{
    cloud_set_tag(KEY_CLUSTER_TAG, cloud.cluster_tags[0] % SOURCE_VALUES + 1);
    unsigned long writes = measures.writes;
    for (double end = clock_now() + 60; clock_now() < end && measures.writes == writes;)
        pass_time(0.5);
    people_pause_cluster(true);
    pass_time(between(5, 60));
    people_pause_cluster(false);
}

/* Only a process that was watching can take the new values for tampering. */
static void copy_between_processes(void)
{
    for (unsigned slot = 0; slot < MOST_COPIES; slot++)
        copy_kill(slot);
    people_copy_over();
    copy_start(0);
}

static const struct {
    void (*act)(void);
    double weight;
} acts[] = {
    {people_change_source, 8},
    {people_change_groups, 3},
    {people_change_nodes, 3},
    {people_set_own_tag, 4},
    {people_take_room, 0.7},
    {people_tamper, 6},
    {people_toggle_pause, 2},
    {operator_reload, 3},
    {operator_start_or_kill, 1},
    {queue_forge, 3},
    {begin_churn, 0.2},
    {begin_outage, 1.5},
    {begin_slowness, 0.15},
    {jump_clock, 0.3},
    {people_change_template, 1},
    {people_copy_tags, 2},
    {people_copy_over, 1},
    {copy_between_processes, 0.3},
    {pause_amid_writes, 0.3},
    {workloads_create, 5},
    {workloads_delete, 2},
    {workloads_move_volume, 3},
    {workloads_strip_balancer, 1},
    {workloads_share, 0.5},
    {kubernetes_change, 6},
    {begin_api_outage, 0.5},
};

/* Each stretch leaves some acts out altogether, so that what they would excuse or hide is tested too. */
static void rage(double seconds)
{
    double weights[COUNT_OF(acts)], total = 0;
    for (size_t i = 0; i < COUNT_OF(acts); i++)
        total += weights[i] = i == 0 || chance(0.7) ? acts[i].weight : 0;
    for (double end = clock_now() + seconds; clock_now() < end;) {
        pass_time(between(0, chance(0.4) ? 0.5 : chance(0.3) ? 5 : 40));
        size_t index = 0;
        for (double mark = between(0, total); index + 1 < COUNT_OF(acts) && (mark -= weights[index]) >= 0;)
            index++;
        acts[index].act();
        deadlines_check();
    }
}

static void converge(void)
{
    trace("the storm is over");
    storm.churn_until = 0;
    for (size_t i = 0; i < COUNT_OF(outages.current); i++)
        outages.current[i].until = 0;
    for (enum dialect dialect = 0; dialect < DIALECT_COUNT; dialect++)
        outages.slowness[dialect].until = fmin(outages.slowness[dialect].until, clock_now());
    people_finish();
    queue_calm();

    double deadline = clock_now() + KEY_BACK_OFF + 3 * TIME_TO_SETTLE;
    for (unsigned long writes = measures.writes; pass_time(TIME_TO_SETTLE) || writes != measures.writes;) {
        if (clock_now() > deadline)
            broken("no convergence: the writes go on");
        writes = measures.writes;
    }
}

static double pages(double count)
{
    return cloud.page_size ? fmax(1, ceil(count / cloud.page_size)) : 1;
}

static double count(const struct sim_group *only, unsigned types)
{
    double found = 0;
    EACH_GROUP (group)
        EACH_RESOURCE(resource, group)
    found += (!only || group == only) && types & BIT(resource->type);
    return found;
}

/* Every volume, the nodes that they are on, the snapshots, each ELB's list and tags, the log group and the clusters. */
static double cluster_requests(void)
{
    double volumes = count(NULL, BIT(SIM_PERSISTENT_VOLUME));
    return pages(volumes + count(NULL, BIT(SIM_VOLUME))) + pages(volumes) + pages(count(NULL, BIT(SIM_SNAPSHOT))) +
           pages(count(NULL, BIT(SIM_BALANCER) | BIT(SIM_AUTO_MODE_BALANCER))) +
           pages(count(NULL, BIT(SIM_CLASSIC_BALANCER))) + 4;
}

/* The calls of docs/performance.md; and of EC2, a listing of each type for each group, two for the pools, and a
 * template. */
static double requests_at_rest(double seconds)
{
    double asgs = count(NULL, BIT(SIM_ASG)), each_refresh = 2 + pages(asgs) + asgs + 3, credential_fetches = 15;
    EACH_GROUP (group)
        for (enum sim_type type = SIM_INSTANCE; type <= SIM_TEMPLATE; type++)
            if (settings_running(&settings, group) && group->kind != SIM_CLUSTER &&
                (type != SIM_TEMPLATE || group->kind == SIM_AUTO_MODE))
                each_refresh += pages(count(group, BIT(type)));
    each_refresh += settings.running & CLUSTER_TYPES ? cluster_requests() : 0;
    for (enum api_kind kind = 0; settings.unit && kind < API_KIND_COUNT; kind++)
        each_refresh += pages(kubernetes_count(kind));
    return (seconds / settings_interval() + 1) * pages(asgs) + (seconds / settings_refresh() + 1) * each_refresh +
           credential_fetches;
}

/* A tag that is skipped stays so, and is repeated hourly. */
static void forbid_event(const struct event *event)
{
    if (!str_eq(event->name, "tag.skipped"))
        broken("not quiet: %s: %s", event->name, event->message);
}

/* Promise 5: no write, and no more reads than the two clocks ask for. */
static void stay_quiet(void)
{
    const struct measures before = measures;
    log_set_sink(forbid_event);
    world_run(QUIET_TIME);
    double allowed = requests_at_rest(QUIET_TIME) * (processes[1] ? 2 : 1);
    if (measures.writes != before.writes || (double)(measures.requests - before.requests) > allowed)
        broken("not quiet: %lu writes, and %lu requests where %.0f would do", measures.writes - before.writes,
               measures.requests - before.requests, allowed);
}

/* At rest, only a node group that lacks its Auto Scaling group has anything to wait for. */
static void check_pending(void)
{
    size_t unfinished = 0, pending = processes[0] ? copy_pending_groups(0) : 0;
    EACH_GROUP (group)
        unfinished += group->kind == SIM_MANAGED && !group->asg;
    if (pending > unfinished)
        broken("untrue: %zu groups are pending, and %zu lack an Auto Scaling group", pending, unfinished);
}

static void restart_quietly(void)
{
    unsigned long writes = measures.writes;
    log_set_sink(report_trace_event);
    copy_kill(0);
    copy_start(0);
    world_run(2 * settings_refresh());
    if (measures.writes != writes)
        broken("not quiet: a new process writes, though nothing differs");
}

/* The tags that no process can any longer know to be ours. */
static void count_orphans(void)
{
    EACH_GROUP (group)
        EACH_RESOURCE(resource, group)
    EACH_KEY (key)
        measures.orphans += resource->tags.values[key] && resource->keys[key].author == LOOSE &&
                            resource->tags.values[key] != resource->keys[key].given;
}

void storm_run(unsigned long seed, double hours)
{
    AUTO_FREE char *name = xasprintf("Seed %lu", seed);
    AUTO_FREE char *arguments = xasprintf("--first %lu --seeds 1 --hours %g", seed, hours);
    report_begin(name, arguments);
    world_begin(seed);
    storm = (struct storm){.troubled = chance(0.3) ? BIT(DIALECT_EC2) : ~0U};
    cloud.page_size = chance(0.5) ? 0 : 2 + pick(4);
    cloud.read_lag = chance(0.5) ? 0 : between(0, 4.5);
    trace("reads lag by %.1f s", cloud.read_lag);
    operator_choose_settings();
    people_build_account();
    if (chance(0.5))
        queue_open();
    copy_start(0);

    for (unsigned past = 0; past < hours; past += STRETCH_HOURS)
        rage(fmin(hours - past, STRETCH_HOURS) * 3600);
    converge();
    stay_quiet();
    check_pending();
    restart_quietly();
    check_pending();
    count_orphans();
    world_end();
}
