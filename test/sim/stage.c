#include "sim/stage.h"

#include "ekstagd/base/text.h"
#include "sim/clock.h"
#include "sim/goal.h"
#include "sim/history.h"
#include "sim/report.h"
#include "sim/world.h"

#include <math.h>
#include <stdio.h>

const struct scenario *scenario;
struct sim_group *nodeless;
unsigned replacements;

struct sim_group *stage_add_group(enum sim_kind kind, unsigned nodes)
{
    struct sim_group *group = cloud_add_group(kind);
    group_set_source(group, KEY_LABEL, 1);
    group_set_source(group, KEY_TAINT, 1);
    group_set_source(group, KEY_TAG, 1);
    while (nodes-- > 0)
        history_launch_node(group);
    return group;
}

void stage_begin(void)
{
    world_begin(1);
    replacements = 0;
    settings = (struct settings){.labels = {true, false},
                                 .taints = {true, false},
                                 .tags = {true, true},
                                 .cluster_tags = {true, true},
                                 .extra = 1,
                                 .running = scenario->nodes ? NODE_PARTS : 0,
                                 .self_managed_rule = scenario->kind == SIM_SELF_MANAGED,
                                 .auto_mode_rule = scenario->kind == SIM_AUTO_MODE};
    settings.rates[scenario->dialect] = scenario->rate;
    if (scenario->read_time > 0)
        outages.slowness[scenario->dialect] = (struct slowness){scenario->read_time, INFINITY};
    cloud_set_tag(KEY_CLUSTER_TAG, 1);
    for (unsigned i = 0; i < scenario->groups; i++)
        stage_add_group(scenario->kind, scenario->nodes / scenario->groups);
    nodeless = stage_add_group(SIM_MANAGED, 0);
}

void stage_begin_outage(void)
{
    outages.current[0] = (struct outage){.fault = scenario->fault,
                                         .dialects = BIT(scenario->dialect),
                                         .action = scenario->action,
                                         .reads = true,
                                         .writes = true,
                                         .probability = 1,
                                         .until = INFINITY};
}

void stage_replace_node(void)
{
    struct sim_group *group = cloud.groups.items[replacements++ % scenario->groups];
    struct sim_resource *part = group->resources.items[1 + pick((unsigned)group->resources.len - 1)];
    sim_resource_destroy(part->parent ? part->parent : part);
    history_launch_node(group);
}

void stage_step(void)
{
    world_run(STEP);
    for (unsigned count = (unsigned)(scenario->replaced * STEP + between(0, 1)); count > 0; count--)
        stage_replace_node();
    if (scenario->grows)
        history_launch_node(cloud.groups.items[0]);
}

void stage_expect(const char *what, double seconds, const struct sim_group *only, unsigned types, enum key key)
{
    double began = clock_now();
    for (size_t serial = 0, end = cloud.resources.len; serial < end;) {
        const struct sim_resource *resource = cloud.resources.items[serial];
        bool differs[KEY_COUNT];
        if (!resource || resource->denied || (only && resource->group != only) || !(types & BIT(resource->type)) ||
            !goal_find_differences(resource, differs) || (key < KEY_COUNT && !differs[key]))
            serial++;
        else if (clock_now() - began < seconds)
            stage_step();
        else
            broken("starved: %s takes over %.0f s: %s", what, seconds,
                   key < KEY_COUNT ? goal_describe(resource, key) : goal_first_difference(resource));
    }
    printf("%s: %s in %.1f s, of %.0f\n", scenario->name, what, clock_now() - began, seconds);
}

void stage_expect_sync(const char *what, double seconds)
{
    stage_expect(what, seconds, NULL, EVERYTHING, KEY_COUNT);
}

void stage_pass_time(double seconds)
{
    for (double end = clock_now() + seconds; clock_now() < end;)
        stage_step();
}

void stage_play(const struct scenario *chosen)
{
    AUTO_FREE char *title = xasprintf("Scenario %s", chosen->name);
    AUTO_FREE char *arguments = xasprintf("--scenario %s", chosen->name);
    scenario = chosen;
    report_begin(title, arguments);
    scenario->play();
    world_end();
}
