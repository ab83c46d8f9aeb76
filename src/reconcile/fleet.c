#include "ekstagd/reconcile/fleet.h"

#include "ekstagd/base/text.h"
#include "ekstagd/reconcile/review.h"
#include "ekstagd/reconcile/route.h"
#include "ekstagd/reconcile/target.h"

static struct route *find_route(const struct routes *routes, const struct target_config *config, const char *region)
{
    VEC_EACH (route, routes)
        if (route_is_for(*route, config, region))
            return *route;
    return NULL;
}

static bool has_route(const struct routes *routes, const struct route *route)
{
    VEC_EACH (item, routes)
        if (*item == route)
            return true;
    return false;
}

static void free_routes_except(struct routes *routes, const struct routes *spared)
{
    VEC_EACH (route, routes)
        if (!has_route(spared, *route))
            route_free(*route);
    VEC_FREE(routes);
}

/* A target without regions has one route, to the default region. */
static size_t region_count(const struct target_config *target)
{
    return target->regions.len ? target->regions.len : 1;
}

static const char *region_at(const struct target_config *target, size_t index)
{
    return target->regions.len ? target->regions.items[index] : NULL;
}

/* Routes that exist are kept, with all that they know. */
static bool list_routes(struct fleet *fleet, const struct config *config, struct routes *routes, struct error *error)
{
    VEC_EACH (target, &config->targets) {
        for (size_t i = 0; i < region_count(target); i++) {
            const char *region = region_at(target, i);
            if (find_route(routes, target, region))
                continue;
            struct route *route = find_route(&fleet->routes, target, region);
            if (!route && !(route = route_new(fleet, target, region, error)))
                return false;
            *VEC_PUSH(routes) = route;
        }
    }
    return true;
}

static void add_patterns(struct strvec *list, const struct strvec *patterns)
{
    VEC_EACH (pattern, patterns)
        if (!strvec_contains(list, *pattern))
            strvec_add(list, *pattern);
}

static void configure_routes(struct fleet *fleet)
{
    VEC_EACH (route, &fleet->routes) {
        strvec_done(&(*route)->clusters);
        (*route)->must_identify = false;
        VEC_EACH (other, &fleet->routes)
            (*route)->must_identify |= !route_same_identity(*route, *other);
    }
    VEC_EACH (target, &fleet->config->targets)
        for (size_t i = 0; i < region_count(target); i++)
            add_patterns(&find_route(&fleet->routes, target, region_at(target, i))->clusters, &target->clusters);
    VEC_EACH (route, &fleet->routes)
        route_advance(*route);
}

/* Of the routes to one place, the first that is already at work does the work of all; or else the first. */
static bool is_host(const struct fleet *fleet, const struct route *route)
{
    const struct route *first = NULL;
    VEC_EACH (other, &fleet->routes) {
        if (!route_is_located(*other) || !route_same_place(route, *other))
            continue;
        if ((*other)->target)
            return *other == route;
        first = first ? first : *other;
    }
    return first && first == route;
}

static void put_to_work(struct fleet *fleet, struct route *host, bool config_changed)
{
    CLEANUP(strvec_done) struct strvec patterns = {0};
    VEC_EACH (route, &fleet->routes)
        if (route_is_located(*route) && route_same_place(host, *route))
            add_patterns(&patterns, &(*route)->clusters);

    if (!host->target)
        host->target = target_new(fleet, host->client, host->account, host->region);
    if (config_changed || patterns.len != host->target->patterns.len)
        target_configure(host->target, &patterns);
}

void fleet_arrange(struct fleet *fleet, bool config_changed)
{
    VEC_EACH (route, &fleet->routes) {
        if (route_is_located(*route) && is_host(fleet, *route))
            put_to_work(fleet, *route, config_changed);
        else
            target_free(TAKE((*route)->target));
    }
}

static bool configure(struct fleet *fleet, const struct config *config, struct error *error)
{
    struct routes routes = {0};
    if (!list_routes(fleet, config, &routes, error)) {
        free_routes_except(&routes, &fleet->routes);
        return false;
    }
    free_routes_except(&fleet->routes, &routes);
    fleet->routes = routes;
    fleet->config = config;
    configure_routes(fleet);
    fleet_arrange(fleet, true);
    return true;
}

struct fleet *fleet_new(struct loop *loop, struct transport *transport, const struct config *config,
                        const struct fleet_options *options, struct error *error)
{
    struct fleet *fleet = NEW(struct fleet);
    *fleet = (struct fleet){.loop = loop, .transport = transport, .config = config, .options = *options};
    if (configure(fleet, config, error))
        return fleet;
    fleet_free(fleet);
    return NULL;
}

bool fleet_reconfigure(struct fleet *fleet, const struct config *config, struct error *error)
{
    if (!str_eq(config->owner, fleet->config->owner))
        return error_set(error,
                         "owner cannot change while running (from \"%s\" to \"%s\"), since that would strand its "
                         "tags; run `ekstagd purge` and restart",
                         fleet->config->owner, config->owner);
    fleet->reconfigured = true;
    return configure(fleet, config, error);
}

void fleet_free(struct fleet *fleet)
{
    if (fleet)
        free_routes_except(&fleet->routes, &(struct routes){0});
    free(fleet);
}

void fleet_check_finished(struct fleet *fleet)
{
    if (!fleet->options.once || !fleet->options.finished)
        return;
    VEC_EACH (route, &fleet->routes)
        if (!route_is_idle(*route))
            return;
    fleet->options.finished(fleet->options.context);
}

void fleet_each_group(const struct fleet *fleet, void (*visit)(void *context, struct group *group), void *context)
{
    VEC_EACH (route, &fleet->routes)
        if ((*route)->target)
            VEC_EACH (cluster, &(*route)->target->clusters)
                VEC_EACH (group, &(*cluster)->groups)
                    visit(context, *group);
}

void fleet_each_finding(const struct fleet *fleet, finding_fn *visit, void *context)
{
    VEC_EACH (route, &fleet->routes) {
        route_findings(*route, visit, context);
        if (!(*route)->target)
            continue;
        target_findings((*route)->target, visit, context);
        VEC_EACH (cluster, &(*route)->target->clusters) {
            cluster_findings(*cluster, visit, context);
            VEC_EACH (group, &(*cluster)->groups)
                review_findings(*group, visit, context);
        }
    }
}
