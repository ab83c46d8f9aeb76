#include "sim/deadlines.h"

#include "sim/clock.h"
#include "sim/goal.h"
#include "sim/history.h"
#include "sim/labels.h"
#include "sim/membership.h"
#include "sim/outages.h"
#include "sim/report.h"
#include "sim/settings.h"
#include "sim/windows.h"
#include "sim/world.h"

#include <math.h>
#include <string.h>

static double restarted_at;
static double busy_before[DIALECT_COUNT], busy_lately[DIALECT_COUNT]; /* up to the last check, and since */

void deadlines_note_restart(void)
{
    restarted_at = clock_now();
}

/* Near the limit of 50, one key's fate hangs on the others'. */
static bool is_crowded(const struct sim_resource *resource)
{
    return resource->tags.padding > 0;
}

static bool depends_on_ec2(const struct sim_resource *resource, enum key key)
{
    if (resource->type != SIM_ASG || is_crowded(resource))
        return true;
    struct wish wish = settings_wish(&settings, resource, key);
    /* No tag is to change, and the marker may forget the key along with any other change. */
    if (!wish.value && !resource->tags.values[key])
        return true;
    bool launch = resource->tags.launch[key] || wish.launch;
    bool has_template = resource->group->versions.len > 0;
    return (launch && (has_template || settings_running(&settings, resource->group) & BIT(SIM_INSTANCE))) ||
           (has_template && key == KEY_HINT);
}

/* All zero if Kubernetes has no bearing on the key. */
static struct label_goal labels_behind(const struct sim_resource *resource, enum key key)
{
    bool is_markers_alone = !resource->tags.values[key] && !settings_wish(&settings, resource, key).value;
    bool bears = (key == KEY_UNIT || is_crowded(resource) || is_markers_alone) &&
                 settings_wish(&settings, resource, KEY_UNIT).from_kubernetes;
    return bears ? labels_goal(settings.unit, resource) : (struct label_goal){0};
}

static bool depends_on(const struct sim_resource *resource, enum key key, enum dialect dialect)
{
    if (dialect == DIALECT_KUBERNETES)
        return labels_behind(resource, key).needs_list;
    /* Losses are counted over all of an account and region first, which takes every service. */
    bool may_be_counted = resource->tags.values[key] && strcmp(settings.max_removals, "none") != 0;
    if (may_be_counted || dialect <= DIALECT_EKS || dialect == sim_types[resource->type].dialect)
        return true;
    return resource->group->kind < SIM_AUTO_MODE &&
           (dialect == DIALECT_AUTOSCALING || (dialect == DIALECT_EC2 && depends_on_ec2(resource, key)));
}

static double contest_ends_at(const struct history *history)
{
    return history->contested && history->struck ? history->struck_at + KEY_BACK_OFF : 0;
}

/* When what is special to one key on one resource lets it be mended, at the latest. */
static double key_ready_at(const struct sim_resource *resource, enum key key)
{
    const struct history *history = &resource->keys[key];
    double ready_at = history->refused_at > 0 ? history->refused_at + KEY_BACK_OFF : 0;
    ready_at = fmax(ready_at, fmax(contest_ends_at(history), contest_ends_at(&resource->marker)));
    for (enum value value = ABSENT; value <= SOURCE_VALUES; value++)
        ready_at = fmax(ready_at, resource->group->source_held_until[key][value]);
    return ready_at;
}

static double due_at(const struct sim_resource *resource, enum key key)
{
    const struct sim_group *group = resource->group;
    double ready_at = key_ready_at(resource, key), working_time = WORKING_TIME + cloud.read_lag, busy = 0;
    if (is_crowded(resource))
        EACH_KEY (other)
            ready_at = fmax(ready_at, fmax(resource->touched_at, key_ready_at(resource, other)));
    if (group->life != LIFE_ACTIVE)
        ready_at = fmax(ready_at, clock_now());
    const struct label_goal labels = labels_behind(resource, key);
    ready_at = fmax(ready_at, fmax(group_paused_until(group), labels.changed_at));

    for (enum dialect dialect = 0; dialect < DIALECT_COUNT; dialect++) {
        if (!depends_on(resource, key, dialect))
            continue;
        busy = fmax(busy, busy_lately[dialect]);
        const struct slowness *slowness = &outages.slowness[dialect];
        ready_at = fmax(ready_at, outages.fault_at[dialect] + BACK_OFF);
        if (clock_now() < slowness->until + SLOW_READS * slowness->seconds)
            working_time += SLOW_READS * slowness->seconds;
    }

    double period = resource->type == SIM_ASG ? settings_interval() : settings_refresh();
    double seen_by = fmax(resource->keys[key].differs_since + period, ready_at + fmax(period, settings_refresh()));
    seen_by = fmax(seen_by, restarted_at) + (membership_follows_volume(resource) ? settings_refresh() : 0);
    seen_by += labels.misses_one ? settings_refresh() : 0;
    return fmax(seen_by + working_time, resource->keys[key].due_at + busy);
}

/* A process keeps nothing of what is out of its scope. */
static void allow_forgetting(struct sim_resource *resource)
{
    if (!settings_reach(&settings, resource))
        EACH_KEY (key)
            resource->keys[key].writer = 0;
}

static void check_key(struct sim_resource *resource, enum key key)
{
    struct history *history = &resource->keys[key];
    if (history->differs_since == 0)
        history->differs_since = clock_now();
    history->due_at = due_at(resource, key);
    if (clock_now() > history->due_at)
        broken("overdue: for %.0f s, %s", clock_now() - history->differs_since, goal_describe(resource, key));
}

bool deadlines_check(void)
{
    for (enum dialect dialect = DIALECT_EKS; dialect < DIALECT_COUNT; dialect++) {
        busy_lately[dialect] = copy_busy_time(0, dialect) - busy_before[dialect];
        busy_before[dialect] = copy_busy_time(0, dialect);
    }
    bool any_differs = false;
    EACH_GROUP (group) {
        EACH_RESOURCE(resource, group)
        {
            bool differs[KEY_COUNT];
            allow_forgetting(resource);
            if (goal_find_differences(resource, differs))
                any_differs = true;
            else
                history_note_mended(&resource->marker);
            EACH_KEY (key) {
                if (differs[key])
                    check_key(resource, key);
                else
                    history_note_mended(&resource->keys[key]);
            }
        }
    }
    return any_differs;
}
