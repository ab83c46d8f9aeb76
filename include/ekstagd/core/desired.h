/* The desired set: the tags that a group's sources ask for, before anything in place is looked at. */
#pragma once

#include "ekstagd/core/keys.h"
#include "ekstagd/core/nodegroup.h"

enum skip_reason {
    SKIP_NONE,
    SKIP_PROTECTED,
    SKIP_CONFLICT,
    SKIP_SHADOWED,
    SKIP_NO_ROOM,
    SKIP_INVALID,
    SKIP_UNSAFE,
    SKIP_REFUSED,
    SKIP_CONTESTED,
    SKIP_PAUSED,
    SKIP_STARTUP,
    SKIP_SHARED,
    SKIP_TWO_CLUSTERS,
    SKIP_WAITING,
    SKIP_HELD,
    SKIP_UNCOUNTED, /* like SKIP_CONTESTED, it is reported as a change still to be made */
    SKIP_CHANGED,
    SKIP_NOT_FOUND,
    SKIP_UNLOGGED,
    SKIP_TAG_POLICY,
    SKIP_REASON_COUNT,
};

const char *skip_reason_name(enum skip_reason reason);

/* Node groups commonly carry protected keys, and keys that another source gives too. */
static inline bool skip_is_notable(enum skip_reason reason)
{
    return reason != SKIP_PROTECTED && reason != SKIP_SHADOWED;
}

/* A clause for people. */
const char *skip_reason_meaning(enum skip_reason reason);

struct desired_tag {
    const char *key, *value;
    const char *origin; /* the setting that asked for it; borrowed from the policy's rules */
    const char *from;   /* of a mapped tag: the source that won, "default" or what stands in for it */
    enum source source;
    enum skip_reason skipped;
    struct key_conflict on_conflict;
    bool launch;
    bool is_default;     /* of a mapped tag, so any other source comes first */
    bool is_last_resort; /* and it is the `default` itself, or follows one: no parent's or template's value */
    bool is_the_clusters, passed_over, follows_change; /* as in struct mapping */
    bool is_source;     /* a mapped tag reads the tag in place, which would be no source once it was ours */
    bool is_tried;      /* a mapped tag looks for it in place, and goes on to its next source */
    bool is_particular; /* it is skipped on some of the group's resources, and not for the group */
};

/* Zero-initialise it. It owns its keys and values. */
struct desired {
    VEC(struct desired_tag) tags;    /* sorted by key */
    VEC(struct desired_tag) skipped; /* in the order of the sources */
    struct tagset undecided;         /* the mapped keys whose source cannot be read; they must stay as they are */
};

/* A source may be NULL only if the policy has it off. */
struct desired_sources {
    const struct nodegroup *nodegroup;
    const struct tagset *cluster_tags;
    const struct tagset *hints;   /* with their whole keys */
    bool metadata_tags;           /* the group is self-managed, and its instances show their tags in their metadata */
    struct mapping_input mapping; /* its placeholders and its tag policy hold for every source */
    enum charset charset;
};

/* Fills an empty set. False if a value needs a placeholder that is not known; the set must not be used then. */
MUST_USE bool desired_build(const struct policy *policy, const struct protection *protection,
                            const struct desired_sources *sources, struct desired *desired);

/* The same where no plan says what the other keys end up with: each is what is desired, or else what is in place. */
MUST_USE bool desired_build_unplanned(const struct policy *policy, const struct protection *protection,
                                      const struct desired_sources *sources, struct desired *desired);

/*
 * A set with `key:` sources is built in rounds, each of which settles the keys whose sources the last one did. The
 * first says whether one more would help; *undecided starts at SIZE_MAX. The second adds what the set knows to `keys`.
 */
bool desired_wants_round(const struct policy *policy, const struct desired *desired, size_t *undecided);
void desired_note_outcomes(const struct desired *desired, struct key_outcomes *keys);

/* Fills an empty set with what running resources get: they have no launch flag, and only particular skips. */
void desired_for_running(const struct desired *group, bool launch_flagged_only, struct desired *running);

/* NULL if the key is not desired. */
const struct desired_tag *desired_find(const struct desired *desired, const char *key);

void desired_done(struct desired *desired);
