#include "ekstagd/config/rules.h"

#include "ekstagd/base/text.h"
#include "ekstagd/config/fields.h"
#include "ekstagd/config/mapped_tags.h"
#include "ekstagd/config/misplaced.h"
#include "ekstagd/config/names.h"

#define LAYER_KEYS                                                                                                     \
    "labels", "taints", "tags", "cluster_tags", "hints", "extra_tags", "mapped_tags", "startup_taints", "running",     \
        "attached_volumes", "on_conflict", "policy"

/* NULL when the map lacks the key, which is how a layer says "not set here". */
static char *origin_of(const struct node *map, const char *key)
{
    const struct node *node = node_get(map, key);
    return node ? field_origin(node) : NULL;
}

static bool read_source_map(const struct node *map, const char *name, struct source_layer *source, struct error *error)
{
    static const char *const keys[] = {"enabled", "prefix", "include", "exclude", "propagate_at_launch", NULL};
    source->enabled_origin = origin_of(map, "enabled");
    source->prefix_origin = origin_of(map, "prefix");
    source->include_origin = origin_of(map, "include");
    source->exclude_origin = origin_of(map, "exclude");
    source->launch_origin = origin_of(map, "propagate_at_launch");
    return field_expect_map(map, name, keys, error) && field_boolean(map, "enabled", &source->enabled, error) &&
           field_text(map, "prefix", value_check_printable, &source->prefix, error) &&
           field_list(map, "include", value_check_name, &source->include, error) &&
           field_list(map, "exclude", value_check_name, &source->exclude, error) &&
           field_boolean(map, "propagate_at_launch", &source->launch, error);
}

static bool read_source(const struct node *map, enum source source, struct source_layer *layer, struct error *error)
{
    const char *name = source_name(source);
    const struct node *node = node_get(map, name);
    if (node && node->type != NODE_SCALAR && source != SOURCE_HINTS)
        return read_source_map(node, name, layer, error);
    layer->enabled_origin = origin_of(map, name);
    return field_boolean(map, name, &layer->enabled, error);
}

static bool read_extra_tag(const struct node_pair *pair, struct extra_tag *tag, struct error *error)
{
    static const char *const keys[] = {"value", "propagate_at_launch", "on_conflict", NULL};
    const struct node *value = pair->value;
    tag->key = xstrdup(pair->key->text);
    tag->origin = field_origin(pair->key);
    if (!value_check_name(tag->key, error))
        return field_blame(pair->key, "a key of extra_tags", error);
    if (!misplaced_check_extra_tag(pair, error))
        return false;

    if (value->type == NODE_MAP) {
        if (!field_expect_map(value, tag->key, keys, error) ||
            !field_boolean(value, "propagate_at_launch", &tag->launch, error) ||
            !field_on_conflict(value, &tag->on_conflict, error))
            return false;
        value = node_get(value, "value");
        if (!value)
            return node_fail(pair->value, error, "%.140s: \"value\" is missing", tag->key);
    }
    if (node_is_null(value))
        return true;
    if (node_is_blank(value))
        return node_fail(value, error, "%.140s: no value; write \"\" for an empty one, or null to drop the tag",
                         tag->key);
    if (!field_check(value, tag->key, value_check_template, error))
        return false;
    tag->value = xstrdup(value->text);
    return true;
}

static bool read_extra_tags(const struct node *map, struct policy_layer *layer, struct error *error)
{
    const struct node *tags = field_section(map, "extra_tags");
    if (!tags)
        return true;
    if (!field_expect(tags, "extra_tags", NODE_MAP, error))
        return false;
    VEC_EACH (pair, &tags->pairs)
        if (!read_extra_tag(pair, VEC_PUSH(&layer->extra_tags), error))
            return false;
    return true;
}

static bool read_running(const struct node *map, struct policy_layer *layer, struct error *error)
{
    const struct node *list = node_get(map, "running");
    if (!list)
        return true;
    if (!field_expect(list, "running", NODE_LIST, error))
        return false;

    const char *names[RESOURCE_TYPE_COUNT + 1] = {0};
    size_t count = 0;
    for (enum resource_type type = RESOURCE_ASG + 1; type < RESOURCE_TYPE_COUNT; type++)
        if (count == 0 || !str_eq(names[count - 1], resource_type_name(type)))
            names[count++] = resource_type_name(type);
    VEC_EACH (item, &list->items) {
        unsigned index;
        if (!field_expect(*item, "running", NODE_SCALAR, error))
            return false;
        if (!names_find(names, "value", (*item)->text, &index, error))
            return field_blame(*item, "running", error);
        layer->running |= types_named(names[index]);
    }
    layer->running_origin = field_origin(list);
    return true;
}

static bool read_choices(const struct node *map, struct policy_layer *layer, struct error *error)
{
    static const char *const policies[] = {"sync", "upsert-only", NULL};
    struct key_conflict on_conflict;
    unsigned policy = 0;
    if (!field_on_conflict(map, &on_conflict, error) || !field_choice(map, "policy", policies, &policy, error))
        return false;
    layer->on_conflict = on_conflict.choice;
    layer->on_conflict_origin = origin_of(map, "on_conflict");
    layer->upsert_only = policy == 1;
    layer->policy_origin = origin_of(map, "policy");
    return true;
}

static bool read_layer(const struct node *map, struct policy_layer *layer, struct error *error)
{
    layer->origin = field_origin(map);
    for (enum source source = FIRST_SWITCHED_SOURCE; source < SOURCE_COUNT; source++)
        if (!read_source(map, source, &layer->sources[source], error))
            return false;
    layer->startup_taints_origin = origin_of(map, "startup_taints");
    layer->attached_volumes_origin = origin_of(map, "attached_volumes");
    return field_boolean(map, "attached_volumes", &layer->attached_volumes, error) &&
           field_list(map, "startup_taints", value_check_name, &layer->startup_taints, error) &&
           read_extra_tags(map, layer, error) && mapped_tags_read(map, layer, error) &&
           read_running(map, layer, error) && read_choices(map, layer, error);
}

static bool read_match(const struct node *match, struct policy_layer *rule, struct error *error)
{
    static const char *const keys[] = {"account", "region", "cluster", "name", "kind", NULL};
    const char *kinds[KIND_COUNT + 1] = {0};
    for (enum group_kind kind = 0; kind < KIND_COUNT; kind++)
        kinds[kind] = group_kind_name(kind);

    unsigned kind = KIND_MANAGED;
    if (!field_expect_map(match, "match", keys, error) || !field_choice(match, "kind", kinds, &kind, error))
        return false;
    rule->kind = kind;
    return field_text(match, "account", value_check_account_glob, &rule->account_glob, error) &&
           field_text(match, "region", value_check_region_glob, &rule->region_glob, error) &&
           field_text(match, "cluster", value_check_cluster, &rule->cluster_glob, error) &&
           field_text(match, "name", value_check_name, &rule->name_glob, error);
}

/* A rule is for one kind, so turning on what that kind lacks is a mistake for certain. `defaults` serve all kinds. */
static bool check_kind(const struct node *map, const struct policy_layer *rule, struct error *error)
{
    const char *kind = group_kind_name(rule->kind);
    for (enum source source = 0; source < SOURCE_COUNT; source++)
        if (rule->sources[source].enabled && !kind_has_source(rule->kind, source))
            return node_fail(node_get(map, source_name(source)), error,
                             "%s: groups of kind %s have no such source; use %scluster_tags or extra_tags",
                             source_name(source), kind, kind_has_source(rule->kind, SOURCE_HINTS) ? "hints, " : "");
    for (enum resource_type type = 0; type < RESOURCE_TYPE_COUNT; type++) {
        if (!(rule->running & RUNNING_BIT(type)) || kind_has_resource(rule->kind, type))
            continue;
        enum group_kind only = only_kind_with(type);
        if (only == KIND_COUNT)
            return node_fail(node_get(map, "running"), error, "running: groups of kind %s have no %s", kind,
                             resource_type_name(type));
        return node_fail(node_get(map, "running"), error,
                         "running: %s is for kind %s alone, and this rule is for kind %s", resource_type_name(type),
                         group_kind_name(only), kind);
    }
    if (rule->attached_volumes && !kind_has_resource(rule->kind, RESOURCE_PERSISTENT_VOLUME))
        return node_fail(node_get(map, "attached_volumes"), error,
                         "attached_volumes is for kind cluster alone, and this rule is for kind %s", kind);
    return true;
}

static bool read_rule(const struct node *map, struct policy_layer *rule, struct error *error)
{
    static const char *const keys[] = {"match", LAYER_KEYS, NULL};
    if (!field_expect_map(map, "a rule of groups", keys, error))
        return false;
    const struct node *match = node_get(map, "match");
    return (!match || read_match(match, rule, error)) && read_layer(map, rule, error) && check_kind(map, rule, error);
}

bool rules_read(const struct node *root, struct policy_rules *rules, struct error *error)
{
    static const char *const keys[] = {LAYER_KEYS, NULL};
    const struct node *defaults = field_section(root, "defaults"), *groups = field_section(root, "groups");
    if (defaults &&
        !(field_expect_map(defaults, "defaults", keys, error) && read_layer(defaults, &rules->defaults, error)))
        return false;
    if (!groups)
        return mapped_tags_check_cycles(rules, error);
    if (!field_expect(groups, "groups", NODE_LIST, error))
        return false;
    VEC_EACH (rule, &groups->items)
        if (!read_rule(*rule, VEC_PUSH(&rules->groups), error))
            return false;
    return mapped_tags_check_cycles(rules, error);
}
