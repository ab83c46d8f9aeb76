#include "ekstagd/reconcile/running.h"

#include "ekstagd/base/text.h"
#include "ekstagd/reconcile/scope.h"

#include <math.h>
#include <string.h>

struct running_query {
    struct running_read *read;
    enum resource_type type;
    struct listing_filter filter;
    bool sent;
};

static void on_listed(void *context, void *result, const struct error *error)
{
    const struct running_query *query = context;
    struct listing *list = result;
    if (error) {
        error_store(&query->read->errors[query->type], error);
        return;
    }
    VEC_EACH (resource, list)
        *VEC_PUSH(&query->read->found[query->type]) = TAKE(*resource);
}

/* Adds the value to a call that has room for it. */
static void ask(struct running_read *read, enum resource_type type, const char *filter, const char *value)
{
    struct running_query *open = NULL;
    VEC_EACH (query, &read->queries)
        if ((*query)->type == type && str_eq((*query)->filter.name, filter))
            open = *query;
    if (open && strvec_contains(&open->filter.values, value))
        return;
    if (!open || open->filter.values.len == FILTER_VALUES_PER_CALL) {
        open = NEW(struct running_query);
        *open = (struct running_query){.read = read, .type = type, .filter.name = filter};
        *VEC_PUSH(&read->queries) = open;
    }
    strvec_add(&open->filter.values, value);
}

static void send_queries(struct running_read *read, struct join *join)
{
    static const struct aws_operation *const operations[RESOURCE_TYPE_COUNT] = {
        [RESOURCE_INSTANCE] = &ec2_describe_instances,
        [RESOURCE_VOLUME] = &ec2_describe_volumes,
        [RESOURCE_INTERFACE] = &ec2_describe_interfaces,
        [RESOURCE_LAUNCH_TEMPLATE] = &ec2_describe_templates,
    };
    VEC_EACH (query, &read->queries) {
        if (!(*query)->sent)
            join_add(join, aws_client_channel(read->target->client, SERVICE_EC2), operations[(*query)->type],
                     &(*query)->filter, AWS_URGENT, on_listed, *query);
        (*query)->sent = true;
    }
}

static bool asks_for(const struct group *group, enum resource_type type)
{
    return group && (group->running_asked & RUNNING_BIT(type));
}

static bool asks_for_nodes(const struct group *group)
{
    return (group->running_asked & ~RUNNING_BIT(RESOURCE_LAUNCH_TEMPLATE)) != 0;
}

static bool asks_pools_for(const struct group *group, enum resource_type type)
{
    return group->kind == KIND_AUTO_MODE && (type == RESOURCE_INSTANCE ? asks_for_nodes(group) : asks_for(group, type));
}

/* The search for a cluster's pools has often just listed the same. The read is then as old as that listing. */
static void list_for_pools(struct running_read *read, const struct group_list *groups, enum resource_type type)
{
    VEC_EACH (group, groups)
        if (asks_pools_for(*group, type) && !pools_have_listing(&(*group)->cluster->pools, type))
            ask(read, type,
                "tag:"
                "eks:eks-cluster-name",
                (*group)->cluster->name);
    VEC_EACH (group, groups)
        if (asks_pools_for(*group, type) && pools_have_listing(&(*group)->cluster->pools, type))
            read->began = fmin(read->began, pools_take_listing(&(*group)->cluster->pools, type, &read->found[type]));
}

void running_list_owners(struct running_read *read, struct target *target, const struct group_list *groups,
                         struct join *join)
{
    read->target = target;
    read->began = target_now(target);
    list_for_pools(read, groups, RESOURCE_INSTANCE);
    list_for_pools(read, groups, RESOURCE_LAUNCH_TEMPLATE);
    VEC_EACH (group, groups)
        if (asks_for_nodes(*group))
            VEC_EACH (asg, &(*group)->asgs)
                ask(read, RESOURCE_INSTANCE, "tag:" ASG_NAME_KEY, (*asg)->id);
    send_queries(read, join);
}

/* A template that names no pool is shared, and goes to the first pool that takes templates. */
static struct group *pool_of(const struct target *target, const struct listed *resource, bool is_template)
{
    const char *cluster_name = tagset_value(&resource->tags, "eks:eks-cluster-name");
    const char *pool = tagset_value(&resource->tags, "eks:kubernetes-node-pool-name");
    size_t index;
    const struct cluster *cluster = cluster_name ? scope_find(target, cluster_name, &index) : NULL;
    if (!cluster)
        return NULL;
    if (pool)
        return cluster_find_group(cluster, KIND_AUTO_MODE, pool, &index);
    if (is_template && resource->managed)
        VEC_EACH (group, &cluster->groups)
            if ((*group)->policy.running & RUNNING_BIT(RESOURCE_LAUNCH_TEMPLATE))
                return *group;
    return NULL;
}

/* A filter may match more than was meant, so the tags decide. */
static struct group *group_of_instance(const struct target *target, const struct listed *instance)
{
    const char *asg_name = tagset_value(&instance->tags, ASG_NAME_KEY);
    if (!asg_name)
        return pool_of(target, instance, false);
    const struct resource *asg = resources_find(&target->asgs, asg_name);
    return asg && !asg->deleting ? asg->group : NULL;
}

void running_list_attachments(struct running_read *read, struct join *join)
{
    if (read->errors[RESOURCE_INSTANCE])
        return;
    VEC_EACH (instance, &read->found[RESOURCE_INSTANCE]) {
        const struct group *group = group_of_instance(read->target, instance);
        if (asks_for(group, RESOURCE_VOLUME) && instance->children.len > 0)
            ask(read, RESOURCE_VOLUME, "attachment.instance-id", instance->id);
        if (asks_for(group, RESOURCE_INTERFACE) && instance->children.len > 0)
            ask(read, RESOURCE_INTERFACE, "attachment.instance-id", instance->id);
    }
    send_queries(read, join);
}

static int compare_resources(const void *left, const void *right)
{
    return strcmp(((const struct listed *)left)->id, ((const struct listed *)right)->id);
}

static void observe(const struct running_read *read, struct group *group, enum resource_type type,
                    const struct listed *found)
{
    if (!asks_for(group, type) || read->errors[type])
        return;

    /* From a copy, since two instances may name one attachment. */
    CLEANUP(tagset_done) struct tagset tags = {0};
    VEC_EACH (tag, &found->tags)
        tagset_put(&tags, tag->key, tag->value, false);
    struct resource *resource = resources_get(&group->running, type, found->id);
    resource->group = group;
    resource_observe(resource, read->target->fleet, &tags, read->began);
}

static void observe_attached(const struct running_read *read, struct group *group, enum resource_type type,
                             const struct strvec *ids)
{
    size_t index;
    VEC_EACH (id, ids)
        if (VEC_SEARCH(&read->found[type], &(struct listed){.id = *id}, compare_resources, &index))
            observe(read, group, type, &read->found[type].items[index]);
}

static bool is_gone(void *context, struct resource *resource)
{
    const struct running_read *read = context;
    return resource->read_at < read->began && !read->errors[resource->type];
}

static void conclude(struct running_read *read, struct group *group)
{
    if (asks_for_nodes(group) && read->errors[RESOURCE_INSTANCE]) {
        setback_note(&group->read_setback, read->target->fleet, read->errors[RESOURCE_INSTANCE], SETBACK_LONGEST_WAIT);
        group->running_due = true;
        return;
    }

    const struct error *error = NULL;
    group->running_unread = 0;
    for (enum resource_type type = RESOURCE_VOLUME; type < RESOURCE_TYPE_COUNT; type++) {
        if (asks_for(group, type) && read->errors[type]) {
            group->running_unread |= RUNNING_BIT(type);
            error = read->errors[type];
        }
    }
    error_store(&group->running_error, error);
    resources_sweep(&group->running, is_gone, read);
    if (!setback_waits(&group->read_setback, target_now(read->target)))
        setback_clear(&group->read_setback);
    group->running_read_at = read->began;
    group->running_due = false;
}

void running_absorb(struct running_read *read, const struct group_list *groups)
{
    VEC_SORT(&read->found[RESOURCE_VOLUME], compare_resources);
    VEC_SORT(&read->found[RESOURCE_INTERFACE], compare_resources);
    if (!read->errors[RESOURCE_INSTANCE]) {
        VEC_EACH (instance, &read->found[RESOURCE_INSTANCE]) {
            struct group *group = group_of_instance(read->target, instance);
            observe(read, group, RESOURCE_INSTANCE, instance);
            observe_attached(read, group, RESOURCE_VOLUME, &instance->children);
            observe_attached(read, group, RESOURCE_INTERFACE, &instance->children);
        }
    }
    VEC_EACH (template, &read->found[RESOURCE_LAUNCH_TEMPLATE])
        observe(read, pool_of(read->target, template, true), RESOURCE_LAUNCH_TEMPLATE, template);

    VEC_EACH (group, groups) {
        if ((*group)->running_asked)
            conclude(read, *group);
        (*group)->running_asked = 0;
    }
}

void running_read_done(struct running_read *read)
{
    VEC_EACH (query, &read->queries) {
        strvec_done(&(*query)->filter.values);
        free(*query);
    }
    VEC_FREE(&read->queries);
    for (size_t type = 0; type < RESOURCE_TYPE_COUNT; type++) {
        listing_done(&read->found[type]);
        error_store(&read->errors[type], NULL);
    }
}
