#include "ekstagd/reconcile/recovery.h"

#include "ekstagd/base/text.h"
#include "ekstagd/reconcile/target.h"

#include <string.h>

#define LONGEST_REFUSAL_WAIT 3600.0

/* When this many of a group's resources fail alone and none succeeds, the rest are not tried one by one. */
#define LONE_FAILURE_LIMIT 16

static size_t tags_besides_marker(const struct step *step)
{
    return step->tag_count - step->has_marker;
}

static void drop_refusal(struct resource *resource, size_t index)
{
    struct refusal *refusal = &resource->refusals.items[index];
    free(refusal->key);
    free(refusal->value);
    setback_clear(&refusal->setback);
    VEC_REMOVE(&resource->refusals, index);
}

static void refuse(struct resource *resource, const struct fleet *fleet, const struct step *step,
                   const struct error *error)
{
    const struct tag *tag = &step->tags[step->has_marker];
    const char *value = step->deletes ? NULL : tag->value;
    struct refusal *found = NULL;
    VEC_EACH (refusal, &resource->refusals)
        if (str_eq(refusal->key, tag->key) && str_eq(refusal->value, value))
            found = refusal;
    if (!found) {
        found = VEC_PUSH(&resource->refusals);
        *found = (struct refusal){.key = xstrdup(tag->key), .value = xstrdup(value)};
    }
    setback_note(&found->setback, fleet, error, LONGEST_REFUSAL_WAIT);
    resource->limits.tags = 0;
}

void recovery_after_success(struct resource *resource, const struct step *step)
{
    resource->cohort = 0;
    if (resource->group)
        resource->group->lone_failures[resource->type] = 0;
    if (step->has_marker) {
        resource->marker_proven |= resource->limits.marker_alone;
        resource->limits.marker_alone = false;
    }
    /* A marker that goes through between failures is no recovery. */
    if (tags_besides_marker(step) > 0)
        setback_clear(&resource->setback);
}

/* Only a call that AWS turned away unprocessed is sure to have changed nothing. */
static void distrust(struct resource *resource, const struct step *step, const struct error *error, double now)
{
    resource->limits.marker_alone |= step->has_marker || !resource->marker_proven;
    if (error->kind == ERROR_THROTTLED || error->kind == ERROR_CREDENTIALS || error->kind == ERROR_LOCAL)
        return;
    if (error->kind != ERROR_DENIED)
        resource_note_doubtful_write(resource, step, now);
    if (error->kind == ERROR_TRANSIENT || resource->type == RESOURCE_ASG)
        resource->doubted_at = now;
}

static bool is_named(const struct resource *resource, const struct error *error)
{
    /* EC2's ids differ in length, so one may begin with another. */
    size_t length = strlen(resource->id);
    for (const char *at = error->message; (at = strstr(at, resource->id)); at++)
        if (!at[length] || !strchr("0123456789abcdef", at[length]))
            return true;
    return false;
}

/* Sets apart the resources that the error names, and halves the rest if the fault may well be theirs too. */
static void split_resources(struct target *target, struct resource *const *resources, size_t count,
                            const struct error *error)
{
    size_t named = 0;
    for (size_t i = 0; i < count; i++)
        named += resources[i] && is_named(resources[i], error);
    bool names_some = named > 0 && named < count;
    size_t half = names_some && error->kind == ERROR_NOT_FOUND ? count : count / 2;

    unsigned suspects = ++target->last_cohort, first = ++target->last_cohort, second = ++target->last_cohort;
    for (size_t i = 0; i < count; i++)
        if (resources[i])
            resources[i]->cohort = names_some && is_named(resources[i], error) ? suspects : i < half ? first : second;
}

static bool is_hopeless(struct resource *const *resources, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (resources[i] && resources[i]->group->lone_failures[resources[i]->type] < LONE_FAILURE_LIMIT)
            return false;
    return true;
}

/* Resources that failed alike are retried together, or each would cost a call and a read of its own. */
static void share_retry(struct resource *resource, double now)
{
    VEC_EACH (other, &resource->group->running) {
        if (*other != resource && (*other)->setback.failures == resource->setback.failures &&
            (*other)->setback.lasting == resource->setback.lasting && setback_waits(&(*other)->setback, now)) {
            resource->setback.retry_at = (*other)->setback.retry_at;
            return;
        }
    }
}

enum remedy {
    REMEDY_WAIT,
    REMEDY_PROVE_MARKER,
    REMEDY_SPLIT_RESOURCES,
    REMEDY_SPLIT_TAGS,
    REMEDY_REFUSE_TAG,
    REMEDY_READ_AGAIN,
};

static enum remedy choose_remedy(const struct step *step, const struct error *error, size_t count, bool marker_proven)
{
    if (error->kind == ERROR_NOT_FOUND)
        return count > 1 ? REMEDY_SPLIT_RESOURCES : REMEDY_READ_AGAIN;
    if (error->kind != ERROR_REFUSED && error->kind != ERROR_DENIED)
        return REMEDY_WAIT;

    size_t tags = tags_besides_marker(step);
    if (tags == 0)
        return count > 1 ? REMEDY_SPLIT_RESOURCES : REMEDY_WAIT;
    if (step->deletes)
        return count > 1 ? REMEDY_SPLIT_RESOURCES : tags > 1 ? REMEDY_SPLIT_TAGS : REMEDY_REFUSE_TAG;
    if (!marker_proven || step->has_marker)
        return REMEDY_PROVE_MARKER;
    if (tags > 1)
        return REMEDY_SPLIT_TAGS;

    /* Each resource took the marker, so a denial is about the key. Another refusal may be about one of them. */
    return count > 1 && error->kind == ERROR_REFUSED ? REMEDY_SPLIT_RESOURCES : REMEDY_REFUSE_TAG;
}

static void apply_remedy(struct resource *resource, const struct fleet *fleet, enum remedy remedy,
                         const struct step *step, const struct error *error)
{
    struct error passing = *error;
    switch (remedy) {
    case REMEDY_WAIT:
        resource->marker_proven = false;
        resource->limits.marker_alone = true;
        setback_note_write(&resource->setback, fleet, error);
        break;
    case REMEDY_READ_AGAIN:
        /* A resource that is gone drops out of the next read, and that is no failure. One that stays listed is. */
        passing.kind = ERROR_TRANSIENT;
        resource->doubted_at = loop_now(fleet->loop);
        setback_note_write(&resource->setback, fleet, &passing);
        break;
    case REMEDY_SPLIT_TAGS:
        resource->limits.tags = (tags_besides_marker(step) + 1) / 2;
        break;
    case REMEDY_REFUSE_TAG:
        refuse(resource, fleet, step, error);
        break;
    case REMEDY_PROVE_MARKER:
    case REMEDY_SPLIT_RESOURCES:
        break;
    }
}

void recovery_after_failure(struct target *target, struct resource *const *resources, size_t count,
                            const struct step *step, const struct error *error)
{
    bool marker_proven = true;
    for (size_t i = 0; i < count; i++)
        marker_proven &= !resources[i] || resources[i]->marker_proven;

    enum remedy remedy = choose_remedy(step, error, count, marker_proven);
    bool turned_away = error->kind == ERROR_DENIED || error->kind == ERROR_REFUSED;
    if (turned_away && count == 1 && resources[0] && resources[0]->group)
        resources[0]->group->lone_failures[resources[0]->type]++;
    if (turned_away && remedy == REMEDY_SPLIT_RESOURCES && is_hopeless(resources, count))
        remedy = REMEDY_WAIT;
    if (remedy == REMEDY_SPLIT_RESOURCES)
        split_resources(target, resources, count, error);
    for (size_t i = 0; i < count; i++) {
        if (!resources[i])
            continue;
        distrust(resources[i], step, error, target_now(target));
        apply_remedy(resources[i], target->fleet, remedy, step, error);
        if (resources[i]->type != RESOURCE_ASG && (remedy == REMEDY_WAIT || remedy == REMEDY_READ_AGAIN))
            share_retry(resources[i], target_now(target));
    }
}

static bool concerns(const struct refusal *refusal, const struct change *change)
{
    return str_eq(refusal->key, change->key) && str_eq(refusal->value, change->new ? change->new->value : NULL);
}

static bool still_stands(const struct refusal *refusal, const struct plan *plan)
{
    VEC_EACH (change, &plan->changes)
        if (concerns(refusal, change))
            return true;
    VEC_EACH (change, &plan->skipped)
        /* A tag that could not be removed for room shows only in the one that has none. */
        if (change->skipped == SKIP_REFUSED ? concerns(refusal, change)
                                            : !refusal->value && change->skipped == SKIP_NO_ROOM)
            return true;
    return false;
}

void recovery_prune(struct resource *resource, const struct plan *plan)
{
    for (size_t i = resource->refusals.len; i-- > 0;)
        if (!still_stands(&resource->refusals.items[i], plan))
            drop_refusal(resource, i);
    if (!plan_is_empty(plan))
        return;
    setback_clear(&resource->setback);
    resource->limits.tags = 0;
    resource->marker_proven = false;
    resource->cohort = 0;
}

void recovery_forget_all(struct resource *resource)
{
    while (resource->refusals.len)
        drop_refusal(resource, 0);
    VEC_FREE(&resource->refusals);
    setback_clear(&resource->setback);
}
