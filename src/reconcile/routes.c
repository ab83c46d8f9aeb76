#include "ekstagd/reconcile/routes.h"

#include "ekstagd/base/text.h"
#include "ekstagd/reconcile/places.h"

#include <assert.h>

/* An entry of `targets` is to be served by a route. */
struct wish {
    const struct target_config *entry;
    struct route *route;
};

struct wishes {
    VEC_FIELDS(struct wish);
};

struct route_key {
    const struct identity *identity;
    const char *region;
};

static int compare_key(const void *left, const void *right)
{
    const struct route_key *key = left;
    const struct route *route = *(struct route *const *)right;
    if (key->identity != route->identity)
        return key->identity->serial < route->identity->serial ? -1 : 1;
    return str_order(key->region, route->named_region);
}

/* A route that exists is kept, with all that it knows. A new one has no scope until the wishes are granted. */
static struct route *find_or_add(struct routes *routes, struct identity *identity, const char *region,
                                 struct error *error)
{
    size_t index;
    if (VEC_SEARCH(&routes->index, (&(struct route_key){identity, region}), compare_key, &index))
        return routes->index.items[index];
    identity->users++;
    struct route *route = route_new(routes->common, identity, region, error);
    if (route)
        *VEC_INSERT(&routes->index, index) = route;
    return route;
}

/* An entry without regions has one route, to `otherwise`. */
static bool wish_for_regions(struct routes *routes, struct wishes *wishes, const struct target_config *entry,
                             struct identity *identity, const char *otherwise, struct error *error)
{
    const struct selection *only = &routes->common->targets.options.mode.only;
    for (size_t i = 0; i == 0 || i < entry->regions.len; i++) {
        const char *region = entry->regions.len ? entry->regions.items[i] : otherwise;
        if (!selection_admits(only, identity->role_arn ? identity->account : NULL, region, NULL, NULL))
            continue;
        struct route *route = find_or_add(routes, identity, region, error);
        if (!route)
            return false;
        *VEC_PUSH(wishes) = (struct wish){entry, route};
    }
    return true;
}

static bool wish_for_entry(struct routes *routes, struct wishes *wishes, const struct target_config *entry,
                           struct error *error)
{
    struct identities *identities = &routes->common->identities;
    struct identity *identity =
        identity_get(identities, &(struct identity_names){entry->profile, entry->role_arn, entry->external_id}, error);
    bool valid = identity && wish_for_regions(routes, wishes, entry, identity, NULL, error);
    identity_release(identities, identity);
    return valid;
}

static bool wish_for_accounts(struct routes *routes, struct wishes *wishes, const struct target_config *entry,
                              const struct discovery *discovery, struct error *error)
{
    VEC_EACH (account, &discovery->accounts) {
        struct identity *identity = (*account)->identity;
        if ((*account)->is_ready && !strvec_has_sorted(&entry->organization.exclude_accounts, identity->account) &&
            !wish_for_regions(routes, wishes, entry, identity, discovery->region, error))
            return false;
    }
    return true;
}

/* There is a discovery for each entry that is an organization, in their order. */
static bool make_wishes(struct routes *routes, struct wishes *wishes, const struct config *config,
                        const struct discoveries *discoveries, struct error *error)
{
    size_t next = 0;
    VEC_EACH (entry, &config->targets) {
        assert(!entry->organization.role_name || next < discoveries->len);
        if (!(entry->organization.role_name
                  ? wish_for_accounts(routes, wishes, entry, discoveries->items[next++], error)
                  : wish_for_entry(routes, wishes, entry, error)))
            return false;
    }
    return true;
}

static void grant_wishes(struct routes *routes, const struct wishes *wishes)
{
    VEC_EACH (route, routes)
        (*route)->scope.len = 0;
    routes->len = 0;
    VEC_EACH (wish, wishes) {
        if (wish->route->scope.len == 0) {
            wish->route->position = routes->len;
            *VEC_PUSH(routes) = wish->route;
        }
        *VEC_PUSH(&wish->route->scope) = wish->entry;
    }
    routes->common->routes = routes->len;
}

static bool list_routes(struct routes *routes, const struct config *config, const struct discoveries *discoveries,
                        struct error *error)
{
    struct wishes wishes = {0};
    bool valid = make_wishes(routes, &wishes, config, discoveries, error);
    if (valid)
        grant_wishes(routes, &wishes);
    VEC_FREE(&wishes);

    size_t kept = 0;
    VEC_EACH (route, &routes->index) {
        if ((*route)->scope.len > 0)
            routes->index.items[kept++] = *route;
        else
            route_retire(*route);
    }
    routes->index.len = kept;
    return valid;
}

static bool has_discovery(const struct discoveries *discoveries, const struct discovery *discovery)
{
    VEC_EACH (item, discoveries)
        if (*item == discovery)
            return true;
    return false;
}

static bool list_discoveries(struct routes *routes, const struct config *config, struct discoveries *discoveries,
                             struct error *error)
{
    VEC_EACH (entry, &config->targets) {
        if (!entry->organization.role_name)
            continue;
        struct discovery *discovery = NULL;
        VEC_EACH (old, &routes->discoveries)
            if (!discovery && discovery_is_for(*old, entry) && !has_discovery(discoveries, *old))
                discovery = *old;
        if (!discovery && !(discovery = discovery_new(routes->common, entry, error)))
            return false;
        *VEC_PUSH(discoveries) = discovery;
    }
    return true;
}

static void retire_discoveries_except(struct discoveries *discoveries, const struct discoveries *spared)
{
    VEC_EACH (discovery, discoveries)
        if (!has_discovery(spared, *discovery))
            discovery_retire(*discovery);
    VEC_FREE(discoveries);
}

static void note_need_for_accounts(struct route_common *common, const struct config *config)
{
    common->rules_need_accounts = false;
    VEC_EACH (rule, &config->rules.groups)
        common->rules_need_accounts |= rule->account_glob != NULL;
    common->needs_accounts = common->rules_need_accounts || common->identities.len > 1 ||
                             config_has_organization(config) ||
                             selection_names_accounts(&common->targets.options.mode.only);
}

bool routes_configure(struct routes *routes, const struct config *config, struct error *error)
{
    struct discoveries discoveries = {0};
    if (!list_discoveries(routes, config, &discoveries, error) || !list_routes(routes, config, &discoveries, error)) {
        retire_discoveries_except(&discoveries, &routes->discoveries);
        return false;
    }
    retire_discoveries_except(&routes->discoveries, &discoveries);
    routes->discoveries = discoveries;
    routes->common->targets.config = config;
    note_need_for_accounts(routes->common, config);

    const struct target_config *entry = config->targets.items;
    VEC_EACH (discovery, &discoveries) {
        while (!entry->organization.role_name)
            entry++;
        discovery_configure(*discovery, entry++);
    }
    VEC_EACH (route, routes) {
        route_set_limits(*route);
        route_advance(*route);
    }
    places_arrange(routes->items, routes->len, true);
    return true;
}

void routes_update(struct routes *routes)
{
    size_t before = routes->len;
    struct error error;
    /* A discovery has shown that the settings are good for its accounts too. */
    if (!list_routes(routes, routes->common->targets.config, &routes->discoveries, &error))
        log_message(LEVEL_ERROR, "sync.failed", "cannot follow the organization's accounts: %s", error.message);
    if (routes->len != before)
        VEC_EACH (route, routes)
            route_set_limits(*route);
    places_arrange(routes->items, routes->len, false);
}

bool routes_are_idle(const struct routes *routes)
{
    VEC_EACH (route, routes)
        if (!route_is_idle(*route))
            return false;
    VEC_EACH (discovery, &routes->discoveries)
        if (!discovery_is_idle(*discovery))
            return false;
    return true;
}

void routes_done(struct routes *routes)
{
    VEC_EACH (route, routes)
        route_free(*route);
    VEC_EACH (discovery, &routes->discoveries)
        discovery_free(*discovery);
    VEC_FREE(routes);
    VEC_FREE(&routes->index);
    VEC_FREE(&routes->discoveries);
}
