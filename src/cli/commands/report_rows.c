#include "ekstagd/cli/commands/report_rows.h"

#include "ekstagd/base/text.h"
#include "ekstagd/core/advice.h"
#include "ekstagd/core/appraisal.h"

struct count {
    const struct config *config;
    struct coverage *coverage;
    bool follows_tag_policy;              /* for its keys */
    const struct tag_policy *last_policy; /* whose keys were taken */
    size_t next_row;
    bool has_seen_our_tags;

    /* Of the section at hand. */
    const struct section *section;
    struct placeholders placeholders;
    struct policy policy;
    bool needs_rule;
    unsigned types_with_gaps;
    struct policy_layer bare_rule;
    struct policy_rules with_rule; /* borrows `defaults` */
};

static void take_policy_keys(void *context, const struct bill_entry *entry)
{
    struct count *count = context;
    if (!entry->tag_policy || entry->tag_policy == count->last_policy)
        return;
    count->last_policy = entry->tag_policy;
    VEC_EACH (rule, entry->tag_policy)
        strvec_add_sorted(&count->coverage->keys, rule->key);
}

/* A policy that requires nothing in so many words is taken to want each of its keys, and no policy those of the others.
 */
static key_set required_of(const struct count *count, const struct bill_entry *entry)
{
    const struct strvec *keys = &count->coverage->keys;
    const struct tag_policy *policy = count->follows_tag_policy ? entry->tag_policy : NULL;
    if (!policy || policy->len == 0)
        return KEY_BIT(keys->len) - 1;
    key_set named = 0, required = 0;
    unsigned types = 0;
    VEC_EACH (rule, policy) {
        types |= rule->required_for;
        for (size_t i = 0; i < keys->len; i++) {
            key_set key = str_eq(keys->items[i], rule->key) ? KEY_BIT(i) : 0;
            named |= key;
            required |= rule->required_for & RUNNING_BIT(entry->place.resource_type) ? key : 0;
        }
    }
    return types ? required : named;
}

static struct section section_at(const struct finding *place, enum standing standing)
{
    const char *const *fields = place->fields;
    bool in_group = standing == STANDING_IN_GROUP;
    return (struct section){{fields[FIELD_ACCOUNT], fields[FIELD_REGION], fields[FIELD_CLUSTER],
                             in_group ? fields[FIELD_KIND] : NULL, in_group ? fields[FIELD_GROUP] : NULL,
                             resource_type_name(place->resource_type)},
                            standing,
                            .type = place->resource_type};
}

static void add_unread(void *context, const struct finding *place, const char *why)
{
    const struct section section = section_at(place, place->fields[FIELD_KIND] ? STANDING_IN_GROUP : STANDING_NO_GROUP);
    coverage_tally(((struct count *)context)->coverage, &section)->unread = why;
}

/* What is in no group is judged by `defaults`, as a group would be that had a rule and no settings. */
static void enter_section(struct count *count, const struct section *section, const struct bill_entry *entry)
{
    const char *const *fields = entry->place.fields;
    const struct policy_rules *rules = &count->config->rules;
    count->section = section;
    count->placeholders =
        (struct placeholders){fields[FIELD_CLUSTER], fields[FIELD_GROUP], fields[FIELD_REGION], fields[FIELD_ACCOUNT]};
    policy_done(&count->policy);
    policy_resolve(rules, entry->kind, &count->placeholders, &count->policy);
    count->needs_rule = !count->policy.selected || !fields[FIELD_GROUP];
    if (count->needs_rule) {
        count->bare_rule.kind = entry->kind;
        count->with_rule = (struct policy_rules){rules->defaults, {&count->bare_rule, .len = 1}};
        policy_done(&count->policy);
        policy_resolve(&count->with_rule, entry->kind, &count->placeholders, &count->policy);
    }

    count->types_with_gaps = 0;
    struct section other = *section;
    for (enum resource_type type = 0; type < RESOURCE_TYPE_COUNT; type++) {
        other.cells[COLUMN_TYPE] = resource_type_name(type);
        const struct tally *tally = coverage_find_tally(count->coverage, &other);
        count->types_with_gaps |= tally && !tally->unread && tally->covered < tally->resources ? RUNNING_BIT(type) : 0;
    }
}

static struct protection protection_of(const struct count *count, const struct bill_entry *entry)
{
    return (struct protection){&count->config->protected_keys, entry->place.fields[FIELD_CLUSTER],
                               .controlled = group_kind_row(entry->kind)->is_controlled};
}

/* Hints are left out: they give no key that a bill needs. Kubernetes is not read, so anyone may run a report. */
static struct desired_sources sources_of(const struct count *count, const struct bill_entry *entry)
{
    static const struct tagset no_hints;
    return (struct desired_sources){
        .nodegroup = entry->nodegroup,
        .cluster_tags = entry->cluster_tags,
        .hints = &no_hints,
        .mapping = {.tags = {&entry->nodegroup->tags, &entry->nodegroup->labels, entry->cluster_tags, entry->tags},
                    .namespace = entry->namespace,
                    .unreadable = entry->namespace                        ? FROM_KUBERNETES
                                  : group_kind_row(entry->kind)->pool_key ? FROM_OBJECT_KEYS
                                                                          : 0,
                    .parent_tags = entry->parent_tags,
                    .placeholders = count->placeholders,
                    .tag_policy = entry->tag_policy},
        .charset = resource_kind(entry->place.resource_type)->charset};
}

/* What the operator's own rules would want there. False if that cannot be told. */
static bool build_desired(const struct count *count, const struct bill_entry *entry, struct desired *desired)
{
    if (!entry->sources_read)
        return false;
    const struct protection protection = protection_of(count, entry);
    const struct desired_sources sources = sources_of(count, entry);
    return desired_build_unplanned(&count->policy, &protection, &sources, desired);
}

static void judge(const struct count *count, const struct bill_entry *entry, struct coverage_row *row)
{
    const struct strvec *keys = &count->coverage->keys;
    const struct appraisal appraisal = {&count->config->rules, &count->policy, &count->placeholders, entry->tag_policy};
    for (size_t i = 0; i < keys->len; i++) {
        const char *value = coverage_value(row, keys->items[i]);
        enum shortfall shortfall = value                                 ? appraise(&appraisal, keys->items[i], value)
                                   : row->section->required & KEY_BIT(i) ? SHORT_MISSING
                                                                         : SHORTFALL_COUNT;
        CLEANUP(desired_done) struct desired desired = {0};
        bool may_be_default =
            shortfall == SHORT_DEFAULTED || (value && (count->policy.mapped_reads & FROM_BIT(FROM_KEY)));
        if (may_be_default && build_desired(count, entry, &desired))
            shortfall = appraise_by_source(&desired, keys->items[i], value, shortfall);
        if (shortfall < SHORTFALL_COUNT)
            row->short_of[shortfall] |= KEY_BIT(i);
    }
}

static void add_row(void *context, const struct bill_entry *entry)
{
    struct count *count = context;
    struct section section = section_at(&entry->place, entry->standing);
    section.named_cluster = entry->named_cluster;
    section.required = required_of(count, entry);
    struct coverage_row row = {coverage_section(count->coverage, &section), entry->place.fields[FIELD_RESOURCE],
                               entry->namespace, entry->tags, .footprint = entry->footprint};
    if (row.section != count->section)
        enter_section(count, row.section, entry);
    count->has_seen_our_tags |= marker_find(entry->tags, count->config->owner) != NULL;
    judge(count, entry, &row);
    coverage_add(count->coverage, &row);
}

static void advise_member(struct count *count, const struct bill_entry *entry, const struct coverage_row *row)
{
    CLEANUP(desired_done) struct desired desired = {0}, running = {0};
    if (!build_desired(count, entry, &desired))
        return;
    const struct protection protection = protection_of(count, entry);
    const struct desired_sources sources = sources_of(count, entry);
    CLEANUP(plan_done) struct plan plan = {0};
    desired_for_running(&desired, false, &running);
    plan_make(&(struct plan_input){count->config->owner, &running, entry->tags, &protection, count->policy.on_conflict,
                                   .origin = entry->origin},
              &plan);

    const struct strvec *keys = &count->coverage->keys;
    for (size_t i = 0; i < keys->len; i++) {
        CLEANUP(strvec_done) struct strvec advice = {0};
        for (enum shortfall shortfall = 0; shortfall < SHORTFALL_COUNT; shortfall++)
            if (row->short_of[shortfall] & KEY_BIT(i))
                advice_for_gap(&(struct gap_facts){keys->items[i], shortfall, entry->kind, entry->place.resource_type,
                                                   entry->by_attachment, entry->paused, count->needs_rule,
                                                   count->types_with_gaps | RUNNING_BIT(entry->place.resource_type),
                                                   &count->policy, &protection, &sources.mapping, &desired, &plan},
                               &advice);
        VEC_EACH (remedy, &advice)
            coverage_advise(count->coverage, row, KEY_BIT(i), *remedy);
    }
}

/* A node may be in no group only because its group could not be read. */
static bool may_have_unread_group(const struct coverage *coverage, const struct section *section)
{
    struct section other = *section;
    other.standing = STANDING_IN_GROUP;
    other.cells[COLUMN_TYPE] = resource_type_name(RESOURCE_INSTANCE);
    for (enum group_kind kind = 0; section->standing == STANDING_NO_GROUP && kind < KIND_COUNT; kind++) {
        other.cells[COLUMN_KIND] = group_kind_name(kind);
        const struct tally *tally = coverage_find_tally(coverage, &other);
        if (tally && tally->unread)
            return true;
    }
    return false;
}

/* The entries come in the order in which their rows were added. Nothing is advised for what could not all be read. */
static void advise(void *context, const struct bill_entry *entry)
{
    struct count *count = context;
    const struct coverage_row *row = &count->coverage->rows.items[count->next_row++];
    key_set keys = row->short_of[SHORT_MISSING] | row->short_of[SHORT_INVALID] | row->short_of[SHORT_DEFAULTED];
    const struct tally *tally = keys ? coverage_find_tally(count->coverage, row->section) : NULL;
    if (!tally || tally->unread || may_have_unread_group(count->coverage, row->section))
        return;
    if (row->section != count->section)
        enter_section(count, row->section, entry);
    if (entry->standing == STANDING_IN_GROUP)
        advise_member(count, entry, row);
    else
        coverage_advise(count->coverage, row, keys, advice_for_outsider(entry->standing));
}

bool report_rows_make(const struct reconciler *reconciler, const struct config *config, struct coverage *coverage,
                      struct error *error)
{
    struct count count = {config, coverage, .follows_tag_policy = coverage->keys.len == 0};
    if (count.follows_tag_policy)
        reconciler_take_bill(reconciler, &(struct bill_sink){take_policy_keys, NULL, &count});
    if (coverage->keys.len == 0 || coverage->keys.len > TAG_LIMIT)
        return error_set(error, "the tag policies name %s for what is billed; give --require",
                         coverage->keys.len ? "too many keys" : "no key");
    reconciler_take_bill(reconciler, &(struct bill_sink){add_row, add_unread, &count});
    if (count.has_seen_our_tags && config->managed_only)
        log_message(
            LEVEL_WARNING, "config.warning",
            "ekstagd has tagged some of this, and without --config a default passes for a value; give its file");
    count.section = NULL;
    reconciler_take_bill(reconciler, &(struct bill_sink){advise, NULL, &count});
    coverage_sort(coverage);
    policy_done(&count.policy);
    return true;
}
