#include "ekstagd/core/policy.h"

#include "ekstagd/base/text.h"

#include <string.h>

const char *source_default_prefix(enum source source)
{
    if (source == SOURCE_LABELS)
        return NODE_TEMPLATE_PREFIX "label/";
    return source == SOURCE_TAINTS ? NODE_TEMPLATE_PREFIX "taint/" : "";
}

static void source_layer_done(struct source_layer *source)
{
    free(source->prefix);
    strvec_done(&source->include);
    strvec_done(&source->exclude);
    free(source->enabled_origin);
    free(source->launch_origin);
    free(source->prefix_origin);
    free(source->include_origin);
    free(source->exclude_origin);
}

void policy_layer_clear_extra_tags(struct policy_layer *layer)
{
    VEC_EACH (tag, &layer->extra_tags) {
        free(tag->key);
        free(tag->value);
        free(tag->origin);
    }
    VEC_FREE(&layer->extra_tags);
}

void policy_layer_clear_mapped_tags(struct policy_layer *layer)
{
    VEC_EACH (tag, &layer->mapped_tags)
        mapped_tag_done(tag);
    VEC_FREE(&layer->mapped_tags);
}

static void policy_layer_done(struct policy_layer *layer)
{
    free(layer->origin);
    free(layer->account_glob);
    free(layer->region_glob);
    free(layer->cluster_glob);
    free(layer->name_glob);
    for (enum source source = 0; source < SOURCE_COUNT; source++)
        source_layer_done(&layer->sources[source]);
    policy_layer_clear_extra_tags(layer);
    strvec_done(&layer->startup_taints);
    free(layer->startup_taints_origin);
    policy_layer_clear_mapped_tags(layer);
    free(layer->running_origin);
    free(layer->attached_volumes_origin);
    free(layer->on_conflict_origin);
    free(layer->policy_origin);
}

void policy_rules_done(struct policy_rules *rules)
{
    policy_layer_done(&rules->defaults);
    VEC_EACH (rule, &rules->groups)
        policy_layer_done(rule);
    VEC_FREE(&rules->groups);
    *rules = (struct policy_rules){0};
}

static bool matches(const char *glob, const char *text)
{
    return !glob || glob_match(glob, text ? text : "");
}

bool rule_matches_cluster(const struct policy_layer *rule, enum group_kind kind, const struct placeholders *place)
{
    return rule->kind == kind && matches(rule->account_glob, place->account) &&
           matches(rule->region_glob, place->region) && matches(rule->cluster_glob, place->cluster);
}

bool rule_matches_group(const struct policy_layer *rule, enum group_kind kind, const struct placeholders *group)
{
    return rule_matches_cluster(rule, kind, group) && matches(rule->name_glob, group->group);
}

static void apply_source(struct source_policy *source, const struct source_layer *layer)
{
    if (layer->enabled_origin) {
        source->enabled = layer->enabled;
        source->said_off = !layer->enabled && !layer->is_left_out;
        source->origin = layer->enabled_origin;
    }
    if (layer->launch_origin)
        source->launch = layer->launch;
    if (layer->prefix_origin)
        source->prefix = layer->prefix;
    source->has_own_prefix |= layer->prefix_origin != NULL;
    if (layer->include_origin)
        source->include = &layer->include;
    if (layer->exclude_origin)
        source->exclude = &layer->exclude;
}

static int compare_key_to_tag(const void *key, const void *item)
{
    return strcmp(key, (*(const struct extra_tag *const *)item)->key);
}

static void apply_extra_tag(struct policy *policy, const struct extra_tag *tag)
{
    size_t index;
    if (VEC_SEARCH(&policy->extra_tags, tag->key, compare_key_to_tag, &index))
        VEC_REMOVE(&policy->extra_tags, index);
    if (tag->value)
        *VEC_INSERT(&policy->extra_tags, index) = tag;
    else
        tagset_put(&policy->dropped, tag->key, "", false);
}

static int compare_key_to_mapped_tag(const void *key, const void *item)
{
    return strcmp(key, (*(const struct mapped_tag *const *)item)->key);
}

static void apply_mapped_tag(struct policy *policy, const struct mapped_tag *tag)
{
    size_t index;
    if (VEC_SEARCH(&policy->mapped_tags, tag->key, compare_key_to_mapped_tag, &index))
        VEC_REMOVE(&policy->mapped_tags, index);
    if (tag->sources.len > 0)
        *VEC_INSERT(&policy->mapped_tags, index) = tag;
    else
        tagset_put(&policy->dropped, tag->key, "", false);
}

static void apply_layer(struct policy *policy, const struct policy_layer *layer)
{
    for (enum source source = 0; source < SOURCE_COUNT; source++)
        apply_source(&policy->sources[source], &layer->sources[source]);
    VEC_EACH (tag, &layer->extra_tags)
        apply_extra_tag(policy, tag);
    if (layer->startup_taints_origin)
        policy->startup_taints = &layer->startup_taints;
    VEC_EACH (tag, &layer->mapped_tags)
        apply_mapped_tag(policy, tag);
    policy->says_none |= layer->says_none;
    if (layer->running_origin)
        policy->running = layer->running;
    if (layer->attached_volumes_origin)
        policy->attached_volumes = layer->attached_volumes;
    if (layer->on_conflict_origin) {
        policy->on_conflict = layer->on_conflict;
        policy->on_conflict_origin = layer->on_conflict_origin;
    }
    if (layer->policy_origin) {
        policy->upsert_only = layer->upsert_only;
        policy->policy_origin = layer->policy_origin;
    }
}

static void restrict_to_kind(struct policy *policy, enum group_kind kind, bool selected)
{
    if (!selected)
        policy->extra_tags.len = policy->mapped_tags.len = 0;
    policy->sources[SOURCE_EXTRA_TAGS].enabled = policy->extra_tags.len > 0;
    policy->sources[SOURCE_MAPPED_TAGS].enabled = policy->mapped_tags.len > 0;
    VEC_EACH (tag, &policy->mapped_tags)
        policy->mapped_reads |= mapped_tag_reads(*tag);
    for (enum source source = 0; source < SOURCE_COUNT; source++) {
        if (!selected || !kind_has_source(kind, source)) {
            policy->sources[source].enabled = false;
            policy->sources[source].origin = NULL;
        }
    }
    policy->running &= types_of_kind(kind);
    policy->selected = selected;

    /* It only cleans up, and the rule that is gone may have had this. */
    policy->attached_volumes |= !selected && kind_has_resource(kind, RESOURCE_PERSISTENT_VOLUME);
}

void policy_resolve(const struct policy_rules *rules, enum group_kind kind, const struct placeholders *group,
                    struct policy *policy)
{
    *policy = (struct policy){0};
    for (enum source source = 0; source < SOURCE_COUNT; source++)
        policy->sources[source].prefix = source_default_prefix(source);

    bool selected = !group_kind_row(kind)->needs_rule;
    apply_layer(policy, &rules->defaults);
    VEC_EACH (rule, &rules->groups) {
        if (rule_matches_group(rule, kind, group)) {
            apply_layer(policy, rule);
            selected = true;
        }
    }
    restrict_to_kind(policy, kind, selected);
}

void policy_done(struct policy *policy)
{
    VEC_FREE(&policy->extra_tags);
    VEC_FREE(&policy->mapped_tags);
    tagset_done(&policy->dropped);
}

const struct mapped_tag *policy_mapped_tag(const struct policy *policy, const char *key)
{
    size_t index;
    return VEC_SEARCH(&policy->mapped_tags, key, compare_key_to_mapped_tag, &index) ? policy->mapped_tags.items[index]
                                                                                    : NULL;
}

static const struct extra_tag *find_extra_tag(const struct policy *policy, const char *key)
{
    size_t index;
    return VEC_SEARCH(&policy->extra_tags, key, compare_key_to_tag, &index) ? policy->extra_tags.items[index] : NULL;
}

bool policy_maps_key(const struct policy *policy, const char *key)
{
    return policy_mapped_tag(policy, key);
}

bool policy_has_extra_tag(const struct policy *policy, const char *key)
{
    return find_extra_tag(policy, key);
}

struct key_conflict policy_key_conflict(const struct policy *policy, const char *key)
{
    const struct extra_tag *extra = find_extra_tag(policy, key);
    const struct mapped_tag *mapped = policy_mapped_tag(policy, key);
    return extra ? extra->on_conflict : mapped ? mapped->on_conflict : (struct key_conflict){0};
}

const char *policy_conflict_origin(const struct policy *policy, const char *key)
{
    const struct extra_tag *extra = find_extra_tag(policy, key);
    if (!policy_key_conflict(policy, key).is_set)
        return policy->on_conflict_origin;
    return extra ? extra->origin : policy_mapped_tag(policy, key)->origin;
}

enum on_conflict policy_on_conflict(const struct policy *policy, const char *key)
{
    return on_conflict_for(policy_key_conflict(policy, key), policy->on_conflict);
}

bool policy_has_launch_tags(const struct policy *policy)
{
    bool has = false;
    VEC_EACH (tag, &policy->extra_tags)
        has |= (*tag)->launch;
    VEC_EACH (tag, &policy->mapped_tags)
        has |= (*tag)->launch;
    for (enum source source = FIRST_SWITCHED_SOURCE; source < SOURCE_COUNT; source++)
        has |= policy->sources[source].enabled && policy->sources[source].launch;
    return has;
}

bool source_admits(const struct source_policy *source, const char *key)
{
    if (source->exclude && glob_match_any(source->exclude, key))
        return false;
    return !source->include || glob_match_any(source->include, key);
}
