#include "sim/deadlines.h"

#include "sim/clock.h"
#include "sim/goal.h"
#include "sim/history.h"
#include "sim/outages.h"
#include "sim/report.h"
#include "sim/settings.h"
#include "sim/windows.h"

#include <math.h>

static double restarted_at;

void deadlines_note_restart(void)
{
    restarted_at = clock_now();
}

/* Near the limit of 50, one key's fate hangs on the others'. */
static bool is_crowded(const struct thing *thing)
{
    return thing->tags.padding > 0;
}

static bool depends_on_ec2(const struct thing *thing, enum key key)
{
    if (thing->type != THING_ASG || is_crowded(thing))
        return true;
    struct wish wish = settings_wish(&settings, thing, key);
    /* No tag is to change, and the marker may forget the key along with any other change. */
    if (!wish.value && !thing->tags.values[key])
        return true;
    bool launch = thing->tags.launch[key] || wish.launch;
    bool has_template = thing->group->kind == SIM_SELF_MANAGED;
    return (launch && (has_template || settings_running(&settings, thing->group) & BIT(THING_INSTANCE))) ||
           (has_template && key == KEY_HINT);
}

static double contest_ends_at(const struct history *history)
{
    return history->contested && history->struck ? history->struck_at + KEY_BACK_OFF : 0;
}

/* When what is special to one key on one thing lets it be mended, at the latest. */
static double key_ready_at(const struct thing *thing, enum key key)
{
    const struct history *history = &thing->keys[key];
    double ready_at = history->refused_at > 0 ? history->refused_at + KEY_BACK_OFF : 0;
    ready_at = fmax(ready_at, fmax(contest_ends_at(history), contest_ends_at(&thing->marker)));
    for (enum value value = ABSENT; value <= SOURCE_VALUES; value++)
        ready_at = fmax(ready_at, thing->group->source_held_until[key][value]);
    return ready_at;
}

/* Whether a launch-flagged tag is to change, and an instance that was there by then is still to be written. */
static bool awaits_instances(const struct thing *asg, enum key key, double seen_by)
{
    struct wish wish = settings_wish(&settings, asg, key);
    if (asg->type != THING_ASG || !(asg->tags.launch[key] || (wish.value && wish.launch)) ||
        (asg->tags.values[key] == wish.value && asg->tags.launch[key] == wish.launch))
        return false;
    EACH_THING (thing, asg->group)
        if (thing->type == THING_INSTANCE && thing->made_at <= seen_by && goal_first_difference(thing))
            return true;
    return false;
}

static double due_at(const struct thing *thing, enum key key)
{
    const struct sim_group *group = thing->group;
    double ready_at = key_ready_at(thing, key), working_time = WORKING_TIME + cloud.read_lag;
    if (is_crowded(thing))
        EACH_KEY (other)
            ready_at = fmax(ready_at, fmax(thing->touched_at, key_ready_at(thing, other)));
    if (group->life != LIFE_ACTIVE || (group->asg && group->asg->tags.paused))
        ready_at = fmax(ready_at, clock_now());

    for (enum dialect dialect = 0; dialect < DIALECT_COUNT; dialect++) {
        if (dialect == DIALECT_EC2 && !depends_on_ec2(thing, key))
            continue;
        const struct slowness *slowness = &outages.slowness[dialect];
        ready_at = fmax(ready_at, outages.fault_at[dialect] + BACK_OFF);
        if (clock_now() < slowness->until + SLOW_READS * slowness->seconds)
            working_time += SLOW_READS * slowness->seconds;
    }

    double period = thing->type == THING_ASG ? settings_interval() : settings_refresh();
    double seen_by = fmax(thing->keys[key].differs_since + period, ready_at + fmax(period, settings_refresh()));
    seen_by = fmax(seen_by, restarted_at);
    if (clock_now() > seen_by && awaits_instances(thing, key, seen_by))
        seen_by = fmax(seen_by, fmin(clock_now(), thing->keys[key].differs_since + settings_refresh()));
    return seen_by + working_time;
}

/* A process keeps nothing of what is out of its scope, and no inherited value that it may not act on. */
static void allow_forgetting(struct thing *thing)
{
    bool in_scope = settings_reach(&settings, thing);
    EACH_KEY (key) {
        struct history *history = &thing->keys[key];
        bool may_act = !settings.upsert_only && !settings_protect(&settings, key) && !is_crowded(thing);
        if (!in_scope || (history->provenance == INHERITED && !may_act))
            history->writer = 0;
    }
}

static void check_key(struct thing *thing, enum key key)
{
    struct history *history = &thing->keys[key];
    if (history->differs_since == 0)
        history->differs_since = clock_now();
    if (history->outdated_at == 0 && thing->tags.values[key] != settings_wish(&settings, thing, key).value)
        history->outdated_at = clock_now();
    history->due_at = fmax(history->due_at, due_at(thing, key));
    if (clock_now() > history->due_at)
        broken("overdue: for %.0f s, %s", clock_now() - history->differs_since, goal_describe(thing, key));
}

bool deadlines_check(void)
{
    bool any_differs = false;
    EACH_GROUP (group) {
        EACH_THING (thing, group) {
            bool differs[KEY_COUNT];
            allow_forgetting(thing);
            if (goal_find_differences(thing, differs))
                any_differs = true;
            else
                history_note_mended(&thing->marker);
            EACH_KEY (key) {
                if (differs[key])
                    check_key(thing, key);
                else
                    history_note_mended(&thing->keys[key]);
            }
        }
    }
    return any_differs;
}
