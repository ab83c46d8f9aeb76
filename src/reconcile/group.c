#include "ekstagd/reconcile/group.h"

#include "ekstagd/base/text.h"
#include "ekstagd/core/needs.h"

#include <math.h>

struct group *group_new(struct inventory *inventory, struct cluster *cluster, enum group_kind kind, const char *name,
                        enum aws_priority priority)
{
    struct group *group = NEW(struct group);
    *group = (struct group){.env = inventory->env,
                            .cluster = cluster,
                            .kind = kind,
                            .name = xstrdup(name),
                            .born_at = env_now(inventory->env),
                            .mark.owner = group,
                            .progress.priority = priority,
                            .comparison.retry_at = INFINITY};
    sources_init(&group->sources, inventory, cluster, group_kind_row(kind)->is_described ? group->name : NULL,
                 &group->mark);
    group_configure(group);
    group->reconfigured = group->has_new_types = false;
    return group;
}

void group_free(struct group *group)
{
    for (enum resource_type type = 0; type < RESOURCE_TYPE_COUNT; type++)
        if (group->parts[type])
            part_free(group->parts[type]);
    subscriptions_close(&group->subscriptions);
    poll_watch(NULL, &group->hosts_watcher, NULL);
    free(group->stripping_advice);
    sources_done(&group->sources);
    env_unmark(group->env, &group->mark);
    loop_timer_free(group->progress.timer);
    conditions_done(&group->comparison.conditions);
    strvec_done(&group->controllers_keys);
    tagset_done(&group->launch_trial.refused);
    tagset_done(&group->launch_trial.accepted);
    group_forget_node_templates(group);
    strvec_done(&group->losses.waiting);
    strvec_done(&group->losses.cleared);
    cluster_unwatch(group->cluster, &group->cause_watcher);
    policy_done(&group->policy);
    free(group->name);
    free(group);
}

static void shorten_waits(struct group *group)
{
    const struct timing timing = env_timing(group->env);
    for (enum resource_type type = 0; type < RESOURCE_TYPE_COUNT; type++) {
        if (group->parts[type])
            backoff_shorten(&group->parts[type]->read_backoff, &timing);
        VEC_EACH (member, group_members(group, type))
            write_errors_shorten_waits(*member, &timing);
    }
}

/* A pause is the time for an undo, which gives tags back to those who had them. */
static void follow_pause(struct group *group)
{
    const struct config *config = group->env->config;
    const struct timing timing = env_timing(group->env);
    bool was_paused = group->paused_by_config;
    group->paused_by_config = glob_match_any(&config->paused, group->cluster->name);
    for (enum resource_type type = 0; was_paused && !group->paused_by_config && type < RESOURCE_TYPE_COUNT; type++)
        VEC_EACH (member, group_members(group, type))
            resource_forget_ownership(*member, config->owner, &timing);
}

void group_configure(struct group *group)
{
    const struct config *config = group->env->config;
    unsigned listed_before = group_listed_types(group);
    bool took_bare_volumes = group->policy.attached_volumes;
    sources_unbuild(&group->sources);
    policy_done(&group->policy);
    struct placeholders place = env_placeholders(group->env, group->cluster->name, group->name);
    policy_resolve(&config->rules, group->kind, &place, &group->policy);
    if (group->env->options->mode.purge || group->env->options->mode.undo) {
        for (size_t i = 0; i < SOURCE_COUNT; i++)
            group->policy.sources[i].enabled = false;
        group->policy.extra_tags.len = group->policy.mapped_tags.len = group->policy.mapped_reads = 0;
    }
    group->protection = (struct protection){.globs = &config->protected_keys,
                                            .cluster = group->cluster->name,
                                            .self_managed = group_kind_row(group->kind)->launches_own_template,
                                            .controlled = group_kind_row(group->kind)->is_controlled};
    follow_pause(group);
    shorten_waits(group);
    group_subscribe(group);
    group->has_new_types |= (group_listed_types(group) & ~listed_before) != 0;
    if (group->kind == KIND_CLUSTER && (group->has_new_types || group->policy.attached_volumes > took_bare_volumes))
        inventory_widen(group->sources.inventory, types_of_kind(group->kind));
    group->reconfigured = true;
    group_mark(group);
}

void group_mark(struct group *group)
{
    env_mark(group->env, &group->mark, env_now(group->env));
}

void group_note_change(struct resource *resource)
{
    resource->compared = false;
    if (!resource->group)
        return;
    part_unsettle(resource->group->parts[resource->type], resource);
    group_mark(resource->group);
}

void group_note_asg_change(struct group *group)
{
    for (enum resource_type type = RESOURCE_ASG + 1;
         (group->policy.mapped_reads & (FROM_BIT(FROM_KEY) | FROM_BIT(FROM_PARENT_TAG))) && type < RESOURCE_TYPE_COUNT;
         type++)
        VEC_EACH (member, group_members(group, type))
            group_note_change(*member);
}

static struct subscription *subscribe(struct group *group, enum resource_type type, const char *filter,
                                      const char *value)
{
    return subscriptions_add(&group->subscriptions, inventory_listings(group->sources.inventory, type), filter, value,
                             &group->mark);
}

static void subscribe_to_nodes(struct group *group)
{
    const struct resources *asgs = group_members(group, RESOURCE_ASG);
    VEC_EACH (asg, asgs)
        if (!(*asg)->seen.deleting && (group_listed_types(group) & RUNNING_BIT(RESOURCE_INSTANCE)))
            subscribe(group, RESOURCE_INSTANCE, ASG_NAME_FILTER, (*asg)->id);

    /* One that the listing has not kept may be newer than that, or have lost the tags that name its cluster. */
    if (inventory_asgs(group->sources.inventory)->read_at > 0 && !group_is_deleting(group))
        VEC_EACH (name, &sources_nodegroup(&group->sources)->asg_names)
            if (!resources_find(asgs, *name))
                subscribe(group, RESOURCE_ASG, NULL, *name)->watcher.is_optional = true;
}

static void subscribe_to_region(struct group *group)
{
    unsigned types = needs_listings(group->kind, group->policy.running);
    unsigned vital = needs_vital_listings(group->kind, &group->policy);
    for (enum resource_type type = 0; type < RESOURCE_TYPE_COUNT; type++) {
        const struct resource_kind *kind = resource_kind(type);
        if ((types & RUNNING_BIT(type)) && kind->found == FOUND_IN_REGION && type_listed_as(type) == type)
            subscribe(group, type, NULL, kind->after_cluster ? group->cluster->name : NULL)->watcher.is_optional =
                !(vital & RUNNING_BIT(type));
    }
    bool reads_hosts = types & RUNNING_BIT(RESOURCE_INSTANCE);
    poll_watch(reads_hosts ? &inventory_hosts(group->sources.inventory)->poll : NULL, &group->hosts_watcher,
               &group->mark);
}

void group_subscribe(struct group *group)
{
    /* The new ones are opened first, so that a listing which goes on is not made anew. */
    UNUSED CLEANUP(subscriptions_close) struct subscriptions before = TAKE(group->subscriptions);
    (group->kind == KIND_CLUSTER ? subscribe_to_region : subscribe_to_nodes)(group);
}

void group_relist_instances(struct group *group)
{
    VEC_EACH (subscription, &group->subscriptions)
        if ((*subscription)->listings->type == RESOURCE_INSTANCE && group_tags_type(group, RESOURCE_INSTANCE))
            listings_want((*subscription)->listings, (*subscription)->listing, AWS_ROUTINE);
}

void group_forget_node_templates(struct group *group)
{
    VEC_EACH (watcher, &group->node_templates) {
        templates_watch(&group->sources.inventory->templates, NULL, *watcher, NULL);
        free(*watcher);
    }
    VEC_FREE(&group->node_templates);
}

static void note_new_members(struct group *group, enum resource_type type)
{
    group_mark(group);
    if (type == RESOURCE_ASG)
        group_subscribe(group);
}

void group_assign(struct group *group, struct resource *resource)
{
    struct group *before = resource->group;
    if (before) {
        part_remove(before->parts[resource->type], resource);
        note_new_members(before, resource->type);
    }
    if (!group)
        return;
    if (!group->parts[resource->type])
        group->parts[resource->type] = part_new();
    part_add(group->parts[resource->type], resource);
    resource->group = group;
    group->env->awaits_log |= resource->announcement.is_awaited;
    note_new_members(group, resource->type);
}

const struct resources *group_members(const struct group *group, enum resource_type type)
{
    static const struct resources none;
    return group->parts[type] ? &group->parts[type]->members : &none;
}

unsigned group_listed_types(const struct group *group)
{
    return needs_members(group->kind, group->policy.running);
}

bool group_tags_type(const struct group *group, enum resource_type type)
{
    return type == RESOURCE_ASG || (group->policy.running & RUNNING_BIT(type));
}

bool group_has_resources(const struct group *group)
{
    for (enum resource_type type = 0; type < RESOURCE_TYPE_COUNT; type++)
        if (group_tags_type(group, type) && group_members(group, type)->len > 0)
            return true;
    return false;
}

bool group_is_deleting(const struct group *group)
{
    return sources_nodegroup(&group->sources)->deleting;
}

bool group_awaits_asg(const struct group *group)
{
    return group->sources.description && group->sources.description->poll.read_at > 0 && !group_is_deleting(group) &&
           inventory_asgs(group->sources.inventory)->read_at > 0 && group_members(group, RESOURCE_ASG)->len == 0;
}

bool group_is_paused(const struct group *group)
{
    if (group->paused_by_config)
        return true;
    VEC_EACH (asg, group_members(group, RESOURCE_ASG))
        if (tags_ask_for_pause(&(*asg)->tags))
            return true;
    return tags_ask_for_pause(&sources_nodegroup(&group->sources)->tags) || tags_ask_for_pause(&group->cluster->tags);
}

bool group_is_confirmed(const struct group *group, double since)
{
    const struct progress *progress = &group->progress;
    return group->sources.built && since <= progress->confirmed_since &&
           env_now(group->env) - progress->confirmed_at < SOURCE_SHELF_LIFE;
}

struct finding group_place(const struct group *group, const struct resource *resource)
{
    struct finding place = env_place(group->env);
    place.fields[FIELD_CLUSTER] = group->cluster->name;
    place.fields[FIELD_GROUP] = group->name;
    place.fields[FIELD_KIND] = group_kind_name(group->kind);
    if (resource) {
        place.fields[FIELD_RESOURCE] = resource->id;
        place.resource_type = resource->type;
        place.is_former_disk = resource->seen.was_a_disk;
    }
    return place;
}

bool group_place_is_shared(const struct resource *left, const struct resource *right)
{
    return left->group == right->group && left->seen.was_a_disk == right->seen.was_a_disk;
}
