/* The file that `init` proposes, from what is in use. Pure. */
#pragma once

#include "ekstagd/config/settings.h"
#include "ekstagd/config/teams.h"
#include "ekstagd/core/nodegroup.h"

struct draft_key {
    const char *key;
    struct strvec spellings[FROM_COUNT];  /* sorted */
    struct strvec similar;                /* sources that may mean something else, so they are only mentioned */
    struct strvec namespaces;             /* in which some volume or load balancer has no spelling of it; sorted */
    struct strvec others;                 /* the sources that groups without a spelling have instead; sorted */
    struct tagset synonyms;               /* the likelier of those, each with a group that has it */
    struct strvec values, similar_values; /* in use, up to a limit; sorted */
    struct tagset placeholders;           /* values such as TBD, each with something that has it */
};

/* A group whose launch template gives a value that the mapping would override or contradict. */
struct draft_exception {
    enum group_kind kind;
    char *cluster, *group;
    const struct draft_key *key;
    const char *spelling; /* the template's; borrowed from the key */
};

/* It borrows the scope and the required keys. */
struct draft {
    const struct config *scope;
    char *region;
    bool is_incomplete;
    enum {
        TAG_POLICY_NONE,
        TAG_POLICY_FOUND,
        TAG_POLICY_UNREAD,
    } tag_policy;
    unsigned kinds;         /* of the groups that are there */
    unsigned types;         /* of the billed resources that are in a group */
    bool has_bare_volumes;  /* they are the cluster's only by their node */
    bool has_template_tags; /* some node group has node-template tags of its own */
    VEC(struct draft_key) keys;
    const struct draft_key *team_key, *centre_key; /* among those, or NULL */
    struct teams teams;
    VEC(struct draft_exception) exceptions; /* a group's are adjacent */
};

/* Tagging these is for a person to decide: Terraform often has the one, and the other may block Auto Mode. */
#define DRAFT_TYPES_LEFT_OUT (RUNNING_BIT(RESOURCE_LOG_GROUP) | RUNNING_BIT(RESOURCE_AUTO_MODE_BALANCER))

/* Any of the sets may be NULL. */
struct draft_group {
    enum group_kind kind;
    const char *cluster, *name;
    const struct nodegroup *nodegroup;
    const struct tagset *cluster_tags, *asg_tags, *template_tags;
};

void draft_init(struct draft *draft, const struct config *scope, const struct strvec *keys);

/* Every group and resource is noted first, since an exception is one to the whole mapping. */
void draft_note_group(struct draft *draft, const struct draft_group *group);
void draft_note_resource(struct draft *draft, enum resource_type type, const char *id, const struct tagset *tags,
                         const char *namespace, bool by_attachment);
void draft_note_parent(struct draft *draft, const char *child, const struct tagset *tags);
void draft_note_exceptions(struct draft *draft, const struct draft_group *group);

/* Fills an empty mapping. If no cluster has a spelling of the key, its last source is the cluster's tag all the same.
 */
void draft_mapping(const struct draft_key *key, struct mapped_tag *mapping);

/* Whether the text stands for itself on either side of an entry of `values`. */
bool draft_is_literal(const char *text);

/* The team's one cost centre, if an entry of `values` can say so; or NULL. */
const char *draft_centre_of(const struct draft *draft, const char *team);

/* Whether the file is to show how the cost centre can follow from the team. */
bool draft_offers_teams(const struct draft *draft);

/* The last of the key's values that differs from this one only in letter case, and sorts after it; or NULL. */
const char *draft_twin_of(const struct draft_key *key, const char *value);
void draft_done(struct draft *draft);
