#include "sim/fairness.h"

#include "ekstagd/base/text.h"
#include "sim/clock.h"
#include "sim/goal.h"
#include "sim/history.h"
#include "sim/outages.h"
#include "sim/queue.h"
#include "sim/report.h"
#include "sim/stage.h"
#include "sim/windows.h"
#include "sim/world.h"

#include <math.h>
#include <stdio.h>

/* The targets of test/bench/churn.py, in seconds. */
#define REPAIR 20.0
#define CHANGED_LABEL 65.0
#define FIRST_SYNC 180.0

static void expect_repair(struct sim_group *group, enum key key)
{
    history_tamper(group->asg, key, VALUE_TAMPERED, group->asg->tags.launch[key]);
    stage_expect("a repair", REPAIR, group, BIT(SIM_ASG), key);
}

static void change_source(struct sim_group *group, enum key key)
{
    group_set_source(group, key, group->sources[key] % SOURCE_VALUES + 1);
}

/* The second change of each kind comes just after the read that showed the first, which is the worst moment. */
static void expect_small_changes(struct sim_group *group)
{
    expect_repair(group, KEY_EXTRA);
    if (group->kind != SIM_MANAGED)
        return;
    expect_repair(group, KEY_TAINT);
    for (int round = 0; round < 2; round++) {
        change_source(group, KEY_LABEL);
        stage_expect("a changed label", CHANGED_LABEL, group, BIT(SIM_ASG), KEY_LABEL);
    }
}

static void churn(void)
{
    stage_begin();
    copy_start(0);
    stage_expect_sync("the first sync", scenario->time);
    struct sim_group *busy = cloud.groups.items[0];
    expect_small_changes(busy->asg ? busy : nodeless);
    expect_repair(nodeless, KEY_LABEL);
    stage_expect("a new group", REPAIR + 2 * scenario->read_time, stage_add_group(SIM_MANAGED, 0), EVERYTHING,
                 KEY_COUNT);

    /* The nodes that are launched meanwhile inherit the old value, and must not hold the change up, or keep that. */
    cloud_set_tag(KEY_CLUSTER_TAG, 2);
    stage_expect_sync("a changed launch tag", settings_refresh() + scenario->time);
    stage_expect_sync("the nodes launched meanwhile", settings_refresh() + scenario->time);
}

static void first_sync(void)
{
    stage_begin();
    copy_start(0);
    stage_expect_sync("the first sync", scenario->time);
    if (scenario->ec2_calls && copy_requests(0, DIALECT_EC2) > scenario->ec2_calls)
        broken("wasteful: %lu calls to EC2, where %u would do", copy_requests(0, DIALECT_EC2), scenario->ec2_calls);
}

static struct sim_group *await_any_tagged_group(void)
{
    for (double end = clock_now() + FIRST_SYNC; clock_now() < end; stage_step())
        EACH_GROUP (group)
            if (group->asg->tags.listed[KEY_EXTRA] && clock_now() - group->asg->written_at > DISBELIEF)
                return group;
    broken("starved: no group is tagged");
}

static void repair_in_first_sync(void)
{
    stage_begin();
    copy_start(0);
    double began = clock_now();
    struct sim_group *group = await_any_tagged_group();
    expect_repair(group, KEY_EXTRA);
    expect_repair(group, KEY_LABEL);
    expect_repair(group, KEY_TAINT);
    stage_expect_sync("the rest of the first sync", scenario->time - (clock_now() - began));
}

/* What does not depend on the call that fails goes on; and the rest follows once it works again. */
static void one_call_fails(void)
{
    stage_begin();
    stage_begin_outage();
    copy_start(0);
    stage_expect("what does not depend on it", REPAIR + scenario->time, NULL, scenario->types, KEY_COUNT);
    if (scenario->dialect == DIALECT_EC2) {
        stage_expect("a tag that no instance gets", REPAIR, NULL, BIT(SIM_ASG), KEY_EXTRA);
        expect_small_changes(cloud.groups.items[0]);
    }
    outages.current[0].until = 0;
    stage_expect_sync("the rest", BACK_OFF + settings_refresh() + WORKING_TIME);

    stage_begin_outage();
    cloud_set_tag(KEY_CLUSTER_TAG, 2);
    stage_expect("a change that does not depend on it", settings_refresh() + REPAIR + scenario->time, NULL,
                 scenario->types, KEY_COUNT);
    if (scenario->dialect == DIALECT_EC2)
        expect_small_changes(cloud.groups.items[0]);
}

static void a_type_that_is_out_of_scope_fails(void)
{
    stage_begin();
    settings.first_group_rule = true;
    settings.first_group_running = scenario->types;
    stage_begin_outage();
    copy_start(0);
    stage_expect("a group without that type", REPAIR, cloud.groups.items[0], EVERYTHING, KEY_COUNT);
    change_source(cloud.groups.items[0], KEY_TAG);
    stage_expect("a change to it", CHANGED_LABEL, cloud.groups.items[0], EVERYTHING, KEY_COUNT);
}

static void some_are_denied(void)
{
    stage_begin();
    unsigned counts[SIM_TYPE_COUNT] = {0};
    EACH_POINTER (resource, &cloud.resources) {
        unsigned index = counts[resource->type]++;
        resource->denied = scenario->types & BIT(resource->type) && index % scenario->of_every == 0 &&
                           index / scenario->of_every < scenario->denied;
    }
    copy_start(0);
    stage_expect_sync("what is permitted", scenario->time);
    cloud_set_tag(KEY_CLUSTER_TAG, 2);
    stage_expect_sync("a change to it", settings_refresh() + scenario->time);
}

/* No write to an instance gets through, and the group's tag moves on. Its nodes follow later, in a new process. */
static void nodes_follow_later(void)
{
    stage_begin();
    copy_start(0);
    stage_expect_sync("the first sync", REPAIR);
    stage_begin_outage();
    struct sim_group *group = cloud.groups.items[0];
    struct sim_resource *nodes[2];
    for (size_t i = 0; i < COUNT_OF(nodes); i++) {
        nodes[i] = history_launch_node(group);
        change_source(group, KEY_TAG);
        stage_expect("a launch tag", CHANGED_LABEL + PATIENCE, group, BIT(SIM_ASG), KEY_TAG);
    }
    copy_kill(0);
    outages.current[0].until = 0;
    copy_start(0);
    stage_expect_sync("the nodes", REPAIR);
    for (size_t i = 0; i < COUNT_OF(nodes); i++)
        if (nodes[i]->tags.values[KEY_TAG] != group->sources[KEY_TAG])
            broken("orphan: %s is left with what it inherited", nodes[i]->id);
}

/* The unread source might give the key, so the new node keeps it, while the group's own tag moves on. */
static void inherited_tag_is_held(void)
{
    stage_begin();
    settings.launch_extra = true;
    copy_start(0);
    stage_expect_sync("the first sync", REPAIR);
    struct sim_group *group = cloud.groups.items[0];
    stage_begin_outage();
    stage_pass_time(2 * settings_refresh());
    struct sim_resource *node = history_launch_node(group);
    struct settings chosen = settings;
    chosen.launch_extra = false;
    chosen.extra = 2;
    copies_reload(&chosen);
    stage_pass_time(3 * settings_refresh());
    copy_kill(0);
    outages.current[0].until = 0;
    copy_start(0);
    stage_expect_sync("the change", REPAIR);
    if (node->tags.values[KEY_EXTRA])
        broken("orphan: %s is left with what it inherited", node->id);
}

/* A held tag that is not to change on the group holds nothing else up. */
static void another_inherited_tag_is_held(void)
{
    stage_begin();
    copy_start(0);
    stage_expect_sync("the first sync", REPAIR);
    stage_begin_outage();
    stage_pass_time(2 * settings_refresh());
    history_launch_node(cloud.groups.items[0]);
    change_source(cloud.groups.items[0], KEY_TAG);
    stage_expect("a launch tag", CHANGED_LABEL, cloud.groups.items[0], EVERYTHING, KEY_TAG);
}

/* A reload that changes nothing does not begin the count again. */
static void reloads_delay_no_removal(void)
{
    first_sync();
    group_set_source(nodeless, KEY_TAG, ABSENT);
    for (double end = clock_now() + settings_refresh() + scenario->time; clock_now() < end; stage_pass_time(5))
        copies_reload(&settings);
    stage_expect_sync("a removal", 0);
}

/* A reload that changes nothing throws no work away, so the sync ends within a period of the reloads. */
static void reloads_in_first_sync(void)
{
    first_sync();
    double end = clock_now();
    world_end();
    stage_begin();
    copy_start(0);
    for (; clock_now() < end; stage_pass_time(10))
        copies_reload(&settings);
    stage_expect_sync("the same with reloads", 0);
}

/* Each call to write names a node that has just gone, and is split. */
static void calls_are_split(void)
{
    stage_begin();
    copy_start(0);
    stage_expect_sync("the first sync", scenario->time);
    cloud_set_tag(KEY_CLUSTER_TAG, 2);
    stage_expect_sync("a changed launch tag", settings_refresh() + scenario->time);
}

/* Some nodes go just after they were listed, and from then on a new one is always waiting too. */
static void split_beside_new_nodes(void)
{
    stage_begin();
    queue_open_flawless();
    copy_start(0);
    for (double end = clock_now() + 18; clock_now() < end; world_run(STEP))
        stage_replace_node();
    stage_expect("the nodes that were there", scenario->time, NULL, BIT(SIM_INSTANCE), KEY_COUNT);
}

/* The first reads that it leads to are believed of the new tag, and not of the loss of ours. */
static void event_just_after_a_write(void)
{
    stage_begin();
    settings.interval = settings.refresh = 600;
    queue_open_flawless();
    copy_start(0);
    stage_expect_sync("the first sync", REPAIR);
    stage_pass_time(30);
    change_source(nodeless, KEY_LABEL);
    stage_expect_sync("a changed label", REPAIR);
    stage_pass_time(2);
    history_tamper(nodeless->asg, KEY_LABEL, ABSENT, false);
    history_set_own_tag(nodeless->asg, KEY_UNRELATED, VALUE_THEIRS, false);
    stage_expect_sync("the repair", 10);
}

static void reload_refresh(unsigned seconds)
{
    struct settings chosen = settings;
    chosen.refresh = seconds;
    copies_reload(&chosen);
}

static void change_every_label(void)
{
    EACH_GROUP (group)
        change_source(group, KEY_LABEL);
}

/* A new `refresh` counts from each group's last read, and not from the reload. */
static void refresh_changes(void)
{
    stage_begin();
    settings.refresh = 600;
    copy_start(0);
    stage_expect_sync("the first sync", scenario->time);
    change_every_label();
    stage_pass_time(100);
    reload_refresh(60);
    stage_expect_sync("what is overdue after a cut", WORKING_TIME);

    change_every_label();
    for (unsigned reloads = 1; reloads <= 3; reloads++) {
        stage_pass_time(20);
        reload_refresh(60 - reloads);
    }
    stage_expect_sync("what reloads keep rescheduling", WORKING_TIME);
}

static void hold_everything(bool holds)
{
    struct settings chosen = settings;
    chosen.has_protected_key = holds;
    chosen.protected_key = KEY_EXTRA;
    copies_reload(&chosen);
    EACH_GROUP (group)
        history_set_pause(group->asg, holds);
}

/* A key changes, and is protected and paused while its writes wait. promises.c judges those that are sent. */
static void second_thoughts(void)
{
    stage_begin();
    settings.first_group_rule = true;
    snprintf(settings.max_removals, sizeof settings.max_removals, "none");
    copy_start(0);
    for (int round = 0; round < 5; round++) {
        stage_expect_sync("a sync", scenario->time);
        if (scenario->fault)
            stage_begin_outage();
        struct settings chosen = settings;
        chosen.prefix_cluster_tags = !chosen.prefix_cluster_tags;
        copies_reload(&chosen);
        stage_pass_time(between(2, 4));
        chosen.extra = chosen.extra % SOURCE_VALUES + 1;
        copies_reload(&chosen);
        stage_pass_time(between(2, 12));
        hold_everything(true);
        stage_pass_time(BACK_OFF);
        outages.current[0].until = 0;
        hold_everything(false);
    }
}

/* The writes take a while, and promises.c judges those that are sent. */
static void pause_on_the_node_groups(void)
{
    stage_begin();
    copy_start(0);
    await_any_tagged_group();
    EACH_GROUP (group)
        group->pause = (struct pause){true, clock_now()};
    stage_pass_time(BACK_OFF);
    EACH_GROUP (group)
        group->pause = (struct pause){false, clock_now()};
    stage_expect_sync("the rest", scenario->time);
}

/* A call that fails may have set some tags and not the marker. Nobody else writes here, so every tag is ours. */
static void writes_go_through_in_part(void)
{
    stage_begin();
    stage_begin_outage();
    outages.current[0].probability = 0.5;
    outages.current[0].until = clock_now() + REPAIR;
    copy_start(0);
    stage_pass_time(BACK_OFF + scenario->time);
    stage_expect_sync("the rest", scenario->time);
    EACH_GROUP (group)
        EACH_KEY (key)
            if (group->asg->tags.values[key] && !group->asg->tags.listed[key])
                broken("orphan: %s is left on %s by a call that failed", key_name(key), group->asg->id);
}

static void changes_after_first_sync(void)
{
    first_sync();
    for (int round = 0; round < 5; round++) {
        change_source(cloud.groups.items[0], KEY_TAG);
        stage_expect_sync("a changed launch tag", settings_refresh() + scenario->time);
    }
}

/* The count clears the removal, and the read that confirms it takes longer than a group likes to wait. */
static void cluster_tag_goes(void)
{
    first_sync();
    cloud_set_tag(KEY_CLUSTER_TAG, ABSENT);
    stage_expect_sync("a removal", settings_refresh() + scenario->time);
}

/* Nodes go while they have work, and their pool waits for its sources. The sanitizers do the judging. */
static void labelled_nodes_go(void)
{
    stage_begin();
    settings.karpenter_rule = true;
    settings.unit = META_LABEL;
    settings.refresh = 5;
    copy_start(0);
    stage_pass_time(scenario->time);
    printf("%s: %u nodes were replaced\n", scenario->name, replacements);
}

#define FAILING(dialect_, action_, fault_) .dialect = (dialect_), .action = (action_), .fault = (fault_)
#define ALL_BUT(type) (EVERYTHING & ~BIT(type))

/* test_simulation.py finds the names here. It leaves those that begin with "long-" to `make simulate`. */
static const struct scenario scenarios[] = {
    {"churn", churn, 10, 1000, .replaced = 2, .time = 90, .dialect = DIALECT_EC2, .read_time = 1},
    {"churn-on-a-slow-ec2", churn, 1, 100, .replaced = 0.5, .time = 300, .dialect = DIALECT_EC2, .read_time = 8},
    {"churn-in-one-self-managed-group", churn, 1, 200, SIM_SELF_MANAGED, .replaced = 2, .time = 30},
    {"churn-in-auto-mode", churn, 2, 200, SIM_AUTO_MODE, .replaced = 2, .time = 30},
    {"churn-in-a-labelled-pool", labelled_nodes_go, 1, 4, SIM_KARPENTER, .replaced = 1, .time = 120,
     .dialect = DIALECT_EKS, .read_time = 8},
    {"long-churn", churn, 100, 10000, .replaced = 5, .time = FIRST_SYNC},

    {"long-churn-with-reads-of-2-s", first_sync, 100, 10000, .replaced = 5, .time = 300, .dialect = DIALECT_EC2,
     .read_time = 2.1},
    {"split-beside-new-nodes", split_beside_new_nodes, 1, 200, .grows = true, .time = 120, .dialect = DIALECT_EC2,
     .rate = 1, .read_time = 2.1},
    {"calls-are-split", calls_are_split, 1, 600, .replaced = 6, .time = 90, .dialect = DIALECT_EC2, .read_time = 2.1},

    {"first-sync-of-10000-nodes", first_sync, 100, 10000, .time = FIRST_SYNC, .ec2_calls = 800},
    {"long-first-sync-of-20000-nodes", first_sync, 10, 20000, .time = 2 * FIRST_SYNC, .ec2_calls = 1600},
    {"long-first-sync-of-one-pool", first_sync, 1, 10000, SIM_AUTO_MODE, .time = FIRST_SYNC},
    {"low-ec2-rate", first_sync, 10, 1000, .time = 900, .dialect = DIALECT_EC2, .rate = 0.2},
    {"low-autoscaling-rate", first_sync, 120, 0, .time = 2400, .dialect = DIALECT_AUTOSCALING, .rate = 0.2},
    {"low-eks-rate", first_sync, 40, 0, .time = 900, .dialect = DIALECT_EKS, .rate = 0.2},
    {"slow-ec2", first_sync, 10, 1000, .time = 900, .dialect = DIALECT_EC2, .read_time = 12},
    {"slow-autoscaling", first_sync, 120, 240, .time = 900, .dialect = DIALECT_AUTOSCALING, .read_time = 12},
    {"slow-eks", first_sync, 120, 0, .time = 1200, .dialect = DIALECT_EKS, .read_time = 50},
    {"slow-eks-beside-nodes", changes_after_first_sync, 1, 1, .time = 45, .dialect = DIALECT_EKS, .read_time = 6.5},
    {"removal-from-a-slow-cluster", cluster_tag_goes, 1, 0, .time = 120, .dialect = DIALECT_EKS, .read_time = 11.5},

    {"repair-among-1000-groups", repair_in_first_sync, 1000, 0, .time = 330},
    {"repair-at-a-low-rate", repair_in_first_sync, 200, 0, .time = 400, .dialect = DIALECT_AUTOSCALING, .rate = 1},
    {"long-repair-among-10000-nodes", repair_in_first_sync, 100, 10000, .time = FIRST_SYNC},

    {"volumes-hang-elsewhere", a_type_that_is_out_of_scope_fails, 3, 6,
     FAILING(DIALECT_EC2, "DescribeVolumes", FAULT_HANG), .types = BIT(SIM_INSTANCE) | BIT(SIM_INTERFACE)},
    {"instances-hang-elsewhere", a_type_that_is_out_of_scope_fails, 3, 6,
     FAILING(DIALECT_EC2, "DescribeInstances", FAULT_HANG)},
    {"volumes-hang", one_call_fails, 3, 6, FAILING(DIALECT_EC2, "DescribeVolumes", FAULT_HANG),
     .types = ALL_BUT(SIM_VOLUME)},
    {"long-volumes-hang", one_call_fails, 80, 8000, .time = 90, FAILING(DIALECT_EC2, "DescribeVolumes", FAULT_HANG),
     .types = ALL_BUT(SIM_VOLUME)},
    {"interfaces-are-denied", one_call_fails, 3, 6, FAILING(DIALECT_EC2, "DescribeNetworkInterfaces", FAULT_DENIED),
     .types = ALL_BUT(SIM_INTERFACE)},
    {"instances-fail", one_call_fails, 3, 6, FAILING(DIALECT_EC2, "DescribeInstances", FAULT_SERVER_ERROR)},
    {"instances-hang", one_call_fails, 3, 6, FAILING(DIALECT_EC2, "DescribeInstances", FAULT_HANG)},
    {"ec2-throttles", one_call_fails, 3, 6, FAILING(DIALECT_EC2, NULL, FAULT_THROTTLING)},
    {"ec2-writes-hang", one_call_fails, 3, 6, FAILING(DIALECT_EC2, "CreateTags", FAULT_HANG)},
    {"templates-fail", one_call_fails, 3, 6, SIM_SELF_MANAGED,
     FAILING(DIALECT_EC2, "DescribeLaunchTemplateVersions", FAULT_SERVER_ERROR)},
    {"templates-hang", one_call_fails, 3, 6, SIM_SELF_MANAGED,
     FAILING(DIALECT_EC2, "DescribeLaunchTemplateVersions", FAULT_HANG)},
    {"autoscaling-writes-hang", one_call_fails, 3, 6, FAILING(DIALECT_AUTOSCALING, "CreateOrUpdateTags", FAULT_HANG),
     .types = NODE_PARTS},
    {"autoscaling-hangs-beside-auto-mode", one_call_fails, 2, 6, SIM_AUTO_MODE,
     FAILING(DIALECT_AUTOSCALING, NULL, FAULT_HANG), .types = NODE_PARTS},

    {"nodes-follow-later", nodes_follow_later, 1, 1, FAILING(DIALECT_EC2, "CreateTags", FAULT_SERVER_ERROR)},
    {"inherited-tag-is-held", inherited_tag_is_held, 1, 1, FAILING(DIALECT_EKS, "/clusters/prod", FAULT_SERVER_ERROR)},
    {"another-inherited-tag-is-held", another_inherited_tag_is_held, 1, 1,
     FAILING(DIALECT_EKS, "/clusters/prod", FAULT_SERVER_ERROR)},
    {"writes-go-through-in-part", writes_go_through_in_part, 40, 0, .time = 90,
     FAILING(DIALECT_AUTOSCALING, "CreateOrUpdateTags", FAULT_PARTLY_APPLIED)},

    {"first-instances-are-denied", some_are_denied, 1, 200, .time = 300, .types = BIT(SIM_INSTANCE), .denied = 40,
     .of_every = 1},
    {"every-other-part-is-denied", some_are_denied, 1, 200, .time = 600, .types = NODE_PARTS, .denied = 40,
     .of_every = 2},
    {"all-but-one-are-denied", some_are_denied, 1, 60, .time = 120, .types = BIT(SIM_INSTANCE), .denied = 59,
     .of_every = 1},
    {"all-but-one-of-many-are-denied", some_are_denied, 1, 300, .time = 5 * BACK_OFF, .types = BIT(SIM_INSTANCE),
     .denied = 299, .of_every = 1},
    {"first-groups-are-denied", some_are_denied, 60, 0, .time = 90, .types = BIT(SIM_ASG), .denied = 40, .of_every = 1},

    {"reloads-delay-no-removal", reloads_delay_no_removal, 200, 0, .time = 90},
    {"reloads-among-1000-groups", reloads_in_first_sync, 1000, 0, .time = 330},
    {"event-just-after-a-write", event_just_after_a_write, .groups = 1},
    {"refresh-changes", refresh_changes, 20, 0, .time = REPAIR},

    {"pause-on-the-node-groups", pause_on_the_node_groups, 40, 0, .time = 150, .dialect = DIALECT_AUTOSCALING,
     .rate = 1},
    {"pause-behind-a-hung-write", second_thoughts, 3, 6, .time = 400, FAILING(DIALECT_EC2, "CreateTags", FAULT_HANG)},
    /* 22 writes at three turns of 5 s each, and one write's turns lost each minute, when the sources have aged. */
    {"pause-behind-the-rate-limit", second_thoughts, 10, 0, .time = 440, .dialect = DIALECT_AUTOSCALING, .rate = 0.2},
};

bool fairness_run(const char *name)
{
    bool found = false;
    for (const struct scenario *each = scenarios; each < scenarios + COUNT_OF(scenarios); each++) {
        if (!str_eq(name, "all") && !str_eq(name, each->name))
            continue;
        stage_play(each);
        found = true;
    }
    return found;
}
