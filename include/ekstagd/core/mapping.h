/* One entry of mapped_tags: a key whose value comes from the first of several sources. */
#pragma once

#include "ekstagd/core/on_conflict.h"
#include "ekstagd/core/placeholders.h"
#include "ekstagd/core/tag_policy.h"
#include "ekstagd/core/tagset.h"

enum mapped_from {
    FROM_TAG,
    FROM_LABEL,
    FROM_CLUSTER_TAG,
    FROM_RESOURCE_TAG,
    FROM_NAMESPACE_LABEL,
    FROM_NAMESPACE_ANNOTATION,
    FROM_OBJECT_LABEL,
    FROM_OBJECT_ANNOTATION,
    FROM_NAMESPACE,
    FROM_PARENT_TAG,
    FROM_KEY,
    FROM_COUNT,
};

#define FROM_BIT(from) (1U << (from))
#define FROM_NODEGROUP (FROM_BIT(FROM_TAG) | FROM_BIT(FROM_LABEL))
#define FROM_NAMESPACE_KEYS (FROM_BIT(FROM_NAMESPACE_LABEL) | FROM_BIT(FROM_NAMESPACE_ANNOTATION))
#define FROM_OBJECT_KEYS (FROM_BIT(FROM_OBJECT_LABEL) | FROM_BIT(FROM_OBJECT_ANNOTATION))
#define FROM_KUBERNETES (FROM_NAMESPACE_KEYS | FROM_OBJECT_KEYS)
#define FROM_DEFAULT FROM_BIT(FROM_COUNT) /* no source names it: a `default` gives way to the parent's value */
#define FROM_PARENT (FROM_BIT(FROM_PARENT_TAG) | FROM_DEFAULT)

/* What a snapshot takes from its volume. */
#define FROM_ORIGINAL (FROM_BIT(FROM_NAMESPACE) | FROM_KUBERNETES | FROM_PARENT)
#define FROM_RESOURCE (FROM_BIT(FROM_RESOURCE_TAG) | FROM_BIT(FROM_KEY) | FROM_ORIGINAL)

struct mapped_source {
    enum mapped_from from;
    char *spelling;  /* "label:team" */
    const char *key; /* the end of it */
    bool is_lookup;  /* of FROM_KEY: only a value that `values` translates counts */
};

#define LOOKUP_HEAD "lookup:"

struct mapped_value {
    char *glob, *value;
};

/* Owns all that it holds. Its values are before expansion. One with no source drops the key. */
struct mapped_tag {
    char *key;
    VEC(struct mapped_source) sources;
    VEC(struct mapped_value) values; /* as ordered in the file */
    char *fallback;                  /* `default`; may be NULL */
    struct strvec allowed;           /* globs; with none, any value is */
    bool launch, ignores_case;
    struct key_conflict on_conflict;
    char *origin;
};

/* What precedes the key in a source's spelling: "label:". */
const char *mapped_source_head(enum mapped_from from);

/* False if the spelling is no source's. */
MUST_USE bool mapped_tag_add_source(struct mapped_tag *tag, const char *spelling);

/* A set of FROM_BIT. */
unsigned mapped_tag_reads(const struct mapped_tag *tag);

/* Its sources and where it is set, for people: "label:team, namespace (FILE:LINE)". The caller frees it. */
char *mapped_tag_describe(const struct mapped_tag *tag);

/* The first of its sources of that kind, or NULL. */
const struct mapped_source *mapped_tag_source(const struct mapped_tag *tag, enum mapped_from from);

/* Whether that source of the tag's reads this key. */
bool mapped_source_names(const struct mapped_tag *tag, const struct mapped_source *source, const char *key);

/* Whether `allowed` takes the value; and whether it is the `default`. */
bool mapped_tag_allows(const struct mapped_tag *tag, const char *value);
bool mapped_tag_defaults_to(const struct mapped_tag *tag, const struct placeholders *placeholders, const char *value);

void mapped_tag_done(struct mapped_tag *tag);

/* What a resource's keys end up with. Zero-initialise it. Of all but the first, only the keys matter. */
struct key_outcomes {
    struct tagset tags; /* remembered if they are to be ours */
    struct tagset unknown;
    struct tagset own;          /* their values come from tags that others have put on the resource itself */
    struct tagset defaults;     /* their values are no more than that */
    struct tagset the_clusters; /* or are the cluster's */
    struct tagset changing;     /* by the plan at hand */
    struct tagset stale;        /* on a former disk: nothing that is its own gives them */
};

void key_outcomes_done(struct key_outcomes *keys);

/* A source that is NULL is absent, unless it is named as unreadable. */
struct mapping_input {
    const struct tagset *tags[FROM_NAMESPACE];
    const struct key_outcomes *keys;  /* without them, no `key:` source can be read */
    const struct tagset *hidden_tags; /* the launch template's, which ours may cover on a node; may be NULL */
    bool hidden_unread;
    const char *namespace;
    unsigned unreadable;              /* a set of FROM_BIT */
    unsigned gone;                    /* likewise: what the source was read from is no more, so the last value stays */
    const struct tagset *last_values; /* where they are not in place, since someone has changed them; may be NULL */
    const struct tagset *parent_unknown;      /* the keys that wait for a read there; may be NULL */
    const struct tagset *parent_stale;        /* those that no source gives there any more; may be NULL */
    const struct tagset *parent_from_cluster; /* those whose value there is the cluster's; may be NULL */

    /* A `default` gives way to these, in this order. Either set may be NULL. */
    const struct tagset *parent_tags; /* a disk's node's, or a snapshot's volume's */
    bool keeps_fallback; /* to our own value in place, since the parent is gone or the template is unread */
    const struct tagset *template_tags;

    struct placeholders placeholders;
    const struct tag_policy *tag_policy; /* may be NULL */
};

#define LAST_VALUE_NAME "last_value"

/* Borrows from the tag and the input. */
struct mapping {
    enum {
        MAPPED_NOTHING,
        MAPPED_UNKNOWN, /* a source that would have had its say cannot be read */
        MAPPED_COPY,    /* the value is a source's, and is plain text */
        MAPPED_VALUE,   /* it is one of `values` */
        MAPPED_DEFAULT,
        MAPPED_FALLBACK, /* it stands in for the default, and is plain text */
    } outcome;
    const char *value;
    const struct mapped_source *source;   /* that won; NULL if none did */
    const char *fallback;                 /* static; in that case, or if the source is gone, where the value is from */
    const char *source_key;               /* as it is spelt there */
    bool passed_over;                     /* an earlier source has a value that is not allowed */
    bool is_the_clusters;                 /* the value comes from a tag of the cluster, at first hand or not */
    bool follows_default, follows_change; /* of the key that it follows */
};

struct mapping mapping_evaluate(const struct mapped_tag *tag, const struct mapping_input *input);

/* Whether the outcome may depend on the parent's tags, which the input lacks so far. */
bool mapping_needs_parent(const struct mapped_tag *tag, const struct mapping_input *input);

/* Adds what a parent that nobody tags has for the key: the tag itself, or else what its own tags map to. */
void mapping_read_off(const struct mapped_tag *tag, const struct mapping_input *input, const struct tagset *parent,
                      struct tagset *values);

/* What a source would have given but for the tag policy, if that has left none to win; or MAPPED_NOTHING. */
struct mapping mapping_forbidden(const struct mapped_tag *tag, const struct mapping_input *input);

/* Appends its value, expanded. False if a placeholder is not known. */
MUST_USE bool mapping_text(struct mapping mapping, const struct placeholders *placeholders, struct buf *out);

/* Whether it reads a key of the resource's that is ours, and so goes by the launch template's. It needs those tags. */
bool mapping_reads_hidden_tags(const struct mapped_tag *tag, const struct mapping_input *input);
