#include "ekstagd/reconcile/part.h"

#include <string.h>

struct part *part_new(void)
{
    struct part *part = NEW(struct part);
    TAILQ_INIT(&part->work);
    return part;
}

static void add_to_totals(struct part_totals *totals, const struct resource *resource, size_t times)
{
    const struct resource_work *work = &resource->work;
    totals->losses += times * resource->losses.count;
    totals->pending += times * work->pending;
    totals->held += times * work->held;
    totals->differing += times * work->differs;
    totals->drifted += times * work->drifted;
    totals->using_gifts += times * work->uses_gift;
    totals->sendable += times * work->sendable;
    totals->waiting += times * work->waits;
}

void part_discount(struct part *part, const struct resource *resource)
{
    add_to_totals(&part->totals, resource, (size_t)-1);
}

void part_count(struct part *part, const struct resource *resource)
{
    add_to_totals(&part->totals, resource, 1);
}

void part_drop_work(struct part *part, struct resource *resource)
{
    if (resource->work_link.tqe_prev)
        TAILQ_REMOVE(&part->work, resource, work_link);
    resource->work_link.tqe_prev = NULL;
    resource->work.since = 0;
}

static int compare_work(const void *left, const void *right)
{
    const struct resource *a = *(struct resource *const *)left, *b = *(struct resource *const *)right;
    return a->work.digest != b->work.digest ? (a->work.digest < b->work.digest ? -1 : 1) : strcmp(a->id, b->id);
}

void part_queue_work(struct part *part, const struct resources *resources)
{
    struct resources added = {0};
    VEC_EACH (resource, resources)
        if ((*resource)->work.since > 0 && !(*resource)->work_link.tqe_prev)
            *VEC_PUSH(&added) = *resource;
    VEC_SORT(&added, compare_work);
    VEC_EACH (resource, &added)
        TAILQ_INSERT_TAIL(&part->work, *resource, work_link);
    VEC_FREE(&added);
}

double part_newest_work(const struct part *part)
{
    return TAILQ_EMPTY(&part->work) ? 0 : TAILQ_LAST(&part->work, work_list)->work.since;
}

void part_unsettle(struct part *part, struct resource *resource)
{
    if (!resource->is_unsettled && !part->all_unsettled)
        *VEC_PUSH(&part->unsettled) = resource;
    resource->is_unsettled = true;
}

static void forget(struct part *part, struct resource *resource)
{
    part_discount(part, resource);
    part_drop_work(part, resource);
    part->all_unsettled |= TAKE(resource->is_unsettled);
    resource->group = NULL;
    resource->compared = false;
    resource->losses.count = 0;
    resource->work = (struct resource_work){.judged = resource->work.judged};
}

void part_add(struct part *part, struct resource *resource)
{
    resources_add(&part->members, resource);
    part_unsettle(part, resource);
}

void part_remove(struct part *part, struct resource *resource)
{
    resources_remove(&part->members, resource);
    forget(part, resource);
}

void part_free(struct part *part)
{
    VEC_EACH (member, &part->members)
        forget(part, *member);
    VEC_FREE(&part->members);
    VEC_FREE(&part->unsettled);
    backoff_clear(&part->read_backoff);
    free(part);
}
