#include "ekstagd/reconcile/pools.h"

#include "ekstagd/base/text.h"
#include "ekstagd/reconcile/target.h"

/* Long enough for a pool to read its sources and get its turn in a pass. */
#define LISTING_SHELF_LIFE 5.0

/* The `running` types that some Auto Mode pool of the cluster may have. With none, EC2 is not asked. */
static unsigned running_types(const struct policy_rules *rules, const char *cluster)
{
    unsigned running = 0;
    VEC_EACH (rule, &rules->groups)
        if (rule->kind == KIND_AUTO_MODE && (!rule->cluster_glob || glob_match(rule->cluster_glob, cluster)))
            running |= rule->running_origin ? rule->running : rules->defaults.running;
    return running;
}

static bool is_in_scope(const struct cluster *cluster, const char *pool)
{
    CLEANUP(policy_done) struct policy policy = {0};
    policy_resolve(&cluster->target->fleet->config->rules, KIND_AUTO_MODE, cluster->name, pool, &policy);
    return policy.running != 0;
}

static void discover(struct cluster *cluster, const struct listing *list)
{
    CLEANUP(strvec_done) struct strvec names = {0};
    VEC_EACH (resource, list) {
        const char *pool = tagset_value(&resource->tags, "eks:kubernetes-node-pool-name");
        if (pool && *pool && str_eq(tagset_value(&resource->tags, "eks:eks-cluster-name"), cluster->name) &&
            !strvec_contains(&names, pool))
            strvec_add(&names, pool);
    }
    VEC_EACH (name, &names)
        if (is_in_scope(cluster, *name))
            cluster_discover(cluster, KIND_AUTO_MODE, *name);
}

/* Pools that had nothing at their last read are dropped, unless this listing brings them back. */
static void refresh_pools(struct cluster *cluster)
{
    for (size_t i = cluster->groups.len; i-- > 0;) {
        struct group *group = cluster->groups.items[i];
        if (group->kind != KIND_AUTO_MODE || group->born_at >= cluster->pools.by_instances.began)
            continue;
        if (group->running.len == 0 && group->running_read_at > 0 && !group->running_unread) {
            group_free(group);
        } else {
            group->running_due = true;
            group_wake(group, target_now(cluster->target));
        }
    }
}

static void drop_listing(struct listing **kept)
{
    if (*kept)
        listing_done(*kept);
    free(TAKE(*kept));
}

static void keep_listing(struct cluster *cluster, struct listing **kept, struct listing *list)
{
    drop_listing(kept);
    if (list) {
        discover(cluster, list);
        *kept = NEW(struct listing);
        **kept = TAKE(*list);
    }
    cluster_log_conditions(cluster);
}

static void on_instances(void *context, void *result, const struct error *error)
{
    struct cluster *cluster = context;
    reading_finish(&cluster->pools.by_instances, error, cluster->target->fleet->config->refresh);
    if (result)
        refresh_pools(cluster);
    keep_listing(cluster, &cluster->pools.instances, result);
}

static void on_templates(void *context, void *result, const struct error *error)
{
    struct cluster *cluster = context;
    reading_finish(&cluster->pools.by_templates, error, 0);
    keep_listing(cluster, &cluster->pools.templates, result);
}

static void list_templates(void *context)
{
    struct pools *pools = &((struct cluster *)context)->pools;
    reading_start(&pools->by_templates, &ec2_describe_templates, &pools->filter, AWS_ROUTINE, on_templates, context);
}

static unsigned types_wanted(const struct cluster *cluster)
{
    bool exists = cluster->listing.read_at > 0;
    return exists ? running_types(&cluster->target->fleet->config->rules, cluster->name) : 0;
}

/* The templates have no period of their own, so that one pass can take both listings. */
static void list_all(void *context)
{
    struct cluster *cluster = context;
    struct pools *pools = &cluster->pools;
    reading_start(&pools->by_instances, &ec2_describe_instances, &pools->filter, AWS_ROUTINE, on_instances, cluster);
    if (types_wanted(cluster) & RUNNING_BIT(RESOURCE_LAUNCH_TEMPLATE))
        list_templates(cluster);
}

void pools_init(struct cluster *cluster)
{
    struct pools *pools = &cluster->pools;
    pools->filter.name = "tag:"
                         "eks:eks-cluster-name";
    strvec_add(&pools->filter.values, cluster->name);
    reading_init(&pools->by_instances, cluster->target, list_all, cluster);
    reading_init(&pools->by_templates, cluster->target, list_templates, cluster);
}

void pools_configure(struct cluster *cluster)
{
    for (size_t i = cluster->groups.len; i-- > 0;)
        if (cluster->groups.items[i]->kind == KIND_AUTO_MODE && !cluster->groups.items[i]->policy.running)
            group_free(cluster->groups.items[i]);

    struct pools *pools = &cluster->pools;
    unsigned running = types_wanted(cluster);
    drop_listing(&pools->instances);
    drop_listing(&pools->templates);
    if (running)
        list_all(cluster);
    else
        reading_forget(&pools->by_instances);
    if (!(running & RUNNING_BIT(RESOURCE_LAUNCH_TEMPLATE)))
        reading_forget(&pools->by_templates);
}

bool pools_have_listing(const struct pools *pools, enum resource_type type)
{
    bool instances = type == RESOURCE_INSTANCE;
    const struct reading *reading = instances ? &pools->by_instances : &pools->by_templates;
    return (instances ? pools->instances : pools->templates) &&
           target_now(reading->target) - reading->answered_at < LISTING_SHELF_LIFE;
}

double pools_take_listing(struct pools *pools, enum resource_type type, struct listing *into)
{
    bool instances = type == RESOURCE_INSTANCE;
    struct listing **kept = instances ? &pools->instances : &pools->templates;
    VEC_EACH (resource, *kept)
        *VEC_PUSH(into) = TAKE(*resource);
    drop_listing(kept);
    return instances ? pools->by_instances.read_at : pools->by_templates.read_at;
}

void pools_done(struct pools *pools)
{
    reading_done(&pools->by_instances);
    reading_done(&pools->by_templates);
    drop_listing(&pools->instances);
    drop_listing(&pools->templates);
    strvec_done(&pools->filter.values);
}
