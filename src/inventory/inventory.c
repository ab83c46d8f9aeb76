#include "ekstagd/inventory/inventory.h"

#include "ekstagd/aws/tag_apis.h"

#include <math.h>

static void on_timer(void *context)
{
    env_changed(context);
}

void inventory_init(struct inventory *inventory, struct env *env)
{
    *inventory = (struct inventory){.env = env,
                                    .templates.env = env,
                                    .instance_types.env = env,
                                    .store.env = env,
                                    .surveys = {.store = &inventory->store, .clusters = &inventory->clusters},
                                    .next_send = INFINITY,
                                    .timer = loop_timer_new(env->loop, on_timer, env)};
    clusters_init(&inventory->clusters, env);
    nodegroups_init(&inventory->nodegroups, env);
    asgs_init(&inventory->asgs, &inventory->store, &inventory->clusters.scope);
}

void inventory_done(struct inventory *inventory)
{
    for (enum resource_type type = 0; type < RESOURCE_TYPE_COUNT; type++) {
        if (inventory->searches[type])
            searches_done(inventory->searches[type]);
        if (inventory->children[type])
            children_done(inventory->children[type]);
        free(inventory->searches[type]);
        free(inventory->children[type]);
    }
    surveys_done(&inventory->surveys);
    asgs_done(&inventory->asgs);
    store_done(&inventory->store);
    instance_types_done(&inventory->instance_types);
    templates_done(&inventory->templates);
    clusters_done(&inventory->clusters);
    loop_timer_free(inventory->timer);
}

bool inventory_is_dormant(const struct inventory *inventory)
{
    return inventory->env->rest > 0 && inventory->clusters.len == 0 && inventory->asgs.listing.began == 0;
}

void inventory_configure(struct inventory *inventory, struct scope *scope)
{
    inventory->env->rest = scope_discovery_period(scope);
    polls_follow_reload(inventory->env);
    for (enum resource_type type = 0; type < RESOURCE_TYPE_COUNT; type++)
        if (inventory->searches[type])
            searches_reconsider(inventory->searches[type]);
    if (!inventory_is_dormant(inventory))
        asgs_want(&inventory->asgs);
    clusters_configure(&inventory->clusters, scope);
}

struct searches *inventory_searches(struct inventory *inventory, enum resource_type type)
{
    if (!inventory->searches[type]) {
        inventory->searches[type] = NEW(struct searches);
        searches_init(inventory->searches[type], &inventory->store, type);
    }
    return inventory->searches[type];
}

void inventory_want_children(struct inventory *inventory, struct resource *parent, unsigned running, bool now)
{
    parent->listing.children_wanted &= running;
    parent->listing.children_unread &= running;
    for (enum resource_type type = parent->type + 1; now && type < RESOURCE_TYPE_COUNT; type++) {
        const struct resource_kind *kind = resource_kind(type);
        if (!(running & RUNNING_BIT(type)) || kind->found != FOUND_BY_PARENT || kind->parent != parent->type)
            continue;
        if (!inventory->children[type]) {
            inventory->children[type] = NEW(struct children);
            children_init(inventory->children[type], &inventory->store, type);
        }
        children_want(inventory->children[type], parent);
    }
}

bool inventory_looks_for(const struct inventory *inventory, enum resource_type type)
{
    const struct searches *searches = inventory->searches[type];
    return resource_kind(type)->found == FOUND_BY_NAME || (searches && searches->len > 0 && tag_api(type)->id_filter) ||
           (type == type_listed_as(type) && surveys_find(&inventory->surveys, type, NULL));
}

bool inventory_would_keep(const struct inventory *inventory, enum resource_type type, const char *id,
                          const struct tagset *tags)
{
    if (resource_kind(type)->found == FOUND_BY_NAME)
        return asgs_may_be_in_scope(&inventory->asgs, store_find(&inventory->store, type, id), tags);
    return inventory->searches[type] ? searches_covering(inventory->searches[type], tags) != NULL
                                     : survey_keeps(surveys_find(&inventory->surveys, type, NULL), tags);
}

void inventory_sweep(struct inventory *inventory)
{
    for (enum resource_type type = 0; type < RESOURCE_TYPE_COUNT; type++)
        if (inventory->searches[type])
            searches_sweep(inventory->searches[type]);
    surveys_sweep(&inventory->surveys);
}

/* Parents that ran ahead would be listed a second time before the last children had been once. */
static bool waits_for_children(const struct inventory *inventory, enum resource_type parent)
{
    for (enum resource_type type = parent + 1; type < RESOURCE_TYPE_COUNT; type++)
        if (inventory->children[type] && resource_kind(type)->parent == parent &&
            children_are_catching_up(inventory->children[type]))
            return true;
    return false;
}

void inventory_send(struct inventory *inventory, const struct backlog *backlog)
{
    if (inventory->asgs.listing.began == 0 && !inventory_is_dormant(inventory))
        asgs_want(&inventory->asgs);
    nodegroups_send(&inventory->nodegroups, backlog->groups);
    instance_types_send(&inventory->instance_types);

    /* Each group that is described may bring a search. They gather for a moment, or each would be a call. */
    bool more_to_come = !TAILQ_EMPTY(&inventory->nodegroups.queues[AWS_BULK].waiting);
    double next = surveys_send(&inventory->surveys);
    for (unsigned type = RESOURCE_TYPE_COUNT; type-- > 0;) {
        bool writes_wait = backlog->types & RUNNING_BIT(type);
        if (inventory->children[type])
            next = fmin(next, children_send(inventory->children[type], writes_wait));
        if (inventory->searches[type])
            next = fmin(next, searches_send(inventory->searches[type], writes_wait || more_to_come,
                                            waits_for_children(inventory, type)));
    }
    inventory->next_send = next;
    if (isfinite(next))
        loop_timer_start(inventory->timer, next - env_now(inventory->env));
}

bool inventory_is_idle(const struct inventory *inventory)
{
    return inventory->env->reads_in_flight == 0 && !isfinite(inventory->next_send) && inventory->store.news.len == 0 &&
           nodegroups_are_idle(&inventory->nodegroups);
}
