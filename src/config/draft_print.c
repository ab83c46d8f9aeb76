#include "ekstagd/config/draft_print.h"

#include "ekstagd/base/text.h"
#include "ekstagd/config/print.h"

#define NODE_PARTS (RUNNING_BIT(RESOURCE_INSTANCE) | RUNNING_BIT(RESOURCE_VOLUME))
#define BALANCERS (RUNNING_BIT(RESOURCE_BALANCER) | RUNNING_BIT(RESOURCE_CLASSIC_BALANCER))
#define MOST_NAMED 4
#define MOST_VALUES_NAMED 12

static void put_between(struct buf *out, const char *before, const char *text, const char *after)
{
    buf_puts(out, before);
    config_print_text(text, out);
    buf_puts(out, after);
}

static void put_list(struct buf *out, const char *before, const struct strvec *items, size_t most, const char *after)
{
    buf_puts(out, before);
    for (size_t i = 0; i < items->len && i < most; i++)
        put_between(out, i > 0 ? ", " : "", items->items[i], "");
    buf_puts(out, after);
}

static void put_types(struct buf *out, const char *before, unsigned types, const char *after)
{
    CLEANUP(strvec_done) struct strvec names = type_names(types);
    if (types)
        put_list(out, before, &names, names.len, after);
}

/* With the profile in the file, no later command can go to another account by mistake. */
static void put_scope(const struct draft *draft, struct buf *out)
{
    const struct target_config *target = draft->scope->targets.items;
    if (target->profile) {
        put_between(out, "targets:\n  - profile: ", target->profile, "\n");
        put_between(out, "    regions: [", draft->region, "]\n");
        put_list(out, "    clusters: [", &target->clusters, target->clusters.len, "]\n");
    } else {
        put_list(out, "clusters: [", &target->clusters, target->clusters.len, "]\n");
        put_between(out, "region: ", draft->region, "\n");
    }
    if (!str_eq(draft->scope->owner, DEFAULT_OWNER))
        put_between(out, "owner: ", draft->scope->owner, "\n");
}

static void put_autoscaler(const struct draft *draft, struct buf *out)
{
    bool is_self_managed = draft->kinds & KIND_BIT(KIND_SELF_MANAGED);
    bool is_managed = (draft->kinds & KIND_BIT(KIND_MANAGED)) || (!is_self_managed && draft->keys.len == 0);
    if (!is_managed && !is_self_managed)
        return;
    buf_puts(out, "  # What cluster-autoscaler needs to scale a group up from zero.\n");
    buf_puts(out, is_managed ? "  labels: true\n  taints: true\n  hints: true\n" : "  hints: true\n");
    if (draft->has_template_tags)
        buf_puts(out, "  tags: {enabled: true, include: [\"" NODE_TEMPLATE_PREFIX "*\"]}\n");
    buf_putc(out, '\n');
}

/* `derived_from` is a key to read before the cluster's tag, or NULL. */
static void put_sources(const struct draft_key *key, const char *derived_from, struct buf *out)
{
    CLEANUP(mapped_tag_done) struct mapped_tag mapping = {0};
    CLEANUP(strvec_done) struct strvec sources = {0};
    draft_mapping(key, &mapping);
    VEC_EACH (source, &mapping.sources) {
        if (derived_from && source == mapped_tag_source(&mapping, FROM_CLUSTER_TAG))
            *VEC_PUSH(&sources) = xasprintf("%s%s", LOOKUP_HEAD, derived_from);
        strvec_add(&sources, source->spelling);
    }
    put_list(out, derived_from ? "      #from: [" : "      from: [", &sources, sources.len, "]\n");
}

static void put_remark(struct buf *out, const char *remark, const struct strvec *items, size_t most)
{
    if (items->len == 0)
        return;
    buf_printf(out, "      # %s: ", remark);
    put_list(out, "", items, most, items->len > most ? ", and more.\n" : ".\n");
}

static void put_entry(struct buf *entries, const char *from, const char *to)
{
    if (!to || !draft_is_literal(from) || !draft_is_literal(to))
        return;
    put_between(entries, entries->len ? ", " : "", from, ": ");
    config_print_text(to, entries);
}

/* No merge is proposed under a tag policy, which may allow only the other spelling. */
static const char *merged_into(const struct draft *draft, const struct draft_key *key, const char *value)
{
    return draft->tag_policy == TAG_POLICY_NONE ? draft_twin_of(key, value) : NULL;
}

static void put_merges(const struct draft *draft, const struct draft_key *key, struct buf *entries)
{
    VEC_EACH (value, &key->values)
        put_entry(entries, *value, merged_into(draft, key, *value));
}

static void put_teams(const struct draft *draft, struct buf *out)
{
    const struct draft_key *key = draft->centre_key;
    CLEANUP(strvec_done) struct strvec teams = {0};
    CLEANUP(buf_done) struct buf entries = {0};
    VEC_EACH (team, &draft->team_key->values)
        strvec_add_sorted(&teams, *team);
    VEC_EACH (pairing, &draft->teams)
        strvec_add_sorted(&teams, pairing->team);
    VEC_EACH (team, &teams) {
        const char *centre = draft_centre_of(draft, *team), *merged = centre ? merged_into(draft, key, centre) : NULL;
        put_entry(&entries, *team, merged && draft_is_literal(merged) ? merged : centre);
    }
    put_merges(draft, key, &entries);
    put_between(out, "      # To have it follow ", draft->team_key->key,
                ", by the pairs in use, put these two lines in place of \"from\".\n"
                "      # Any source that you add goes before the lookup.\n");
    put_sources(key, draft->team_key->key, out);
    buf_printf(out, "      #values: {%s}\n", buf_str(&entries));
}

static bool has_exceptions(const struct draft *draft, const struct draft_key *key)
{
    VEC_EACH (exception, &draft->exceptions)
        if (exception->key == key)
            return true;
    return false;
}

static void put_values(const struct draft *draft, const struct draft_key *key, struct buf *out)
{
    if (key->values.len > 1)
        put_remark(out, "Values in use", &key->values, MOST_VALUES_NAMED);
    if (key == draft->centre_key && draft_offers_teams(draft)) {
        put_teams(draft, out);
        return;
    }
    CLEANUP(buf_done) struct buf merges = {0};
    put_merges(draft, key, &merges);
    if (merges.len > 0)
        buf_printf(out, "      #values: {%s}  # the bill counts these apart%s\n", merges.data,
                   has_exceptions(draft, key) ? "; repeat it under \"groups\"" : "");
}

static void put_mapping(const struct draft *draft, const struct draft_key *key, struct buf *out)
{
    bool cluster_has_it = key->spellings[FROM_CLUSTER_TAG].len > 0;
    put_between(out, "    ", key->key, ":\n");
    if (!cluster_has_it)
        buf_puts(out,
                 "      # The cluster lacks this tag. Give it one to cover all the rest; \"report\" does not count a "
                 "\"default\".\n");
    put_remark(out, "Put these before the cluster's tag if they mean the same", &key->similar, MOST_NAMED);
    put_remark(out, "Their values", &key->similar_values, MOST_VALUES_NAMED);
    put_remark(out, "Groups without this key have these, in case one means the same", &key->others, MOST_NAMED);
    put_remark(out, cluster_has_it ? "These namespaces get the cluster's value" : "These namespaces have no value",
               &key->namespaces, MOST_VALUES_NAMED);
    if (key->namespaces.len > 0 && !(key == draft->centre_key && draft_offers_teams(draft)))
        buf_puts(
            out,
            "      # Their own can come from \"namespace\" (the name), \"namespace_label:KEY\", or \"lookup:KEY\" with "
            "\"values\".\n");
    put_values(draft, key, out);
    put_sources(key, NULL, out);
    buf_puts(out, "      propagate_at_launch: true\n");
}

/* A group at zero nodes will have some. */
static unsigned running_of(const struct draft *draft)
{
    return draft->keys.len ? (draft->types | NODE_PARTS) & ~DRAFT_TYPES_LEFT_OUT : 0;
}

static void put_cost_tags(const struct draft *draft, struct buf *out)
{
    buf_puts(out, "  # Each key takes its value from the first source that has one. \"parent\" is a disk's node, or a "
                  "snapshot's volume.\n"
                  "  mapped_tags:\n");
    VEC_EACH (key, &draft->keys)
        put_mapping(draft, key, out);

    unsigned running = running_of(draft), absent = types_of_kind(KIND_CLUSTER) & ~running & ~DRAFT_TYPES_LEFT_OUT;
    buf_puts(out, "\n  # What is billed, and gets those keys.\n");
    put_types(out, "  # Add these when the cluster has any: ", running & BALANCERS ? absent & ~BALANCERS : absent,
              ".\n");
    if (draft->types & RUNNING_BIT(RESOURCE_LOG_GROUP))
        buf_puts(out, "  # Add log_groups unless Terraform manages the log group, as it usually does.\n");
    if (running & BALANCERS)
        buf_puts(out,
                 "  # The Load Balancer Controller removes tags. \"run\" puts them back, and logs how to stop that.\n");
    put_types(out, "  running: [", running, "]\n");
}

static void put_rules(const struct draft *draft, struct buf *out)
{
    for (enum group_kind kind = 0; kind < KIND_COUNT; kind++) {
        bool gets_tags = kind_has_asg(kind) || (running_of(draft) & types_of_kind(kind));
        if (!group_kind_row(kind)->needs_rule || !(draft->kinds & KIND_BIT(kind)) || !gets_tags)
            continue;
        buf_printf(out, "  - match: {kind: %s}%s\n", group_kind_name(kind),
                   kind == KIND_CLUSTER ? "  # its persistent volumes, snapshots and load balancers" : "");
        if (kind == KIND_CLUSTER && draft->has_bare_volumes)
            buf_puts(out, "    attached_volumes: true  # some volumes have no cluster tag\n");
    }
}

static bool have_one_group(const struct draft_exception *left, const struct draft_exception *right)
{
    return left->kind == right->kind && str_eq(left->cluster, right->cluster) && str_eq(left->group, right->group);
}

static void put_exceptions(const struct draft *draft, struct buf *out)
{
    VEC_EACH (exception, &draft->exceptions) {
        if (exception == draft->exceptions.items || !have_one_group(exception - 1, exception)) {
            buf_puts(out,
                     "  # This group keeps the values that its launch template gives. Repeat any \"values\" here.\n");
            buf_printf(out, "  - match: {kind: %s", group_kind_name(exception->kind));
            put_between(out, ", cluster: ", exception->cluster, "");
            put_between(out, ", name: ", exception->group, "}\n    mapped_tags:\n");
        }
        AUTO_FREE char *source = xasprintf("%s%s", mapped_source_head(FROM_RESOURCE_TAG), exception->spelling);
        put_between(out, "      ", exception->key->key, ": ");
        put_between(out, "{from: [", source, ", parent], propagate_at_launch: true}\n");
    }
}

void draft_print(const struct draft *draft, struct buf *out)
{
    buf_puts(out,
             "# Drafted by \"ekstagd init\". Read it, and then give it to \"ekstagd doctor\" and \"ekstagd plan\".\n");
    if (draft->is_incomplete)
        buf_puts(out, "# INCOMPLETE: something could not be read. Mend that, and run init again.\n");
    put_scope(draft, out);
    if (draft->tag_policy == TAG_POLICY_FOUND)
        buf_puts(out, "tag_policy: true  # this account has one, and a tag that breaks it can stop launches\n");
    else if (draft->tag_policy == TAG_POLICY_UNREAD)
        buf_puts(out, "#tag_policy: true  # set this if the account has one; that could not be read\n");
    buf_puts(out, "\ndefaults:\n");
    put_autoscaler(draft, out);
    if (draft->keys.len > 0)
        put_cost_tags(draft, out);
    else
        buf_puts(out, "  # Nothing here reaches the bill. For cost tags, run init with --require.\n");

    CLEANUP(buf_done) struct buf rules = {0};
    put_rules(draft, &rules);
    put_exceptions(draft, &rules);
    if (rules.len > 0)
        buf_printf(out, "\n# Only managed node groups get the defaults without a rule.\ngroups:\n%s", rules.data);
}
