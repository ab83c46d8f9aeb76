/* What differs between the types of resource, and between the kinds of group. aws/tag_apis.h has their calls. */
#pragma once

#include <stdbool.h>

/* In order of precedence, for a shared key and for room alike. */
enum source {
    SOURCE_EXTRA_TAGS,
    SOURCE_TAINTS,
    SOURCE_LABELS,
    SOURCE_TAGS,
    SOURCE_HINTS,
    SOURCE_CLUSTER_TAGS,
    SOURCE_COUNT,
    SOURCE_NONE = SOURCE_COUNT, /* of a value that is put back; it has no name */
};

enum group_kind {
    KIND_MANAGED,
    KIND_SELF_MANAGED,
    KIND_AUTO_MODE,
    KIND_COUNT,
};

/* A parent comes before what is found through it. */
enum resource_type {
    RESOURCE_ASG,
    RESOURCE_INSTANCE,
    RESOURCE_VOLUME,
    RESOURCE_INTERFACE,
    RESOURCE_LAUNCH_TEMPLATE,
    RESOURCE_TYPE_COUNT,
};

#define SOURCE_BIT(source) (1U << (source))
#define KIND_BIT(kind) (1U << (kind))

/* A `running` list is a set of these bits. */
#define RUNNING_BIT(type) (1U << (type))

/* Auto Scaling sets it on the instances that it launches. */
#define ASG_NAME_KEY "aws:autoscaling:groupName"

struct resource_kind {
    const char *name;         /* in `running` and in output: "volumes" */
    const char *list_subject; /* what a failure to list them is called */
    const char *id_prefix;    /* tells its ids from those of its service's other types; may be NULL */
    unsigned group_kinds;     /* the bits of those that have such resources */
    enum {
        FOUND_BY_NAME,   /* all are listed, and the group knows its own */
        FOUND_BY_TAG,    /* the tag that names the Auto Scaling group, or else those of the group's kind */
        FOUND_BY_PARENT, /* the parent names it, and it is of the parent's group */
    } found;
    enum resource_type parent;
    bool may_be_shared; /* one that AWS manages and that names no group goes with its cluster's first */

    bool has_launch_flag;
    bool inherits;        /* its Auto Scaling group's launch-flagged tags, without the marker */
    bool applies_in_part; /* a write that is refused may have set some of its tags */

    struct {
        const char *service, *list, *set, *remove;
        const char *arn; /* what precedes the id */
    } iam;
};

struct group_kind_row {
    const char *name;
    unsigned sources;           /* the bits of those that it has */
    bool needs_rule;            /* otherwise `defaults` are enough to give it tags */
    bool is_described;          /* it is a node group, which names its Auto Scaling groups and can be paused */
    bool launches_own_template; /* a key that its template's instance metadata forbids stops launches */

    /* Without an Auto Scaling group, these tags tie a resource to it. It is then paused on its cluster. */
    const char *cluster_key;
    const char *name_key;
    unsigned revealed_by; /* the types that show that it exists, so are listed whichever are tagged */
};

const struct resource_kind *resource_kind(enum resource_type type);
const struct group_kind_row *group_kind_row(enum group_kind kind);

/* The public spellings: "extra_tags", "self-managed", "instances". */
const char *source_name(enum source source);
const char *group_kind_name(enum group_kind kind);
const char *resource_type_name(enum resource_type type);

bool kind_has_source(enum group_kind kind, enum source source);
bool kind_has_resource(enum group_kind kind, enum resource_type type);

/* The types that must be listed to find those of a `running` list: they and their parents. */
unsigned types_to_list(unsigned running);
