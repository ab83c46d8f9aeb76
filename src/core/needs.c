#include "ekstagd/core/needs.h"

#include "ekstagd/base/text.h"
#include "ekstagd/core/autoscaler.h"
#include "ekstagd/core/statement.h"

unsigned needs_with_parents(unsigned types, bool of_all)
{
    for (unsigned type = RESOURCE_TYPE_COUNT; type-- > 0;) {
        const struct resource_kind *kind = resource_kind(type);
        if ((types & RUNNING_BIT(type)) && kind->parent && (of_all || kind->found == FOUND_BY_PARENT))
            types |= RUNNING_BIT(kind->parent);
    }
    return types;
}

unsigned needs_members(enum group_kind kind, unsigned running)
{
    /* Its nodes show that a pool exists. */
    running &= types_of_kind(kind);
    return needs_with_parents(running, false) |
           (running && group_kind_row(kind)->pool_key ? RUNNING_BIT(RESOURCE_INSTANCE) : 0);
}

unsigned needs_listings(enum group_kind kind, unsigned running)
{
    return needs_with_parents(needs_members(kind, running), true);
}

unsigned needs_vital_listings(enum group_kind kind, const struct policy *policy)
{
    unsigned types = needs_listings(kind, policy->running);
    if (kind != KIND_CLUSTER || policy->attached_volumes)
        return types;
    unsigned originals = policy->mapped_reads & FROM_ORIGINAL ? 0 : RUNNING_BIT(RESOURCE_PERSISTENT_VOLUME);
    return types & ~(originals & ~policy->running);
}

unsigned needs_objects(enum group_kind kind, unsigned running, unsigned mapped_reads)
{
    unsigned objects = 0;
    for (enum resource_type type = 0; type < RESOURCE_TYPE_COUNT; type++)
        if (running & types_of_kind(kind) & RUNNING_BIT(type))
            objects |= group_kind_row(kind)->pool_key ? OBJECT_BIT(OBJECT_NODECLAIM) : resource_kind(type)->made_for;
    bool has_namespaces = objects && kind == KIND_CLUSTER && (mapped_reads & FROM_NAMESPACE_KEYS);
    return (mapped_reads & FROM_OBJECT_KEYS ? objects : 0) | (has_namespaces ? OBJECT_BIT(OBJECT_NAMESPACE) : 0);
}

static void add_object_keys(const struct policy_layer *layer, struct object_query *query)
{
    bool of_namespaces = query->kind == OBJECT_NAMESPACE;
    VEC_EACH (tag, &layer->mapped_tags) {
        VEC_EACH (source, &tag->sources) {
            bool is_label = source->from == FROM_NAMESPACE_LABEL || source->from == FROM_OBJECT_LABEL;
            struct key_filter *filter = is_label ? &query->labels : &query->annotations;
            if (FROM_BIT(source->from) & (of_namespaces ? FROM_NAMESPACE_KEYS : FROM_OBJECT_KEYS))
                strvec_add_sorted(tag->ignores_case ? &filter->in_any_case : &filter->exact, source->key);
        }
    }
}

void needs_of_objects(const struct policy_rules *rules, enum object_kind kind, struct object_query *query)
{
    query->kind = kind;
    add_object_keys(&rules->defaults, query);
    VEC_EACH (rule, &rules->groups)
        add_object_keys(rule, query);
    if (kind == OBJECT_NODECLAIM)
        strvec_add_sorted(&query->labels.exact, KARPENTER_POOL_KEY);
}

bool needs_all_clusters(const struct policy_rules *rules)
{
    VEC_EACH (rule, &rules->groups)
        if (rule->kind != KIND_MANAGED)
            return true;
    return false;
}

struct pool_needs needs_of_pools(const struct policy_rules *rules, enum group_kind kind,
                                 const struct placeholders *cluster)
{
    unsigned asked_for = 0, in_scope = rules->defaults.running;
    VEC_EACH (rule, &rules->groups) {
        if (!rule_matches_cluster(rule, kind, cluster))
            continue;
        asked_for |= rule->running_origin ? rule->running : rules->defaults.running;
        if (rule->running_origin)
            in_scope = rule->running | (rule->name_glob ? in_scope : 0);
    }
    return (struct pool_needs){needs_listings(kind, asked_for), needs_listings(kind, in_scope)};
}

struct source_needs {
    bool enabled, launch;
    struct strvec prefixes, includes;
};

struct bounds {
    enum group_kind kind;
    struct source_needs sources[SOURCE_COUNT];
    struct tagset extra_tags, mapped_tags;
    struct tagset cluster_readers, namespace_readers, object_readers; /* the mapped tags that may have such a source */
    struct needs *needs;
};

/* The layers are applied as in policy.c. One that is certain to apply replaces a setting; any other adds to it. */
static void apply_switch(bool *may_be_on, bool on, bool certain)
{
    *may_be_on = on || (*may_be_on && !certain);
}

static void apply_source(struct source_needs *source, const struct source_layer *layer, bool certain)
{
    if (layer->enabled_origin)
        apply_switch(&source->enabled, layer->enabled, certain);
    if (layer->launch_origin)
        apply_switch(&source->launch, layer->launch, certain);
    if (layer->prefix_origin && certain)
        strvec_done(&source->prefixes);
    if (layer->prefix_origin && !strvec_contains(&source->prefixes, layer->prefix))
        strvec_add(&source->prefixes, layer->prefix);
    if (layer->include_origin && certain)
        strvec_done(&source->includes);
    VEC_EACH (glob, &layer->include)
        iam_patterns_add(&source->includes, *glob);
}

static void apply_key(struct tagset *keys, const char *key, bool is_set, bool launch, bool certain)
{
    if (certain)
        tagset_remove(keys, key);
    const struct tag *earlier = tagset_find(keys, key);
    if (is_set)
        tagset_put(keys, key, "", launch || (earlier && earlier->launch));
}

static void add_pattern(struct strvec *patterns, const char *literal, const char *glob)
{
    AUTO_FREE char *pattern = iam_pattern(literal, glob);
    iam_patterns_add(patterns, pattern);
}

static void apply_layer(struct bounds *bounds, const struct policy_layer *layer, bool is_rule, bool certain)
{
    struct needs *needs = bounds->needs;
    bool adds_tags = layer->extra_tags.len > 0 || layer->mapped_tags.len > 0;
    for (enum source source = 0; source < SOURCE_COUNT; source++) {
        apply_source(&bounds->sources[source], &layer->sources[source], certain);
        adds_tags |= layer->sources[source].enabled;
    }
    const struct source_layer *cluster_tags = &layer->sources[SOURCE_CLUSTER_TAGS];
    needs->turns_cluster_tags_off |=
        cluster_tags->enabled_origin && !cluster_tags->enabled && !cluster_tags->is_left_out;
    VEC_EACH (tag, &layer->extra_tags)
        apply_key(&bounds->extra_tags, tag->key, tag->value, tag->launch, certain);
    VEC_EACH (tag, &layer->mapped_tags) {
        unsigned reads = mapped_tag_reads(tag);
        apply_key(&bounds->mapped_tags, tag->key, reads, tag->launch, certain);
        apply_key(&bounds->cluster_readers, tag->key, reads & FROM_BIT(FROM_CLUSTER_TAG), false, certain);
        apply_key(&bounds->namespace_readers, tag->key, reads & FROM_NAMESPACE_KEYS, false, certain);
        apply_key(&bounds->object_readers, tag->key, reads & FROM_OBJECT_KEYS, false, certain);
    }
    if (layer->running_origin)
        needs->running = layer->running | (certain ? 0 : needs->running);
    if (layer->policy_origin)
        apply_switch(&needs->removes, !layer->upsert_only, certain);

    /* A group of another kind gets the defaults' tags as soon as any rule selects it. */
    if (bounds->kind == KIND_MANAGED ? adds_tags : is_rule)
        add_pattern(&needs->names, "", layer->name_glob ? layer->name_glob : "*");
}

/* Whether a glob that may match one of `names` matches them all. */
static bool covers(const char *glob, const char *names)
{
    return !glob || str_eq(glob, "*") || str_eq(glob, names) || !glob_has_wildcard(names);
}

static void apply_rules(struct bounds *bounds, const struct policy_rules *rules, const char *clusters)
{
    apply_layer(bounds, &rules->defaults, false, true);
    VEC_EACH (rule, &rules->groups) {
        if (rule->kind != bounds->kind || (rule->cluster_glob && !glob_may_overlap(rule->cluster_glob, clusters)))
            continue;
        apply_layer(bounds, rule, true,
                    covers(rule->cluster_glob, clusters) && covers(rule->name_glob, "*") &&
                        covers(rule->account_glob, "*") && covers(rule->region_glob, "*"));
    }
}

static void add_key(struct needs *needs, const char *literal, const char *glob, bool launch)
{
    add_pattern(&needs->keys, literal, glob);
    if (launch)
        add_pattern(&needs->launch_keys, literal, glob);
}

static void collect_source(struct needs *needs, enum source source, const struct source_needs *settings)
{
    if (source == SOURCE_HINTS) {
        add_key(needs, NODE_TEMPLATE_PREFIX "label/", "*", false);
        add_key(needs, NODE_TEMPLATE_PREFIX "taint/", "*", false);
        add_key(needs, NODE_TEMPLATE_PREFIX "resources/", "*", false);
        needs->reads_template = needs->reads_instance_types = true;
        return;
    }
    VEC_EACH (prefix, &settings->prefixes)
        VEC_EACH (glob, &settings->includes)
            add_key(needs, *prefix, *glob, settings->launch);
    needs->reads_cluster |= source == SOURCE_CLUSTER_TAGS;
}

static void collect(const struct bounds *bounds)
{
    struct needs *needs = bounds->needs;
    VEC_EACH (tag, &bounds->extra_tags)
        add_key(needs, tag->key, "", tag->launch);
    VEC_EACH (tag, &bounds->mapped_tags)
        add_key(needs, tag->key, "", tag->launch);
    needs->reads_cluster = bounds->cluster_readers.len > 0;
    needs->objects = needs_objects(bounds->kind, needs->running,
                                   (bounds->namespace_readers.len ? FROM_NAMESPACE_KEYS : 0) |
                                       (bounds->object_readers.len ? FROM_OBJECT_KEYS : 0));
    for (enum source source = FIRST_SWITCHED_SOURCE; source < SOURCE_COUNT; source++)
        if (bounds->sources[source].enabled && kind_has_source(bounds->kind, source))
            collect_source(needs, source, &bounds->sources[source]);
}

void needs_of_kind(const struct policy_rules *rules, enum group_kind kind, const char *clusters, struct needs *needs)
{
    *needs = (struct needs){.removes = true};
    struct bounds bounds = {.kind = kind, .needs = needs};
    for (enum source source = 0; source < SOURCE_COUNT; source++) {
        strvec_add(&bounds.sources[source].prefixes, source_default_prefix(source));
        strvec_add(&bounds.sources[source].includes, "*");
    }

    apply_rules(&bounds, rules, clusters);
    needs->running &= types_of_kind(kind);
    if (needs->names.len > 0)
        collect(&bounds);
    /* Without an Auto Scaling group, it is paused on its cluster. */
    if (kind_has_asg(kind))
        needs->reads_template |= needs->launch_keys.len > 0;
    else
        needs->reads_cluster = needs->running != 0;

    for (enum source source = 0; source < SOURCE_COUNT; source++) {
        strvec_done(&bounds.sources[source].prefixes);
        strvec_done(&bounds.sources[source].includes);
    }
    tagset_done(&bounds.extra_tags);
    tagset_done(&bounds.mapped_tags);
    tagset_done(&bounds.cluster_readers);
    tagset_done(&bounds.namespace_readers);
    tagset_done(&bounds.object_readers);
}

bool needs_reads_cluster(const struct policy_rules *rules, const char *cluster)
{
    bool reads = false;
    for (enum group_kind kind = 0; kind < KIND_COUNT; kind++) {
        CLEANUP(needs_done) struct needs needs;
        needs_of_kind(rules, kind, cluster, &needs);
        reads |= needs.reads_cluster && (needs.names.len > 0 || kind == KIND_CLUSTER);
    }
    return reads;
}

void needs_done(struct needs *needs)
{
    strvec_done(&needs->names);
    strvec_done(&needs->keys);
    strvec_done(&needs->launch_keys);
}
