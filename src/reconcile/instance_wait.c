#include "ekstagd/reconcile/instance_wait.h"

#include "ekstagd/reconcile/planning.h"

#include <math.h>

/* When the oldest of the last good listings began. */
static double listed_at(const struct group *group)
{
    double oldest = INFINITY;
    VEC_EACH (subscription, &group->subscriptions)
        oldest = fmin(oldest, (*subscription)->search->poll.read_at);
    return oldest;
}

/* A tag whose change is deferred is not claimed meanwhile. That matters for `keys`, or for any with NULL. */
static bool is_done(const struct group *group, const struct resource *instance, const struct strvec *keys)
{
    const struct inherited_tags *inherited = &group->instance_wait.inherited;
    if (instance->work.deferred && inherited_is_unclaimed(inherited, &instance->tags, keys))
        return false;
    if (!instance->work.differs)
        return true;
    if (instance->work.since > 0 || !group->parts[RESOURCE_INSTANCE]->writable)
        return false;
    const struct error *error = backoff_error(&instance->retry.backoff);
    return !error || write_was_turned_away(error) || !inherited_is_unclaimed(inherited, &instance->tags, NULL);
}

static bool all_are_done(const struct group *group)
{
    VEC_EACH (instance, group_members(group, RESOURCE_INSTANCE))
        if (!(*instance)->compared || !is_done(group, *instance, NULL))
            return false;
    return true;
}

bool instance_wait_track_inherited(struct group *group)
{
    struct instance_wait *wait = &group->instance_wait;
    const struct timing timing = env_timing(group->env);
    if (!group_tags_type(group, RESOURCE_INSTANCE))
        wait->instances_done_at = timing.now;
    else if (all_are_done(group))
        wait->instances_done_at = fmin(timing.now, listed_at(group));
    return inherited_update(&wait->inherited, &timing, group_members(group, RESOURCE_ASG), &group->protection,
                            wait->instances_done_at);
}

static void want_listing(struct group *group, double since)
{
    enum aws_priority priority = group->progress.priority == AWS_URGENT ? AWS_URGENT : AWS_ROUTINE;
    VEC_EACH (item, &group->subscriptions) {
        struct subscription *subscription = *item;
        const struct poll *poll = &subscription->search->poll;
        if (poll->read_at >= since)
            continue;
        subscription->watcher.waiting = true;
        if (!poll->error && !(poll->in_flight && poll->began >= since))
            searches_want(subscription->searches, subscription->search, priority);
    }
}

bool instance_wait_goes_on(struct group *group, const struct plan *plan, double since)
{
    struct instance_wait *wait = &group->instance_wait;
    if (!group_tags_type(group, RESOURCE_INSTANCE))
        return false;
    if (planning_note_launch_keys(plan, &wait->keys)) {
        wait->since = fmax(wait->since, since);
        wait->listed = false;
    }
    if (!wait->listed && listed_at(group) < wait->since) {
        want_listing(group, wait->since);
        return true;
    }

    bool any_awaited = false;
    VEC_EACH (instance, group_members(group, RESOURCE_INSTANCE)) {
        struct resource_work *work = &(*instance)->work;
        work->awaited = (work->awaited || !wait->listed) && !is_done(group, *instance, &wait->keys);
        any_awaited |= work->awaited;
    }
    wait->listed = true;
    return any_awaited;
}

void instance_wait_end(struct group *group)
{
    struct instance_wait *wait = &group->instance_wait;
    if (wait->keys.len > 0)
        VEC_EACH (instance, group_members(group, RESOURCE_INSTANCE))
            (*instance)->work.awaited = false;
    strvec_done(&wait->keys);
    wait->since = 0;
    wait->listed = false;
}

void instance_wait_note_write(struct group *group, const struct step *step)
{
    bool replaced_inherited = false;
    for (size_t i = 0; i < step->change_count; i++)
        replaced_inherited |= step->changes[i]->old && step->changes[i]->old->launch;
    if (replaced_inherited && group_tags_type(group, RESOURCE_INSTANCE))
        VEC_EACH (subscription, &group->subscriptions)
            searches_want((*subscription)->searches, (*subscription)->search, AWS_ROUTINE);
}
