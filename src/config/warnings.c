#include "ekstagd/config/warnings.h"

#include "ekstagd/autoscaler/audit.h"
#include "ekstagd/base/log.h"
#include "ekstagd/base/text.h"
#include "ekstagd/core/advice.h"
#include "ekstagd/core/keys.h"

#include <string.h>

/*
 * What some layer turns on, as sets of kinds. Rules are not told apart by the names that they match, so a warning is
 * certain, while its absence is no promise.
 */
struct survey {
    const struct config *config;
    unsigned selected; /* managed, and the kinds that have a rule */
    unsigned enabled[SOURCE_COUNT], launched[SOURCE_COUNT];
    unsigned running;
    struct tagset extra_keys[KIND_COUNT]; /* set by the layers that have been checked so far */
    struct strvec *warnings;
};

PRINTF_LIKE(3, 4)
static void warn(struct survey *survey, const char *origin, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *message = xvasprintf(format, arguments);
    va_end(arguments);
    *VEC_PUSH(survey->warnings) = xasprintf("%s: %s", origin, message);
}

static void survey_layer(struct survey *survey, const struct policy_layer *layer, unsigned kinds)
{
    for (enum source source = 0; source < SOURCE_COUNT; source++) {
        for (enum group_kind kind = 0; kind < KIND_COUNT; kind++)
            if (layer->sources[source].enabled && kind_has_source(kind, source))
                survey->enabled[source] |= kinds & KIND_BIT(kind);
        if (layer->sources[source].launch)
            survey->launched[source] |= kinds;
    }
    VEC_EACH (tag, &layer->extra_tags) {
        if (tag->value)
            survey->enabled[SOURCE_EXTRA_TAGS] |= kinds;
        if (tag->value && tag->launch)
            survey->launched[SOURCE_EXTRA_TAGS] |= kinds;
    }
    VEC_EACH (tag, &layer->mapped_tags) {
        if (tag->sources.len > 0)
            survey->enabled[SOURCE_MAPPED_TAGS] |= kinds;
        if (tag->launch)
            survey->launched[SOURCE_MAPPED_TAGS] |= kinds;
    }
    for (enum group_kind kind = 0; kind < KIND_COUNT; kind++)
        survey->running |= layer->running & types_of_kind(kind) ? kinds & KIND_BIT(kind) : 0;
}

/* The first setting that differs from the built-in one, or NULL. */
static const char *first_tuning(enum source source, const struct source_layer *layer, const char **origin)
{
    const struct {
        bool differs;
        const char *key, *origin;
    } settings[] = {
        {layer->prefix && !str_eq(layer->prefix, source_default_prefix(source)), "prefix", layer->prefix_origin},
        {layer->include_origin && !strvec_contains(&layer->include, "*"), "include", layer->include_origin},
        {layer->exclude.len > 0, "exclude", layer->exclude_origin},
        {layer->launch, "propagate_at_launch", layer->launch_origin},
    };
    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        *origin = settings[i].origin;
        if (settings[i].differs)
            return settings[i].key;
    }
    return NULL;
}

static void check_source(struct survey *survey, enum source source, const struct policy_layer *layer, unsigned kinds)
{
    const struct source_layer *settings = &layer->sources[source];
    const char *name = source_name(source), *origin;
    const char *tuning = first_tuning(source, settings, &origin);
    if (!tuning)
        return;
    if (!kind_has_source(layer->kind, source))
        warn(survey, origin, "%s.%s has no effect: groups of kind %s have no such source", name, tuning,
             group_kind_name(layer->kind));
    else if (!(survey->enabled[source] & kinds))
        warn(survey, origin, "%s.%s has no effect: %s is never enabled; add \"enabled: true\"", name, tuning, name);
    else if (settings->include_origin && settings->include.len == 0)
        warn(survey, settings->include_origin, "%s.include is empty, so it lets no key through", name);
    else if (settings->prefix && key_is_reserved(&(struct protection){.self_managed = true}, settings->prefix))
        warn(survey, settings->prefix_origin, "%s.prefix makes every key a protected one, which is never written",
             name);
    else if (settings->launch && !(kinds & resource_kind(RESOURCE_ASG)->group_kinds))
        warn(survey, settings->launch_origin,
             "%s.propagate_at_launch has no effect: the resources of kind %s get every desired tag", name,
             group_kind_name(layer->kind));
}

/* As it would be judged on any group. Placeholders stay as they are written. */
static void audit_extra_tag(struct survey *survey, const struct extra_tag *tag, const struct policy_layer *layer)
{
    const struct policy_layer *defaults = &survey->config->rules.defaults;
    CLEANUP(flaws_done) struct flaws flaws = {0};
    audit_judge_tag(tag->key, tag->value, &(layer->startup_taints_origin ? layer : defaults)->startup_taints, &flaws);
    VEC_EACH (flaw, &flaws)
        warn(survey, tag->origin, "audit would report the extra tag \"%s\" as %s: %s %s", tag->key,
             flaw_reason_name(flaw->reason), flaw->message, flaw->fix);
}

/* False if it is never written. */
static bool check_tag(struct survey *survey, const char *adjective, const struct extra_tag *tag,
                      const struct policy_layer *layer, unsigned kinds)
{
    CLEANUP(buf_done) struct buf shortest = {0};
    struct protection protection = {&survey->config->protected_keys, "", kinds & KIND_BIT(KIND_SELF_MANAGED),
                                    group_kind_row(layer->kind)->is_controlled};
    const char *why = NULL;
    if (key_is_protected(&protection, tag->key))
        why = "its key is protected";
    else if (key_misleads_autoscaler(tag->key))
        why = "it would mislead cluster-autoscaler";
    else if (!tag_text_is_valid(tag->key, TAG_KEY_LIMIT))
        why = "its key is too long, or has a character that AWS cannot take";
    else if (placeholders_expand(tag->value, &(struct placeholders){"", "", "", ""}, &shortest) &&
             !tag_text_is_valid(buf_str(&shortest), TAG_VALUE_LIMIT))
        why = "its value is too long, or has a character that AWS cannot take";
    if (why)
        warn(survey, tag->origin, "the %s tag \"%.140s\" is never written: %s", adjective, tag->key, why);
    return !why;
}

static void check_extra_tags(struct survey *survey, const struct policy_layer *layer, unsigned kinds)
{
    VEC_EACH (tag, &layer->extra_tags) {
        if (tag->value) {
            if (check_tag(survey, "extra", tag, layer, kinds))
                audit_extra_tag(survey, tag, layer);
            for (enum group_kind kind = 0; kind < KIND_COUNT; kind++)
                if (kinds & KIND_BIT(kind))
                    tagset_put(&survey->extra_keys[kind], tag->key, "", false);
        } else if (!tagset_find(&survey->extra_keys[layer->kind], tag->key) &&
                   layer != &survey->config->rules.defaults) {
            warn(survey, tag->origin,
                 "null for the extra tag \"%s\" only asks for its removal: no earlier level sets it", tag->key);
        }
    }
}

/* A `?` takes one character, where the `*` that it would match here stands for any number. */
static bool glob_covers(const char *wide, const char *narrow)
{
    return glob_match(wide, narrow) && !(strchr(wide, '?') && strchr(narrow, '*'));
}

static void check_values(struct survey *survey, const struct mapped_tag *tag)
{
    CLEANUP(strvec_done) struct strvec wide = {0};
    VEC_EACH (entry, &tag->values) {
        size_t hider = 0;
        while (hider < wide.len && !glob_covers(wide.items[hider], entry->glob))
            hider++;
        if (hider < wide.len)
            warn(survey, tag->origin,
                 "in the values of \"%.140s\", \"%.140s\" is never reached: \"%.140s\" comes first and hides it",
                 tag->key, entry->glob, wide.items[hider]);
        else if (!strchr(entry->value, '$') && !mapped_tag_allows(tag, entry->value))
            warn(survey, tag->origin,
                 "in the values of \"%.140s\", \"%.140s\" is passed over: it is not among the allowed", tag->key,
                 entry->value);
        if (glob_has_wildcard(entry->glob))
            strvec_add(&wide, entry->glob);
    }
}

/* A key that is not mapped may be someone else's tag, unless it is nearly one that is. */
static void check_lookup(struct survey *survey, const struct mapped_tag *tag, const struct mapped_source *source,
                         const struct policy_layer *layer)
{
    const struct policy_layer *layers[] = {layer, &survey->config->rules.defaults};
    const char *near = NULL;
    for (size_t i = 0; i < COUNT_OF(layers); i++) {
        VEC_EACH (other, &layers[i]->mapped_tags) {
            if (mapped_source_names(tag, source, other->key))
                return;
            bool is_near = keys_look_alike(source->key, other->key) ||
                           (str_after(source->key, other->key) && strlen(source->key) == strlen(other->key) + 1);
            near = is_near && !str_eq(other->key, tag->key) ? other->key : near;
        }
    }
    if (near)
        warn(survey, tag->origin, "\"%.140s\" reads no mapped key; did you mean " LOOKUP_HEAD "%.140s?",
             source->spelling, near);
}

static void check_mapped_tag(struct survey *survey, const struct mapped_tag *tag, const struct policy_layer *layer,
                             unsigned kinds)
{
    if (tag->sources.len == 0)
        return;
    check_tag(survey, "mapped", &(struct extra_tag){.key = tag->key, .value = "", .origin = tag->origin}, layer, kinds);
    check_values(survey, tag);
    VEC_EACH (source, &tag->sources)
        if (source->is_lookup)
            check_lookup(survey, tag, source, layer);
    unsigned present = FROM_BIT(FROM_KEY) | FROM_BIT(FROM_PARENT_TAG) | FROM_BIT(FROM_CLUSTER_TAG) |
                       FROM_BIT(FROM_RESOURCE_TAG) | (kinds & KIND_BIT(KIND_MANAGED) ? FROM_NODEGROUP : 0) |
                       (kinds & KIND_BIT(KIND_CLUSTER) ? FROM_BIT(FROM_NAMESPACE) | FROM_NAMESPACE_KEYS : 0) |
                       (kinds & ~resource_kind(RESOURCE_ASG)->group_kinds ? FROM_OBJECT_KEYS : 0);
    if (!(mapped_tag_reads(tag) & present))
        warn(survey, tag->origin,
             "the mapped tag \"%.140s\" has no source here: tag: and label: are for kind managed, and namespace is "
             "for kind cluster, as are its labels and annotations; an object's are also for karpenter and auto-mode",
             tag->key);
    if ((mapped_tag_reads(tag) & FROM_OBJECT_KEYS) && tag->allowed.len == 0 && tag->values.len == 0)
        warn(survey, tag->origin,
             "whoever can label a claim, a Service or an Ingress can give \"%.140s\" any value, and tags can grant "
             "access; limit it with \"allowed\"",
             tag->key);
}

static void check_running(struct survey *survey, const struct policy_layer *layer, unsigned kinds)
{
    unsigned served = survey->selected & ~resource_kind(RESOURCE_ASG)->group_kinds;
    for (enum source source = 0; source < SOURCE_COUNT; source++)
        served |= survey->enabled[source] & survey->launched[source];

    unsigned unserved = 0;
    for (enum resource_type type = 0; type < RESOURCE_TYPE_COUNT; type++) {
        if (!(layer->running & ~unserved & RUNNING_BIT(type)) || (kinds & resource_kind(type)->group_kinds))
            continue;
        warn(survey, layer->running_origin, "running: %s only removes tags without a rule of kind %s",
             resource_type_name(type), group_kind_name(only_kind_with(type)));
        unserved |= types_named(resource_type_name(type));
    }
    if (layer->attached_volumes && !(kinds & KIND_BIT(KIND_CLUSTER)))
        warn(survey, layer->attached_volumes_origin, "attached_volumes has no effect without a rule of kind cluster");
    if ((layer->running & ~unserved) && !(served & kinds))
        warn(survey, layer->running_origin,
             "running adds no tag: only those with propagate_at_launch reach running "
             "resources, and none has it");
}

static void check_layer(struct survey *survey, const struct policy_layer *layer, unsigned kinds)
{
    for (enum source source = 0; source < SOURCE_COUNT; source++)
        check_source(survey, source, layer, kinds);
    check_extra_tags(survey, layer, kinds);
    VEC_EACH (tag, &layer->mapped_tags)
        check_mapped_tag(survey, tag, layer, kinds);
    check_running(survey, layer, kinds);
}

static bool may_be_in_scope(const struct config *config, const char *glob)
{
    VEC_EACH (target, &config->targets)
        VEC_EACH (cluster, &target->clusters)
            if (glob_may_overlap(*cluster, glob))
                return true;
    return false;
}

static bool may_be_a_region(const struct config *config, const char *glob)
{
    VEC_EACH (target, &config->targets) {
        if (target->regions.len == 0)
            return true;
        VEC_EACH (region, &target->regions)
            if (glob_match(glob, *region))
                return true;
    }
    return false;
}

static bool sets_nothing(const struct policy_layer *rule)
{
    for (const struct source_layer *source = rule->sources; source < rule->sources + SOURCE_COUNT; source++)
        if (source->enabled_origin || source->launch_origin || source->prefix_origin || source->include_origin ||
            source->exclude_origin)
            return false;
    return rule->extra_tags.len + rule->mapped_tags.len == 0 && !rule->running_origin && !rule->on_conflict_origin &&
           !rule->policy_origin && !rule->startup_taints_origin;
}

static bool has_lost_its_settings(const struct policy_rules *rules, const struct policy_layer *rule)
{
    const struct policy_layer *next = rule + 1;
    return next < rules->groups.items + rules->groups.len && rule->kind == KIND_MANAGED && sets_nothing(rule) &&
           next->kind == KIND_MANAGED && !next->account_glob && !next->region_glob && !next->cluster_glob &&
           !next->name_glob;
}

static void check_rule(struct survey *survey, const struct policy_layer *rule)
{
    unsigned supplied = 0;
    for (enum source source = 0; source < SOURCE_COUNT; source++)
        supplied |= survey->enabled[source];

    if (rule->region_glob && !may_be_a_region(survey->config, rule->region_glob))
        warn(survey, rule->origin, "this rule never matches: \"%s\" is none of the regions in scope",
             rule->region_glob);
    if (rule->cluster_glob && !may_be_in_scope(survey->config, rule->cluster_glob))
        warn(survey, rule->origin, "this rule never matches: \"%s\" is none of the clusters in scope",
             rule->cluster_glob);
    if (!kind_has_asg(rule->kind) && !(survey->running & KIND_BIT(rule->kind)))
        warn(survey, rule->origin,
             "this rule has no effect: kind %s has no Auto Scaling group, so it needs \"running\", such as [%s]",
             group_kind_name(rule->kind),
             rule->kind == KIND_CLUSTER ? "persistent_volumes, snapshots" : "instances, volumes, interfaces");
    else if (rule->kind != KIND_MANAGED && !(supplied & KIND_BIT(rule->kind)))
        warn(survey, rule->origin, "this rule adds no tag: no source that groups of kind %s have is enabled",
             group_kind_name(rule->kind));
    else if (has_lost_its_settings(&survey->config->rules, rule))
        warn(
            survey, rule->origin,
            "this rule sets nothing, and the next is for every group; if they are one rule, take the second dash away");
    check_layer(survey, rule, KIND_BIT(rule->kind));
}

void config_warnings(const struct config *config, struct strvec *warnings)
{
    const struct policy_rules *rules = &config->rules;
    struct survey survey = {.config = config, .selected = KIND_BIT(KIND_MANAGED), .warnings = warnings};
    VEC_EACH (rule, &rules->groups) {
        survey.selected |= KIND_BIT(rule->kind);
        survey_layer(&survey, rule, KIND_BIT(rule->kind));
    }
    survey_layer(&survey, &rules->defaults, survey.selected);

    check_layer(&survey, &rules->defaults, survey.selected);
    VEC_EACH (rule, &rules->groups)
        check_rule(&survey, rule);
    VEC_EACH (glob, &config->paused)
        if (!may_be_in_scope(config, *glob))
            warn(&survey, "paused", "\"%.140s\" is none of the clusters in scope, so it pauses nothing", *glob);
    for (enum group_kind kind = 0; kind < KIND_COUNT; kind++)
        tagset_done(&survey.extra_keys[kind]);
}

size_t config_log_warnings(const struct config *config)
{
    CLEANUP(strvec_done) struct strvec warnings = {0};
    config_warnings(config, &warnings);
    VEC_EACH (warning, &warnings)
        log_message(LEVEL_WARNING, "config.warning", "%s", *warning);
    return warnings.len;
}

bool config_warn_if_idle(const struct config *config, const char *file)
{
    const struct policy_rules *rules = &config->rules;
    struct survey survey = {0};
    survey_layer(&survey, &rules->defaults, ~0U);
    VEC_EACH (rule, &rules->groups)
        survey_layer(&survey, rule, ~0U);
    bool is_idle = file && !rules->defaults.upsert_only;
    for (enum source source = 0; source < SOURCE_COUNT; source++)
        is_idle &= !survey.enabled[source];
    if (is_idle)
        log_message(LEVEL_WARNING, "config.warning", "%s enables nothing, so every owned tag is to be removed", file);
    return is_idle;
}
