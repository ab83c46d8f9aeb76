#include "sim/people.h"

#include "sim/clock.h"
#include "sim/promises.h"
#include "sim/settings.h"

#include <stdio.h>
#include <string.h>

static uint8_t any_source_value(double presence)
{
    return chance(presence) ? (uint8_t)(1 + pick(SOURCE_VALUES)) : ABSENT;
}

/* Most of the time one of a few, so that actions meet on the same key. */
static enum key any_key(enum key end)
{
    return chance(0.3) ? pick(2) : KEY_TAINT + pick(end - KEY_TAINT);
}

static struct thing *any_thing(void)
{
    struct thing *thing = &cloud.groups[pick(GROUP_COUNT)].things[chance(0.6) ? 0 : pick(THINGS_PER_GROUP)];
    return thing->exists ? thing : NULL;
}

static void launch_node(struct sim_group *group, struct thing *instance)
{
    thing_create(instance, group, THING_INSTANCE);
    thing_create(instance + 1, group, THING_VOLUME);
    const struct thing *asg = &group->things[0];
    for (enum key key = 0; asg->exists && key < KEY_COUNT; key++) {
        if (!asg->tags.values[key] || !asg->tags.launch[key])
            continue;
        instance->tags.values[key] = asg->tags.values[key];
        instance->keys[key] = (struct history){.provenance = INHERITED, .appeared_at = clock_now()};
    }
    trace("%s launches %s and %s", group->name, instance->id, instance[1].id);
}

static void fill_sources(struct sim_group *group)
{
    double labels = chance(0.2) ? 1 : 0.1;
    for (enum key key = 0; key < KEY_CLUSTER_TAG; key++)
        group->sources[key] = any_source_value(key < KEY_TAINT ? labels : 0.6);
}

static void destroy_things(struct sim_group *group)
{
    EACH_THING (thing, group)
        thing_destroy(thing);
}

static void advance_life(struct sim_group *group)
{
    if (group->life == LIFE_NONE) {
        fill_sources(group);
        group->life = LIFE_CREATING;
    } else if (group->life == LIFE_CREATING && !group->things[0].exists) {
        thing_create(&group->things[0], group, THING_ASG);
    } else if (group->life == LIFE_DELETING) {
        destroy_things(group);
        group->life = LIFE_NONE;
    } else {
        group->life++;
    }
    trace("%s is at stage %d of its life, with %s", group->name, group->life, group->things[0].id);
}

void people_build_account(void)
{
    for (size_t i = 0; i < COUNT_OF(cloud.cluster_tags); i++)
        cloud.cluster_tags[i] = any_source_value(0.8);
    EACH_GROUP (group) {
        unsigned index = (unsigned)(group - cloud.groups);
        group->kind = index < MANAGED_GROUPS ? SIM_MANAGED : index == MANAGED_GROUPS ? SIM_SELF_MANAGED : SIM_AUTO_MODE;
        group->life = LIFE_ACTIVE;
        snprintf(group->name, sizeof group->name, "group%u", index);
        fill_sources(group);
        if (group->kind != SIM_AUTO_MODE)
            thing_create(&group->things[0], group, THING_ASG);
        launch_node(group, &group->things[1]);
    }
}

void people_close_account(void)
{
    EACH_GROUP (group)
        destroy_things(group);
    memset(&cloud, 0, sizeof cloud);
}

void people_change_source(void)
{
    struct sim_group *group = &cloud.groups[pick(MANAGED_GROUPS)];
    enum key key = any_key(KEY_PREFIXED_CLUSTER_TAG);
    uint8_t value = any_source_value(0.7);
    if (chance(0.05)) {
        fill_sources(group);
        trace("every source of %s changes", group->name);
        return;
    }
    *(key < KEY_CLUSTER_TAG ? &group->sources[key] : &cloud.cluster_tags[key - KEY_CLUSTER_TAG]) = value;
    trace("the source %s of %s becomes %s", key_name(key), key < KEY_CLUSTER_TAG ? group->name : "the cluster",
          value_name(key, value));
}

void people_change_groups(void)
{
    struct sim_group *group = &cloud.groups[pick(MANAGED_GROUPS)];
    if (group->life != LIFE_ACTIVE || chance(0.15))
        advance_life(group);
}

void people_change_nodes(void)
{
    struct sim_group *group = &cloud.groups[pick(GROUP_COUNT)];
    struct thing *instance = &group->things[1 + 2 * pick(NODES_PER_GROUP)];
    if (instance->exists) {
        trace("%s ends", instance->id);
        thing_destroy(instance);
        thing_destroy(instance + 1);
    } else if (group->life == LIFE_ACTIVE) {
        launch_node(group, instance);
    }
}

static void aim_at_coming_write(struct thing **aimed, enum key *aimed_key)
{
    unsigned candidates = 0;
    EACH_GROUP (group) {
        EACH_THING (thing, group) {
            struct tags wanted = settings_want(group, thing->type);
            for (enum key key = 0; key < KEY_COUNT; key++) {
                if (wanted.values[key] && !thing->tags.values[key] && !thing->keys[key].ever_claimed &&
                    pick(++candidates) == 0) {
                    *aimed = thing;
                    *aimed_key = key;
                }
            }
        }
    }
}

/* Only a key that was never ours here: one that was may rightly be taken for ours still. */
void people_set_own_tag(void)
{
    struct thing *thing = any_thing();
    enum key key = any_key(KEY_COUNT);
    if (chance(0.7))
        aim_at_coming_write(&thing, &key);
    if (!thing || thing->keys[key].ever_claimed)
        return;
    struct tags tags = thing->tags;
    tags.values[key] = tags.values[key] ? ABSENT : thing->type == THING_ASG ? any_source_value(1) : VALUE_THEIRS;
    tags.launch[key] = thing->type == THING_ASG && chance(0.5);
    thing->keys[key] = (struct history){.provenance = FOREIGN, .appeared_at = clock_now()};
    thing_change(thing, &tags);
    trace("someone makes their own %s on %s %s", key_name(key), thing->id, value_name(key, tags.values[key]));
}

static void break_marker(struct thing *thing, struct tags *tags)
{
    snprintf(tags->marker, MARKER_SIZE, "%s", chance(0.5) ? "" : "nonsense");
    for (enum key key = 0; key < KEY_COUNT; key++)
        if (thing->keys[key].provenance == OURS)
            thing->keys[key].provenance = LOOSE;
    thing->disturbed_at = clock_now();
    trace("someone breaks the marker of %s", thing->id);
}

void people_tamper(void)
{
    struct thing *thing = any_thing();
    if (!thing || !*thing->tags.marker)
        return;
    struct tags tags = thing->tags;
    enum key key = any_key(KEY_COUNT);
    if (chance(0.1)) {
        break_marker(thing, &tags);
    } else if (tags.values[key] && tags_list(&tags, key)) {
        if (thing->type == THING_ASG && chance(0.2))
            tags.launch[key] = !tags.launch[key];
        else
            tags.values[key] = chance(0.5) ? ABSENT : VALUE_TAMPERED;
        trace("someone makes our %s on %s %s", key_name(key), thing->id, value_name(key, tags.values[key]));
    }
    thing_change(thing, &tags);
}

static void set_pause(struct thing *asg, bool paused)
{
    struct tags tags = asg->tags;
    if (!asg->exists || tags.paused == paused)
        return;
    tags.paused = paused;
    asg->paused_at = clock_now();
    thing_change(asg, &tags);
    trace("%s is %s", asg->id, paused ? "paused" : "resumed");
}

void people_toggle_pause(void)
{
    set_pause(&cloud.groups[pick(GROUP_COUNT)].things[0], chance(0.2));
}

void people_finish(void)
{
    EACH_GROUP (group) {
        while (group->life != LIFE_ACTIVE)
            advance_life(group);
        set_pause(&group->things[0], false);
    }
}
