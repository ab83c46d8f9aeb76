#include "ekstagd/reconcile/reconciler.h"

#include "ekstagd/base/text.h"
#include "ekstagd/reconcile/route.h"

struct routes {
    VEC_FIELDS(struct route *);
};

struct reconciler {
    struct route_common common;
    struct routes routes;
};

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

static void retire_routes_except(struct routes *routes, const struct routes *spared)
{
    VEC_EACH (route, routes)
        if (!has_route(spared, *route))
            route_retire(*route);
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
static bool list_routes(struct reconciler *reconciler, const struct config *config, struct routes *routes,
                        struct error *error)
{
    VEC_EACH (target, &config->targets) {
        for (size_t i = 0; i < region_count(target); i++) {
            const char *region = region_at(target, i);
            if (find_route(routes, target, region))
                continue;
            struct route *route = find_route(&reconciler->routes, target, region);
            if (!route && !(route = route_new(&reconciler->common, target, region, error)))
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

static void configure_routes(struct reconciler *reconciler)
{
    VEC_EACH (route, &reconciler->routes) {
        strvec_done(&(*route)->clusters);
        (*route)->must_identify = false;
        VEC_EACH (other, &reconciler->routes)
            (*route)->must_identify |= !route_same_identity(*route, *other);
    }
    VEC_EACH (target, &reconciler->common.targets.config->targets)
        for (size_t i = 0; i < region_count(target); i++)
            add_patterns(&find_route(&reconciler->routes, target, region_at(target, i))->clusters, &target->clusters);
    VEC_EACH (route, &reconciler->routes)
        route_advance(*route);
}

/* Of the routes to one place, the first that is already at work does the work of all; or else the first. */
static bool is_host(const struct reconciler *reconciler, const struct route *route)
{
    const struct route *first = NULL;
    VEC_EACH (other, &reconciler->routes) {
        if (!route_is_located(*other) || !route_same_place(route, *other))
            continue;
        if ((*other)->target)
            return *other == route;
        first = first ? first : *other;
    }
    return first && first == route;
}

static void put_to_work(struct reconciler *reconciler, struct route *host, bool config_changed)
{
    CLEANUP(strvec_done) struct strvec patterns = {0};
    VEC_EACH (route, &reconciler->routes)
        if (route_is_located(*route) && route_same_place(host, *route))
            add_patterns(&patterns, &(*route)->clusters);

    if (!host->target)
        host->target = target_new(&reconciler->common.targets, host->client, host->account, host->region);
    if (config_changed || patterns.len != host->target->inventory.clusters.patterns.len)
        target_configure(host->target, &patterns);
}

static void arrange(struct reconciler *reconciler, bool config_changed)
{
    VEC_EACH (route, &reconciler->routes) {
        if (route_is_located(*route) && is_host(reconciler, *route))
            put_to_work(reconciler, *route, config_changed);
        else
            target_retire(TAKE((*route)->target));
    }
}

static bool configure(struct reconciler *reconciler, const struct config *config, struct error *error)
{
    struct routes routes = {0};
    if (!list_routes(reconciler, config, &routes, error)) {
        retire_routes_except(&routes, &reconciler->routes);
        return false;
    }
    retire_routes_except(&reconciler->routes, &routes);
    reconciler->routes = routes;
    reconciler->common.routes = routes.len;
    reconciler->common.targets.config = config;
    configure_routes(reconciler);
    arrange(reconciler, true);
    return true;
}

static void on_located(void *context)
{
    arrange(context, false);
}

static void on_idle(void *context)
{
    const struct reconciler *reconciler = context;
    const struct reconciler_options *options = &reconciler->common.targets.options;
    if (!options->once || !options->finished)
        return;
    VEC_EACH (route, &reconciler->routes)
        if (!route_is_idle(*route))
            return;
    options->finished(options->context);
}

struct reconciler *reconciler_new(struct loop *loop, struct transport *transport, const struct config *config,
                                  const struct reconciler_options *options, struct error *error)
{
    struct reconciler *reconciler = NEW(struct reconciler);
    reconciler->common = (struct route_common){.targets = {.loop = loop,
                                                           .transport = transport,
                                                           .config = config,
                                                           .options = *options,
                                                           .context = reconciler,
                                                           .went_idle = on_idle},
                                               .located = on_located};
    if (configure(reconciler, config, error))
        return reconciler;
    reconciler_free(reconciler);
    return NULL;
}

bool reconciler_reconfigure(struct reconciler *reconciler, const struct config *config, struct error *error)
{
    if (!str_eq(config->owner, reconciler->common.targets.config->owner))
        return error_set(error,
                         "owner cannot change while running (from \"%s\" to \"%s\"), since that would strand its "
                         "tags; run `ekstagd purge` and restart",
                         reconciler->common.targets.config->owner, config->owner);
    reconciler->common.reconfigured = true;
    return configure(reconciler, config, error);
}

void reconciler_free(struct reconciler *reconciler)
{
    if (!reconciler)
        return;
    VEC_EACH (route, &reconciler->routes)
        route_free(*route);
    VEC_FREE(&reconciler->routes);
    free(reconciler);
}

void reconciler_status(const struct reconciler *reconciler, struct status *status)
{
    const struct common *common = &reconciler->common.targets;
    *status = (struct status){.dry_run = common->options.mode.dry_run, .counts = common->counts};
    VEC_EACH (route, &reconciler->routes)
        status_add_route(status, *route);
}

void reconciler_each_group(const struct reconciler *reconciler, group_view_fn *visit, void *context)
{
    VEC_EACH (route, &reconciler->routes)
        status_visit_groups(*route, visit, context);
}

void reconciler_each_finding(const struct reconciler *reconciler, finding_fn *visit, void *context)
{
    VEC_EACH (route, &reconciler->routes)
        status_visit_findings(*route, visit, context);
}
