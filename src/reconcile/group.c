#include "ekstagd/reconcile/group.h"

#include "ekstagd/base/text.h"
#include "ekstagd/reconcile/review.h"
#include "ekstagd/reconcile/sources.h"
#include "ekstagd/reconcile/target.h"

#include <math.h>

static void on_retry(void *context)
{
    struct group *group = context;
    group_wake(group, target_now(group->target));
}

struct group *group_new(struct cluster *cluster, enum group_kind kind, const char *name)
{
    const char *only = cluster->target->fleet->options.mode.only_group;
    if (only && !str_eq(only, name))
        return NULL;

    struct group *group = NEW(struct group);
    group->target = cluster->target;
    group->cluster = cluster;
    group->kind = kind;
    group->name = xstrdup(name);
    group->born_at = target_now(group->target);
    size_t index;
    cluster_find_group(cluster, kind, name, &index);
    *VEC_INSERT(&cluster->groups, index) = group;
    sources_init(group);
    group_configure(group);
    return group;
}

static void fall_asleep(struct group *group)
{
    if (group->awake)
        group->target->groups_awake--;
    group->awake = group->wants_fresh_sources = false;
    group->confirmed_at = 0;
    target_dispatch_soon(group->target);
}

void group_free(struct group *group)
{
    size_t index;
    cluster_find_group(group->cluster, group->kind, group->name, &index);
    VEC_REMOVE(&group->cluster->groups, index);
    pass_drop(group);
    fall_asleep(group);
    loop_timer_free(group->retry_timer);

    VEC_EACH (asg, &group->asgs)
        (*asg)->group = NULL;
    VEC_FREE(&group->asgs);
    resources_done(&group->running);
    heritage_done(&group->heritage);
    free(group->running_error);
    setback_clear(&group->read_setback);
    sources_done(group);
    conditions_done(&group->conditions);
    policy_done(&group->policy);
    free(group->name);
    free(group);
}

static bool is_out_of_scope(void *context, struct resource *resource)
{
    const struct group *group = context;
    return !(group->policy.running & RUNNING_BIT(resource->type));
}

void group_configure(struct group *group)
{
    const struct fleet *fleet = group->target->fleet;
    unsigned was_running = group->policy.running;
    policy_done(&group->policy);
    policy_resolve(&fleet->config->rules, group->kind, group->cluster->name, group->name, &group->policy);
    if (fleet->options.mode.purge) {
        for (size_t i = 0; i < SOURCE_COUNT; i++)
            group->policy.sources[i].enabled = false;
        group->policy.extra_tags.len = 0;
    }
    group->protection = (struct protection){.globs = &fleet->config->protected_keys,
                                            .cluster = group->cluster->name,
                                            .self_managed = group->kind == KIND_SELF_MANAGED};

    if (group->policy.running != was_running) {
        resources_sweep(&group->running, is_out_of_scope, group);
        group->running_due = group->policy.running != 0;
        group->running_read_at = 0;
        group->running_asked = group->running_unread = 0;
        error_store(&group->running_error, NULL);
    }
    reading_set_period(&group->description, fleet->config->refresh);
    group->desired_built = group->wants_fresh_sources = false;
    group->confirmed_at = 0;
    group->awake_since = target_now(group->target);
}

void group_wake(struct group *group, double since)
{
    if (!group->awake) {
        group->awake = true;
        group->awake_since = since;
        group->target->groups_awake++;
    }
    group_advance(group);
}

static double earliest_retry(const struct group *group)
{
    double now = target_now(group->target);
    if (setback_waits(&group->read_setback, now))
        return group->read_setback.retry_at;

    double earliest = INFINITY;
    const struct resource *resource;
    for (size_t i = 0; (resource = group_resource(group, i)); i++)
        if (setback_waits(&resource->setback, now))
            earliest = fmin(earliest, resource->setback.retry_at);
    return earliest;
}

static void rest(struct group *group)
{
    const struct fleet *fleet = group->target->fleet;
    double retry_at = earliest_retry(group);
    if (isfinite(retry_at)) {
        if (!group->retry_timer)
            group->retry_timer = loop_timer_new(fleet->loop, on_retry, group);
        loop_timer_start(group->retry_timer, retry_at - loop_now(fleet->loop));
    }

    /* A single pass is not over while a retry is to come. */
    if (!fleet->options.once || !isfinite(retry_at))
        fall_asleep(group);
}

static enum reading_state gather(struct group *group)
{
    enum reading_state state = sources_gather(group, group->wants_fresh_sources ? group->awake_since : 0);
    if (state != READING_GOOD || !group->wants_fresh_sources)
        group->confirmed_at = 0;
    else if (group->confirmed_at == 0)
        group->confirmed_at = target_now(group->target);
    return state;
}

static bool awaits_first_listing(const struct group *group)
{
    return group->kind != KIND_AUTO_MODE && reading_state(&group->target->asg_listing, 0) == READING_WANTED;
}

static bool running_read_is_due(const struct group *group)
{
    return group->running_due && (group->asgs.len > 0 || group->kind == KIND_AUTO_MODE) &&
           !setback_waits(&group->read_setback, target_now(group->target));
}

void group_advance(struct group *group)
{
    if (!group->awake)
        return;
    enum reading_state sources = gather(group);
    if (group->pass || sources == READING_WANTED || awaits_first_listing(group))
        return;

    /* Never write from the cache: a difference only shows that the sources are worth reading again. */
    bool has_work = review_group(group);
    if (has_work && !group_is_confirmed(group)) {
        group->wants_fresh_sources = true;
        group->confirmed_at = 0;
        if ((sources = gather(group)) == READING_WANTED)
            return;
        has_work = review_group(group);
    }

    if (sources == READING_GOOD && (has_work || running_read_is_due(group)))
        pass_enqueue(group->target->passes[group->policy.running ? LANE_RUNNING : LANE_ASG], group);
    else
        rest(group);
}

void group_add_asg(struct group *group, struct resource *asg)
{
    *VEC_PUSH(&group->asgs) = asg;
    asg->group = group;
    group->running_due = group->policy.running != 0;
    group->running_read_at = 0;
    group->running_asked = 0;
    group->settled = false;
}

void group_remove_asg(struct group *group, struct resource *asg)
{
    for (size_t i = group->asgs.len; i-- > 0;)
        if (group->asgs.items[i] == asg)
            VEC_REMOVE(&group->asgs, i);
    asg->group = NULL;
    group->settled = false;

    /* Its instances are no longer this group's; the next read brings back those that are. */
    resources_done(&group->running);
    group->running_due = group->policy.running != 0;
    group->running_read_at = 0;
}

struct resource *group_resource(const struct group *group, size_t index)
{
    if (index < group->asgs.len)
        return group->asgs.items[index];
    index -= group->asgs.len;
    return index < group->running.len ? group->running.items[index] : NULL;
}

bool group_is_paused(const struct group *group)
{
    VEC_EACH (asg, &group->asgs)
        if (tags_ask_for_pause(&(*asg)->tags))
            return true;
    return tags_ask_for_pause(group->kind == KIND_AUTO_MODE ? &group->cluster->tags : &group->nodegroup.tags);
}

bool group_is_writable(const struct group *group)
{
    return group->desired_built && !group->target->fleet->options.mode.dry_run && !group->nodegroup.deleting &&
           !group_is_paused(group) && !setback_waits(&group->read_setback, target_now(group->target));
}

bool group_is_confirmed(const struct group *group)
{
    return group->confirmed_at > 0 && target_now(group->target) - group->confirmed_at < SOURCE_SHELF_LIFE;
}

const char *group_state_name(enum group_state state)
{
    static const char *const names[GROUP_STATE_COUNT] = {"pending", "synced",   "drifted",
                                                         "paused",  "deleting", "failed"};
    return names[state];
}

struct finding group_place(const struct group *group, const struct resource *resource)
{
    struct finding place = target_place(group->target);
    place.fields[FIELD_CLUSTER] = group->cluster->name;
    place.fields[FIELD_GROUP] = group->name;
    place.fields[FIELD_KIND] = group_kind_name(group->kind);
    if (resource) {
        place.fields[FIELD_RESOURCE] = resource->id;
        place.resource_type = resource->type;
    }
    return place;
}
