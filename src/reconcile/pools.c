#include "ekstagd/reconcile/pools.h"

#include "ekstagd/base/text.h"
#include "ekstagd/reconcile/target.h"

unsigned pools_running(const struct policy_rules *rules, const char *cluster)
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

static void discover(struct cluster *cluster, const struct ec2_list *list)
{
    CLEANUP(strvec_done) struct strvec names = {0};
    VEC_EACH (resource, list) {
        const char *pool = tagset_value(&resource->tags, EC2_AUTO_MODE_POOL_KEY);
        if (pool && str_eq(tagset_value(&resource->tags, EC2_AUTO_MODE_CLUSTER_KEY), cluster->name) &&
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

static void take_listing(struct cluster *cluster, struct reading *reading, const struct ec2_list *list,
                         const struct error *error)
{
    reading_finish(reading, error, cluster->target->fleet->config->refresh);
    if (list && reading == &cluster->pools.by_instances)
        refresh_pools(cluster);
    if (list)
        discover(cluster, list);
    cluster_log_conditions(cluster);
}

static void on_instances(void *context, void *result, const struct error *error)
{
    struct cluster *cluster = context;
    take_listing(cluster, &cluster->pools.by_instances, result, error);
}

static void on_templates(void *context, void *result, const struct error *error)
{
    struct cluster *cluster = context;
    take_listing(cluster, &cluster->pools.by_templates, result, error);
}

static void list_instances(void *context)
{
    struct pools *pools = &((struct cluster *)context)->pools;
    reading_start(&pools->by_instances, &ec2_describe_instances, &pools->filter, AWS_ROUTINE, on_instances, context);
}

static void list_templates(void *context)
{
    struct pools *pools = &((struct cluster *)context)->pools;
    reading_start(&pools->by_templates, &ec2_describe_templates, &pools->filter, AWS_ROUTINE, on_templates, context);
}

void pools_init(struct cluster *cluster)
{
    struct pools *pools = &cluster->pools;
    pools->filter.name = "tag:" EC2_AUTO_MODE_CLUSTER_KEY;
    strvec_add(&pools->filter.values, cluster->name);
    reading_init(&pools->by_instances, cluster->target, list_instances, cluster);
    reading_init(&pools->by_templates, cluster->target, list_templates, cluster);
}

void pools_configure(struct cluster *cluster)
{
    for (size_t i = cluster->groups.len; i-- > 0;)
        if (cluster->groups.items[i]->kind == KIND_AUTO_MODE && !cluster->groups.items[i]->policy.running)
            group_free(cluster->groups.items[i]);

    bool exists = cluster->listing.read_at > 0;
    unsigned running = exists ? pools_running(&cluster->target->fleet->config->rules, cluster->name) : 0;
    if (running)
        list_instances(cluster);
    else
        reading_forget(&cluster->pools.by_instances);
    if (running & RUNNING_BIT(RESOURCE_LAUNCH_TEMPLATE))
        list_templates(cluster);
    else
        reading_forget(&cluster->pools.by_templates);
}

void pools_done(struct pools *pools)
{
    reading_done(&pools->by_instances);
    reading_done(&pools->by_templates);
    strvec_done(&pools->filter.values);
}
