#include "ekstagd/reconcile/places.h"

/* Of the routes to one place, the first that is already at work does the work of all; or else the first. */
static int compare_routes(const void *left, const void *right)
{
    const struct route *a = *(struct route *const *)left, *b = *(struct route *const *)right;
    int order = route_compare_places(a, b);
    if (order == 0)
        order = !a->target - !b->target;
    return order ? order : (a->position > b->position) - (a->position < b->position);
}

static void put_to_work(struct route *const *routes, size_t count, bool config_changed)
{
    struct route *host = routes[0];
    struct scope scope = {0};
    for (size_t i = 0; i < count; i++) {
        VEC_EACH (entry, &routes[i]->scope)
            *VEC_PUSH(&scope) = *entry;
        if (i > 0)
            target_retire(TAKE(routes[i]->target));
    }
    if (!host->target)
        host->target = target_new(&host->lookup.common->targets, host->client, host->identity->account, host->region);
    env_learn_account(&host->target->env, host->identity->account);
    if (config_changed || !scope_equal(&scope, &host->target->inventory.clusters.scope))
        target_configure(host->target, &scope);
    VEC_FREE(&scope);
}

static bool is_selected(const struct route *route)
{
    const struct selection *only = &route->lookup.common->targets.options.mode.only;
    return selection_admits(only, route->identity->account, route->region, NULL, NULL);
}

void places_arrange(struct route *const *routes, size_t count, bool config_changed)
{
    VEC(struct route *) located = {0};
    for (size_t i = 0; i < count; i++) {
        if (route_is_located(routes[i]) && is_selected(routes[i]))
            *VEC_PUSH(&located) = routes[i];
        else
            target_retire(TAKE(routes[i]->target));
    }
    VEC_SORT(&located, compare_routes);
    for (size_t first = 0, end = 0; first < located.len; first = end) {
        while (end < located.len && route_compare_places(located.items[first], located.items[end]) == 0)
            end++;
        put_to_work(&located.items[first], end - first, config_changed);
    }
    VEC_FREE(&located);
}
