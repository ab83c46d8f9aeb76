/* What differs between the types of resource, and between the kinds of group. aws/tag_apis.h has their calls. */
#pragma once

#include "ekstagd/core/tagset.h"

/* In order of precedence, for a shared key and for room alike. */
enum source {
    SOURCE_EXTRA_TAGS,
    SOURCE_MAPPED_TAGS,
    SOURCE_TAINTS,
    SOURCE_LABELS,
    SOURCE_TAGS,
    SOURCE_HINTS,
    SOURCE_CLUSTER_TAGS,
    SOURCE_COUNT,
    SOURCE_NONE = SOURCE_COUNT, /* of a value that is put back; it has no name */
};

/* Those before it name their keys one by one, and have no switch. */
#define FIRST_SWITCHED_SOURCE SOURCE_TAINTS

enum group_kind {
    KIND_MANAGED,
    KIND_SELF_MANAGED,
    KIND_AUTO_MODE,
    KIND_KARPENTER,
    KIND_CLUSTER,
    KIND_COUNT,
};

/* A parent comes before what is found through it. */
enum resource_type {
    RESOURCE_ASG,
    RESOURCE_INSTANCE,
    RESOURCE_VOLUME,
    RESOURCE_INTERFACE,
    RESOURCE_LAUNCH_TEMPLATE,
    RESOURCE_PERSISTENT_VOLUME,
    RESOURCE_SNAPSHOT,
    RESOURCE_BALANCER,
    RESOURCE_CLASSIC_BALANCER,
    RESOURCE_AUTO_MODE_BALANCER,
    RESOURCE_LOG_GROUP,
    RESOURCE_TYPE_COUNT,
};

#define SOURCE_BIT(source) (1U << (source))
#define KIND_BIT(kind) (1U << (kind))

/* A `running` list is a set of these bits. */
#define RUNNING_BIT(type) (1U << (type))

/* Auto Scaling sets it on the instances that it launches. */
#define ASG_NAME_KEY "aws:autoscaling:groupName"

/* EC2 sets these on an instance that is launched from a template. */
#define TEMPLATE_ID_KEY "aws:ec2launchtemplate:id"
#define TEMPLATE_VERSION_KEY "aws:ec2launchtemplate:version"

/* What a service takes in a tag. */
enum charset {
    CHARSET_ANY,
    CHARSET_PLAIN,   /* Unicode's letters, numbers and separators, and _.:/=+-@ */
    CHARSET_TRIMMED, /* the same, one character shorter, and with no space at either end */
};

#define MOST_CLUSTER_TAGS 3

struct resource_kind {
    const char *name;         /* in `running` and in output: "volumes"; two may share one */
    const char *list_subject; /* what a failure to list them is called */
    const char *in_template;  /* its name among the tags that a launch template gives; may be NULL */
    const char *id_prefix;    /* tells its ids from those of its service's other types; may be NULL */
    unsigned group_kinds;     /* the bits of those that have such resources */
    enum {
        FOUND_BY_NAME,   /* all are listed, and the group knows its own */
        FOUND_BY_TAG,    /* the tag that names the Auto Scaling group, or else those of the group's kind */
        FOUND_BY_PARENT, /* the parent names it, and it is of the parent's group */
        FOUND_IN_REGION, /* all are listed, and core/membership.c says whose it is */
    } found;
    enum resource_type parent;
    bool may_be_shared; /* one that AWS manages and that names no group goes with its cluster's first */

    /* Of those that are found in the region. */
    const char *told_by;       /* it comes in its parent's listing, and has this key */
    const char *after_cluster; /* nothing lists it: its ARN is iam.arn, the cluster's name, and this */
    bool is_attachable;        /* it goes with the node that it is attached to, which is its parent */
    unsigned made_for; /* the OBJECT_BIT of each kind of Kubernetes object, in a namespace, that may be behind it */
    bool is_copy;      /* it has its parent's namespace, and without a cluster tag it goes with that */

    bool is_billed;
    enum charset charset;
    bool has_launch_flag;
    bool is_written_alone; /* a write names one resource */
    bool applies_in_part;  /* a write that is refused may have set some of its tags */

    struct {
        const char *service, *list, *set, *remove;
        const char *arn;                             /* what precedes the id */
        const char *read_tags;                       /* NULL if the listing has them */
        const char *cluster_tags[MOST_CLUSTER_TAGS]; /* its makers name the cluster with these, which alone decide */
        bool arn_lacks_account;
    } iam;
};

struct group_kind_row {
    const char *name;
    unsigned sources;           /* the bits of those that it has */
    bool needs_rule;            /* otherwise `defaults` are enough to give it tags */
    bool is_described;          /* it is a node group, which names its Auto Scaling groups and can be paused */
    bool launches_own_template; /* a key that its template's instance metadata forbids stops launches */

    bool is_controlled; /* the keys that controllers go by are protected */

    const char *pool_key; /* of a pool: the tag that names it, on its nodes */
};

const struct resource_kind *resource_kind(enum resource_type type);
const struct group_kind_row *group_kind_row(enum group_kind kind);

/* The public spellings: "extra_tags", "self-managed", "instances". */
const char *source_name(enum source source);
const char *group_kind_name(enum group_kind kind);
const char *resource_type_name(enum resource_type type);

bool kind_has_source(enum group_kind kind, enum source source);
bool kind_has_resource(enum group_kind kind, enum resource_type type);

/* The bits of a node's parts, to which a launch template can give tags. */
#define NODE_TYPES (RUNNING_BIT(RESOURCE_INSTANCE) | RUNNING_BIT(RESOURCE_VOLUME) | RUNNING_BIT(RESOURCE_INTERFACE))

/* The bits of those that a kind has; and of those that have this name. */
unsigned types_of_kind(enum group_kind kind);
unsigned types_named(const char *name);

/* The names of the types in a set, each once. The caller frees them. */
struct strvec type_names(unsigned types);

/* KIND_COUNT if several have it. */
enum group_kind only_kind_with(enum resource_type type);

/* The type in whose listing this one comes, most often itself; and the type of a resource in such a listing. */
enum resource_type type_listed_as(enum resource_type type);
enum resource_type type_by_tags(enum resource_type listed_as, const struct tagset *tags);

/* A node's disk does, and a snapshot. A persistent volume only passes by its node. */
static inline bool type_takes_from_parent(enum resource_type type)
{
    return resource_kind(type)->found == FOUND_BY_PARENT || resource_kind(type)->is_copy;
}

/* Without an Auto Scaling group, every desired tag goes to what runs, and the cluster's tag pauses it. */
static inline bool kind_has_asg(enum group_kind kind)
{
    return kind_has_resource(kind, RESOURCE_ASG);
}
