#include "ekstagd/reconcile/resource.h"

#include "ekstagd/base/text.h"
#include "ekstagd/reconcile/recovery.h"
#include "ekstagd/reconcile/tamper.h"
#include "ekstagd/reconcile/target.h"

#include <math.h>
#include <string.h>

#define LONGEST_READ_LAG 5.0

/*
 * A tag that turns up with the very value and launch flag that a failed call carried is taken to come from it. That
 * holds until the first read that is late enough to be believed, and for this long at most.
 */
#define DOUBT_SPAN 60.0

static int compare_id(const void *id, const void *resource)
{
    return strcmp(id, (*(struct resource *const *)resource)->id);
}

struct resource *resources_find(const struct resources *resources, const char *id)
{
    size_t index;
    return VEC_SEARCH(resources, id, compare_id, &index) ? resources->items[index] : NULL;
}

struct resource *resources_get(struct resources *resources, enum resource_type type, const char *id)
{
    size_t index;
    if (!VEC_SEARCH(resources, id, compare_id, &index)) {
        struct resource *resource = NEW(struct resource);
        resource->type = type;
        resource->id = xstrdup(id);
        *VEC_INSERT(resources, index) = resource;
    }
    return resources->items[index];
}

static void forget_write(struct resource *resource, size_t index)
{
    free(resource->recent_writes.items[index].key);
    free(resource->recent_writes.items[index].value);
    VEC_REMOVE(&resource->recent_writes, index);
}

static void resource_free(struct resource *resource)
{
    if (resource->slot)
        *resource->slot = NULL;
    while (resource->recent_writes.len)
        forget_write(resource, 0);
    VEC_FREE(&resource->recent_writes);
    tamper_forget_all(resource);
    recovery_forget_all(resource);
    template_ref_done(&resource->template);
    tagset_done(&resource->tags);
    free(resource->id);
    free(resource);
}

void resources_sweep(struct resources *resources, bool (*gone)(void *context, struct resource *resource), void *context)
{
    size_t kept = 0;
    VEC_EACH (resource, resources) {
        if (gone(context, *resource))
            resource_free(*resource);
        else
            resources->items[kept++] = *resource;
    }
    resources->len = kept;
}

void resources_done(struct resources *resources)
{
    VEC_EACH (resource, resources)
        resource_free(*resource);
    VEC_FREE(resources);
}

static double read_lag(const struct fleet *fleet)
{
    return fmin(fleet->config->interval, LONGEST_READ_LAG);
}

/* Reads may lag, so one that began soon after a write is not believed against that write. */
static void correct_for_lag(struct resource *resource, struct tagset *tags, double began, double lag)
{
    for (size_t i = 0; i < resource->recent_writes.len;) {
        const struct recent_write *write = &resource->recent_writes.items[i];
        struct tag *tag = tagset_find(tags, write->key);
        bool believed = began >= write->at + lag;
        if (write->doubtful) {
            bool shows_write = tag && str_eq(tag->value, write->value) && tag->launch == write->launch;
            if (shows_write && began < write->at + DOUBT_SPAN)
                tag->remembered = true;
        } else if (!believed && write->value) {
            tagset_put(tags, write->key, write->value, write->launch);
        } else if (!believed) {
            tagset_remove(tags, write->key);
        }
        if (believed)
            forget_write(resource, i);
        else
            i++;
    }
    if (resource->recent_writes.len == 0)
        VEC_FREE(&resource->recent_writes);
}

bool resource_observe(struct resource *resource, const struct fleet *fleet, struct tagset *tags, double began)
{
    if (began < resource->read_at)
        return false;
    bool is_first = resource->read_at == 0;
    resource->read_at = began;
    if (began >= resource->doubted_at)
        resource->doubted_at = 0;

    correct_for_lag(resource, tags, began, read_lag(fleet));
    if (!is_first && tagset_equal(tags, &resource->tags))
        return false;

    tamper_suspect(resource, tags, fleet->config->owner);
    VEC_EACH (tag, tags) {
        const struct tag *before = tagset_find(&resource->tags, tag->key);
        tag->remembered |= before && before->remembered;
    }
    ownership_remember(tags, fleet->config->owner);
    tagset_done(&resource->tags);
    resource->tags = TAKE(*tags);
    VEC_TRIM(&resource->tags);
    return true;
}

static void note_recent_write(struct resource *resource, const struct tag *tag, bool deletes, bool doubtful, double now)
{
    for (size_t i = resource->recent_writes.len; i-- > 0;) {
        const struct recent_write *earlier = &resource->recent_writes.items[i];
        if (str_eq(earlier->key, tag->key) && (!doubtful || (earlier->doubtful && str_eq(earlier->value, tag->value))))
            forget_write(resource, i);
    }
    *VEC_PUSH(&resource->recent_writes) = (struct recent_write){.key = xstrdup(tag->key),
                                                                .value = deletes ? NULL : xstrdup(tag->value),
                                                                .launch = tag->launch,
                                                                .doubtful = doubtful,
                                                                .at = now};
}

void resource_note_write(struct resource *resource, const struct fleet *fleet, const struct step *step)
{
    for (size_t i = 0; i < step->tag_count; i++) {
        const struct tag *tag = &step->tags[i];
        note_recent_write(resource, tag, step->deletes, false, loop_now(fleet->loop));
        if (step->deletes)
            tagset_remove(&resource->tags, tag->key);
        else
            tagset_put(&resource->tags, tag->key, tag->value, tag->launch)->remembered = true;
    }
    VEC_TRIM(&resource->tags);

    /* A marker of our own making says all that is ours. */
    if (step->has_marker) {
        VEC_EACH (tag, &resource->tags)
            tag->remembered = false;
        ownership_remember(&resource->tags, fleet->config->owner);
    }
}

void resource_note_doubtful_write(struct resource *resource, const struct step *step, double now)
{
    for (size_t i = step->has_marker; !step->deletes && i < step->tag_count; i++)
        note_recent_write(resource, &step->tags[i], false, true, now);
}

bool resource_defer_marker(struct resource *resource, const struct fleet *fleet, const char *marker)
{
    double certain_at = 0;
    VEC_EACH (write, &resource->recent_writes)
        if (write->doubtful && !marker_lists(marker, marker_hash(write->key)))
            certain_at = fmax(certain_at, write->at + read_lag(fleet));
    if (resource->read_at >= certain_at)
        return false;
    resource->doubted_at = certain_at;
    setback_await_outcome(&resource->setback, certain_at);
    return true;
}

static void collect_holds(const struct resource *resource, const struct desired *desired, struct holds *holds)
{
    double now = target_now(resource->group->target);
    VEC_EACH (refusal, &resource->refusals)
        if (setback_waits(&refusal->setback, now))
            *VEC_PUSH(holds) = (struct hold){refusal->key, refusal->value, SKIP_REFUSED};
    VEC_EACH (tampering, &resource->tamperings) {
        const struct desired_tag *tag = desired_find(desired, tampering->key);
        if (tag && tamper_delays_repair(tampering, now))
            *VEC_PUSH(holds) = (struct hold){tag->key, tag->value, SKIP_CONTESTED};
    }
}

static enum plan_goal goal_of(const struct group *group)
{
    const struct fleet_mode *mode = &group->target->fleet->options.mode;
    if (mode->purge)
        return mode->keep_tags ? GOAL_RELEASE : GOAL_PURGE;
    return group->policy.upsert_only ? GOAL_UPSERT : GOAL_SYNC;
}

void resource_plan(const struct resource *resource, struct plan *plan)
{
    const struct group *group = resource->group;
    const struct desired *desired = resource->type == RESOURCE_ASG ? &group->desired : &group->running_desired;
    struct holds holds = {0};
    collect_holds(resource, desired, &holds);
    CLEANUP(tagset_done) struct tagset inherited = {0};
    if (resource->type == RESOURCE_INSTANCE)
        heritage_select(&group->heritage, &resource->tags, &inherited);

    plan_make(&(struct plan_input){.owner = group->target->fleet->config->owner,
                                   .desired = desired,
                                   .in_place = &resource->tags,
                                   .protection = &group->protection,
                                   .on_conflict = group->policy.on_conflict,
                                   .goal = goal_of(group),
                                   .holds = &holds,
                                   .inherited = &inherited},
              plan);
    VEC_FREE(&holds);
}
