#include "ekstagd/reconcile/write/announcer.h"

#include "ekstagd/base/text.h"

static void describe_overwrites(const struct plan *plan, struct buf *text)
{
    VEC_EACH (change, &plan->changes) {
        if (!change_takes_over(change))
            continue;
        text_quote_json(text, change->key);
        text_quote_json(text, change->old->value);
        text_quote_json(text, change->new->value);
        buf_printf(text, "%d %d %d", change->old->launch, change->new->launch, change->new->source);
    }
}

static void log_gathered(struct announcer *announcer)
{
    size_t count = announcer->resources.len - announcer->logged;
    if (count == 0)
        return;
    struct resource **resources = &announcer->resources.items[announcer->logged];
    AUTO_FREE const char **ids = xcalloc(count, sizeof *ids);
    for (size_t i = 0; i < count; i++)
        ids[i] = resources[i]->id;

    size_t dropped = log_dropped_events();
    VEC_EACH (finding, &announcer->findings) {
        finding_log_change(*finding, resources[0]->group->env->config->owner, ids, count);
        free(*finding);
    }
    VEC_FREE(&announcer->findings);
    for (size_t i = 0; i < count; i++)
        resources[i]->announcement.receipt = log_receipt(dropped);
    announcer->logged += count;
}

static bool is_like_the_last(const struct announcer *announcer, const struct resource *resource)
{
    const struct resources *resources = &announcer->resources;
    const struct resource *last = resources->len > 0 ? resources->items[resources->len - 1] : NULL;
    return last && group_place_is_shared(last, resource) &&
           str_eq(last->announcement.overwrites, resource->announcement.overwrites);
}

bool announcer_admits(struct announcer *announcer, struct resource *resource, const struct plan *plan)
{
    struct resource_announcement *announcement = &resource->announcement;
    CLEANUP(buf_done) struct buf text = {0};
    describe_overwrites(plan, &text);
    if (text.len == 0 || (str_eq(text.data, announcement->overwrites) && log_has_sent(announcement->receipt)))
        return true;

    str_replace(&announcement->overwrites, text.data);
    if (!is_like_the_last(announcer, resource)) {
        log_gathered(announcer);
        struct finding place = group_place(resource->group, resource);
        place.certainty = CHANGE_ANNOUNCED;
        VEC_EACH (change, &plan->changes) {
            struct finding finding = finding_of_change(place, FINDING_WRITTEN, change);
            if (change_takes_over(change))
                *VEC_PUSH(&announcer->findings) = finding_copy(&finding);
        }
    }
    *VEC_PUSH(&announcer->resources) = resource;
    return false;
}

static void set_awaited(struct resource *resource, bool is_awaited)
{
    resource->announcement.is_awaited = is_awaited;
    resource->group->env->awaits_log |= is_awaited;
    group_note_change(resource);
}

struct resources announcer_finish(struct announcer *announcer)
{
    log_gathered(announcer);
    struct resources admitted = {0};
    VEC_EACH (resource, &announcer->resources) {
        if (log_has_sent((*resource)->announcement.receipt))
            *VEC_PUSH(&admitted) = *resource;
        else
            set_awaited(*resource, true);
    }
    VEC_FREE(&announcer->resources);
    announcer->logged = 0;
    return admitted;
}

bool announcer_release(struct group *group, bool has_caught_up)
{
    bool waits = false;
    for (enum resource_type type = 0; type < RESOURCE_TYPE_COUNT; type++) {
        VEC_EACH (member, group_members(group, type)) {
            const struct resource_announcement *announcement = &(*member)->announcement;
            if (announcement->is_awaited && (has_caught_up || log_has_sent(announcement->receipt)))
                set_awaited(*member, false);
            waits |= announcement->is_awaited;
        }
    }
    return waits;
}
