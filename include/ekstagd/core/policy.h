/* What the operator asked for: layers as written, and the policy that they resolve to for one group. */
#pragma once

#include "ekstagd/base/buf.h"
#include "ekstagd/base/vec.h"
#include "ekstagd/core/kinds.h"
#include "ekstagd/core/mapping.h"

#define NODE_TEMPLATE_PREFIX "k8s.io/cluster-autoscaler/node-template/"

/* The prefix that applies where none is set. */
const char *source_default_prefix(enum source source);

/* An "origin" says where a setting was made, for people: "FILE:LINE", a flag or a variable. NULL is "not set here". */

struct extra_tag {
    char *key;
    char *value; /* before expansion; NULL drops the key */
    bool launch;
    struct key_conflict on_conflict;
    char *origin;
};

struct source_layer {
    bool enabled, launch;
    bool is_left_out; /* it is off only since --propagate does not name it */
    char *prefix;
    struct strvec include, exclude;
    char *enabled_origin, *launch_origin, *prefix_origin, *include_origin, *exclude_origin;
};

/* `defaults`, or one rule of `groups`. It owns all that it holds. */
struct policy_layer {
    char *origin;
    enum group_kind kind;
    char *account_glob, *region_glob, *cluster_glob, *name_glob; /* NULL matches all */
    struct source_layer sources[SOURCE_COUNT]; /* hints use only `enabled`; extra and mapped tags, nothing */
    VEC(struct extra_tag) extra_tags;
    VEC(struct mapped_tag) mapped_tags;
    unsigned running;
    enum on_conflict on_conflict;
    bool upsert_only, attached_volumes;
    bool says_none; /* --propagate does */
    char *attached_volumes_origin;
    struct strvec startup_taints; /* globs */
    char *startup_taints_origin;
    char *running_origin, *on_conflict_origin, *policy_origin;
};

struct policy_rules {
    struct policy_layer defaults;
    VEC(struct policy_layer) groups;
};

void policy_layer_clear_extra_tags(struct policy_layer *layer);
void policy_layer_clear_mapped_tags(struct policy_layer *layer);
void policy_rules_done(struct policy_rules *rules);

struct source_policy {
    bool enabled, launch;
    bool said_off; /* set to `false`, and not only left out */
    bool has_own_prefix;
    const char *prefix;                     /* never NULL */
    const struct strvec *include, *exclude; /* NULL includes all, and excludes none */
    const char *origin;                     /* of `enabled` */
};

/* Borrows from the rules that it was resolved from. */
struct policy {
    struct source_policy sources[SOURCE_COUNT]; /* extra and mapped tags are enabled when there are any */
    VEC(const struct extra_tag *) extra_tags;   /* merged, without the dropped ones, sorted by key */
    VEC(const struct mapped_tag *) mapped_tags; /* likewise */
    struct tagset dropped;                      /* the keys that are set to `null` among either */
    bool says_none;
    unsigned mapped_reads; /* the FROM_BIT of each source that they name */
    unsigned running;
    enum on_conflict on_conflict;
    bool upsert_only, attached_volumes;
    bool selected;                       /* by a rule, or it needs none */
    const struct strvec *startup_taints; /* besides the well-known ones; may be NULL */
    const char *on_conflict_origin, *policy_origin;
};

/*
 * Applies `defaults` and then each matching rule. What a kind cannot have is off in the result: labels, taints and tags
 * outside managed groups, hints in Auto Mode, another kind's resources. A group that needs a rule and that no
 * rule matches has no source and no extra or mapped tag, and keeps the other defaults, which govern its cleaning up.
 */
void policy_resolve(const struct policy_rules *rules, enum group_kind kind, const struct placeholders *group,
                    struct policy *policy);
void policy_done(struct policy *policy);

bool policy_has_extra_tag(const struct policy *policy, const char *key);

/* NULL if the key is not mapped. */
const struct mapped_tag *policy_mapped_tag(const struct policy *policy, const char *key);

/* The key's own, if its extra or mapped tag has one. The second gives the group's otherwise. */
struct key_conflict policy_key_conflict(const struct policy *policy, const char *key);
enum on_conflict policy_on_conflict(const struct policy *policy, const char *key);
const char *policy_conflict_origin(const struct policy *policy, const char *key);

bool policy_maps_key(const struct policy *policy, const char *key);
bool policy_has_launch_tags(const struct policy *policy);

/* Whether the rule matches groups of that kind in that cluster, whatever their name. */
bool rule_matches_cluster(const struct policy_layer *rule, enum group_kind kind, const struct placeholders *place);
bool rule_matches_group(const struct policy_layer *rule, enum group_kind kind, const struct placeholders *group);

/* Whether `include` and `exclude` let a key through. */
bool source_admits(const struct source_policy *source, const char *key);
