#include "ekstagd/config/print.h"

#include "ekstagd/base/text.h"
#include "ekstagd/config/lookalikes.h"
#include "ekstagd/config/misplaced.h"

#include <ctype.h>
#include <math.h>
#include <string.h>
#include <strings.h>

/* Takes over the value, and leaves the key out if that is NULL, as json_string(NULL) is. */
static void set(json_t *map, const char *key, json_t *value)
{
    json_object_set_new(map, key, value);
}

static json_t *list_of(const struct strvec *items)
{
    json_t *list = json_array();
    VEC_EACH (item, items)
        json_array_append_new(list, json_string(*item));
    return list;
}

static json_t *list_if_any(const struct strvec *items)
{
    return items->len > 0 ? list_of(items) : NULL;
}

static json_t *duration_of(double seconds)
{
    long milliseconds = lround(seconds * 1000);
    return milliseconds % 1000 ? json_sprintf("%ldms", milliseconds) : json_sprintf("%lds", milliseconds / 1000);
}

/* In these, `whole` asks for the settings that were not made too: true for `defaults`, and false for a rule. */
static json_t *source_of(enum source source, const struct source_layer *layer, bool whole)
{
    json_auto_t *map = json_object();
    set(map, "enabled", whole || layer->enabled_origin ? json_boolean(layer->enabled) : NULL);
    set(map, "prefix", json_string(whole && !layer->prefix ? source_default_prefix(source) : layer->prefix));
    set(map, "include", layer->include_origin ? list_of(&layer->include) : NULL);
    set(map, "exclude", layer->exclude_origin ? list_of(&layer->exclude) : NULL);
    set(map, "propagate_at_launch", whole || layer->launch_origin ? json_boolean(layer->launch) : NULL);
    return json_object_size(map) > 0 ? json_incref(map) : NULL;
}

static const char *conflict_of(struct key_conflict setting)
{
    return setting.is_set ? on_conflict_name(setting.choice) : NULL;
}

static json_t *extra_tags_of(const struct policy_layer *layer)
{
    json_t *map = json_object();
    VEC_EACH (tag, &layer->extra_tags)
        set(map, tag->key,
            tag->value && (tag->launch || tag->on_conflict.is_set)
                ? json_pack("{s:s, s:b, s:s*}", "value", tag->value, "propagate_at_launch", tag->launch, "on_conflict",
                            conflict_of(tag->on_conflict))
                : json_pack("s?", tag->value));
    return map;
}

static json_t *mapped_tag_of(const struct mapped_tag *tag)
{
    json_t *from = json_array(), *values = json_object();
    VEC_EACH (source, &tag->sources)
        json_array_append_new(from, json_string(source->spelling));
    VEC_EACH (entry, &tag->values)
        set(values, entry->glob, json_string(entry->value));
    return json_pack("{s:o, s:o, s:o*, s:s*, s:o*, s:s*, s:b}", "from", from, "values", values, "allowed",
                     list_if_any(&tag->allowed), "default", tag->fallback, "ignore_case",
                     tag->ignores_case ? json_true() : NULL, "on_conflict", conflict_of(tag->on_conflict),
                     "propagate_at_launch", tag->launch);
}

static json_t *mapped_tags_of(const struct policy_layer *layer)
{
    json_t *map = json_object();
    VEC_EACH (tag, &layer->mapped_tags)
        set(map, tag->key, tag->sources.len > 0 ? mapped_tag_of(tag) : json_null());
    return map;
}

static json_t *running_of(unsigned running)
{
    CLEANUP(strvec_done) struct strvec names = type_names(running);
    return list_of(&names);
}

static json_t *with_layer(json_t *map, const struct policy_layer *layer, bool whole)
{
    static const enum source sources[] = {SOURCE_LABELS, SOURCE_TAINTS, SOURCE_TAGS, SOURCE_CLUSTER_TAGS};
    for (size_t i = 0; i < COUNT_OF(sources); i++)
        set(map, source_name(sources[i]), source_of(sources[i], &layer->sources[sources[i]], whole));
    const struct source_layer *hints = &layer->sources[SOURCE_HINTS];
    set(map, "hints", whole || hints->enabled_origin ? json_boolean(hints->enabled) : NULL);
    set(map, "extra_tags", whole || layer->extra_tags.len > 0 ? extra_tags_of(layer) : NULL);
    set(map, "startup_taints", whole || layer->startup_taints_origin ? list_of(&layer->startup_taints) : NULL);
    set(map, "mapped_tags", layer->mapped_tags.len > 0 ? mapped_tags_of(layer) : NULL);
    set(map, "running", whole || layer->running_origin ? running_of(layer->running) : NULL);
    set(map, "attached_volumes", layer->attached_volumes_origin ? json_boolean(layer->attached_volumes) : NULL);
    if (whole || layer->on_conflict_origin)
        set(map, "on_conflict", json_string(on_conflict_name(layer->on_conflict)));
    if (whole || layer->policy_origin)
        set(map, "policy", json_string(layer->upsert_only ? "upsert-only" : "sync"));
    return map;
}

static void add_rules(json_t *root, const struct policy_rules *rules)
{
    json_t *groups = json_array();
    VEC_EACH (rule, &rules->groups) {
        json_t *match = json_pack("{s:{s:s, s:s*, s:s*, s:s*, s:s*}}", "match", "kind", group_kind_name(rule->kind),
                                  "account", rule->account_glob, "region", rule->region_glob, "cluster",
                                  rule->cluster_glob, "name", rule->name_glob);
        json_array_append_new(groups, with_layer(match, rule, false));
    }
    set(root, "defaults", with_layer(json_object(), &rules->defaults, true));
    set(root, "groups", groups);
}

static json_t *organization_of(const struct organization_config *organization)
{
    return json_pack("{s:s, s:o*, s:o*, s:o}", "role_name", organization->role_name, "units",
                     list_if_any(&organization->units), "exclude_accounts",
                     list_if_any(&organization->exclude_accounts), "refresh", duration_of(organization->refresh));
}

static void add_scope(json_t *root, const struct config *config)
{
    const struct target_config *first = config->targets.items;
    if (config->targets.len == 1 && first->regions.len <= 1 && !first->profile && !first->role_arn &&
        !first->organization.role_name) {
        set(root, "clusters", list_of(&first->clusters));
        set(root, "exclude_clusters", list_if_any(&first->exclude_clusters));
        set(root, "region", first->regions.len > 0 ? json_string(first->regions.items[0]) : NULL);
        return;
    }
    json_t *targets = json_array();
    VEC_EACH (target, &config->targets) {
        json_t *map = json_pack("{s:o}", "clusters", list_of(&target->clusters));
        set(map, "exclude_clusters", list_if_any(&target->exclude_clusters));
        set(map, "regions", list_if_any(&target->regions));
        set(map, "organization", target->organization.role_name ? organization_of(&target->organization) : NULL);
        set(map, "profile", json_string(target->profile));
        set(map, "role_arn", json_string(target->role_arn));
        set(map, "external_id", json_string(target->external_id));
        json_array_append_new(targets, map);
    }
    set(root, "targets", targets);
}

json_t *config_as_json(const struct config *config)
{
    json_t *root = json_object(), *rates = json_object();
    CLEANUP(buf_done) struct buf limit = {0};
    removal_limit_print(config->max_removals, &limit);
    set(root, "max_removals",
        config->max_removals.form == LIMIT_COUNT ? json_integer((json_int_t)config->max_removals.amount)
                                                 : json_string(limit.data));
    set(root, "approve", list_if_any(&config->approve));
    bool all_or_none = config->paused.len == 0 || strvec_contains(&config->paused, "*");
    set(root, "paused", all_or_none ? json_boolean(config->paused.len > 0) : list_of(&config->paused));
    add_scope(root, config);
    set(root, "owner", json_string(config->owner));
    set(root, "interval", duration_of(config->interval));
    set(root, "refresh", duration_of(config->refresh));
    for (enum aws_service service = 0; service < SERVICE_COUNT; service++)
        if (aws_service(service)->rate_key)
            set(rates, aws_service(service)->rate_key, json_real(config->rates[service]));
    set(root, "rate_limit", rates);
    set(root, "protected_keys", list_of(&config->protected_keys));
    set(root, "tag_policy", config->tag_policy ? json_true() : NULL);
    set(root, "listen", json_string(config->listen ? config->listen : ""));
    set(root, "queue_url", json_string(config->queue.text ? config->queue.text : ""));
    add_rules(root, &config->rules);
    return root;
}

/* Whether every YAML reader would take the text, unquoted, for this same string. */
static bool is_plain(const char *text)
{
    static const char *const words[] = {"null", "true", "false", "yes", "no", "on", "off", "y", "n"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (strcasecmp(text, words[i]) == 0)
            return false;
    for (const char *rest = text; *rest; rest++)
        if (!isalnum((unsigned char)*rest) && !strchr("_./-", *rest))
            return false;
    const char *unit = text + strspn(text, "0123456789");
    return isalpha((unsigned char)text[0]) || str_eq(unit, "s") || str_eq(unit, "ms");
}

static void put_string(struct buf *out, const char *text, bool yaml)
{
    (yaml && is_plain(text) ? buf_puts : lookalikes_quote)(out, text);
}

/* Anything but a map with entries, or a list of such. */
static void put_inline(struct buf *out, const json_t *value, bool yaml)
{
    if (json_is_string(value)) {
        put_string(out, json_string_value(value), yaml);
    } else if (json_is_number(value)) {
        buf_printf(out, "%.15g", json_number_value(value));
    } else if (json_is_array(value)) {
        buf_putc(out, '[');
        for (size_t i = 0; i < json_array_size(value); i++) {
            buf_puts(out, i > 0 ? ", " : "");
            put_inline(out, json_array_get(value, i), yaml);
        }
        buf_putc(out, ']');
    } else {
        buf_puts(out, json_is_object(value) ? "{}"
                      : json_is_null(value) ? "null"
                      : json_is_true(value) ? "true"
                                            : "false");
    }
}

/*
 * jansson's own output leaves in characters that are unsafe on a terminal, or else writes surrogate pairs, which YAML
 * cannot read back. In YAML, the first entry continues the line. `name` is the block's own key, or NULL.
 */
static void put_block(struct buf *out, json_t *block, const char *name, int depth, bool yaml)
{
    void *entry = json_object_iter(block);
    bool is_map = json_is_object(block), has_users_keys = str_eq(name, "extra_tags") || str_eq(name, "values");
    buf_puts(out, yaml ? "" : is_map ? "{" : "[");
    for (size_t i = 0; entry || i < json_array_size(block); i++, entry = json_object_iter_next(block, entry)) {
        json_t *value = is_map ? json_object_iter_value(entry) : json_array_get(block, i);
        if (i > 0 || !yaml)
            buf_printf(out, "%s\n%*s", i > 0 && !yaml ? "," : "", 2 * depth, "");
        const char *key = json_object_iter_key(entry);
        if (is_map)
            put_string(out, key, yaml && !(has_users_keys && misplaced_needs_quotes(key, json_string_value(value))));
        bool is_block = json_object_size(value) > 0 || json_is_object(json_array_get(value, 0));
        if (yaml && is_map && is_block)
            buf_printf(out, ":\n%*s", 2 * depth + 2, "");
        else
            buf_puts(out, is_map ? ": " : yaml ? "- " : "");
        if (is_block)
            put_block(out, value, key, depth + 1, yaml);
        else
            put_inline(out, value, yaml);
    }
    if (!yaml)
        buf_printf(out, "\n%*s%c", 2 * depth - 2, "", is_map ? '}' : ']');
}

/* Takes over the tree. */
static void print(struct buf *out, json_t *root, bool yaml)
{
    put_block(out, root, NULL, yaml ? 0 : 1, yaml);
    buf_putc(out, '\n');
    json_decref(root);
}

void config_print_yaml(const struct config *config, struct buf *out)
{
    print(out, config_as_json(config), true);
}

void config_print_json(const struct config *config, struct buf *out)
{
    print(out, config_as_json(config), false);
}

void config_print_text(const char *text, struct buf *out)
{
    put_string(out, text, true);
}

void config_print_rules(const struct config *config, struct buf *out)
{
    VEC_EACH (target, &config->targets) {
        json_t *map = json_pack("{s:o}", "clusters", list_of(&target->clusters));
        set(map, "exclude_clusters", list_of(&target->exclude_clusters));
        set(map, "role_arn", json_string(target->role_arn));
        set(map, "units", list_of(&target->organization.units));
        set(map, "exclude_accounts", list_of(&target->organization.exclude_accounts));
        set(map, "regions", config->targets.len > 1 || target->regions.len > 1 ? list_of(&target->regions) : NULL);
        print(out, map, true);
    }
    json_t *root = json_pack("{s:s, s:o}", "owner", config->owner, "protected_keys", list_of(&config->protected_keys));
    set(root, "tag_policy", config->tag_policy ? json_true() : NULL);
    add_rules(root, &config->rules);
    put_block(out, root, NULL, 0, true);
    json_decref(root);
}
