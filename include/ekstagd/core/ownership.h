/*
 * Whose a key is, by the markers on a resource. One that was written for the resource has every key that it lists. A
 * copy has those whose values its checks prove; and from an Auto Scaling group to anything else, only the launch keys.
 */
#pragma once

#include "ekstagd/core/kinds.h"
#include "ekstagd/core/marker.h"

/* All that tells a resource from one that its tags may have been copied from. */
struct provenance {
    enum resource_type type;
    const char *region, *id;
    const char *restored_from; /* a volume's snapshot; may be NULL */
    bool was_a_disk;           /* as far as this process knows */
};

struct marker_origin origin_of(const struct provenance *provenance, const struct tagset *tags);

/*
 * Whether a persistent volume was a node's disk. Its origin says so from then on. A restored copy has the disk's marker
 * too, but comes from another snapshot than the marker names.
 */
bool origin_is_a_former_disk(const struct provenance *provenance, const struct tagset *tags);

/* One owner's marker, as it stands on one resource. */
struct marker_reading {
    const struct tag *tag; /* NULL if absent */
    struct marker marker;
    bool is_copy;
    bool launch_keys_only;
    uint64_t verified; /* see marker_verify */
};

/* Borrows from the tag set that it was read from. */
struct markers {
    const struct tagset *tags;
    struct marker_origin here;
    const struct tag *first; /* they are neighbours, in the order of their owners' names */
    size_t count;
    struct marker_reading own;
    bool newer_format; /* any of them: the resource is read-only */
};

enum claim {
    CLAIM_NONE,
    CLAIM_OURS,
    CLAIM_RIVAL,
};

/* That owner's marker, or NULL. */
const struct tag *marker_find(const struct tagset *tags, const char *owner);

struct markers markers_read(const struct tagset *tags, const char *owner, struct marker_origin here);

/* The marker that has the key, or NULL. Ours has it only if no owner that sorts earlier has it too. */
const struct tag *markers_holder(const struct markers *markers, struct key_hash hash);
enum claim markers_claim(const struct markers *markers, struct key_hash hash);

/* Whether another owner's marker has it, even one that ours comes before. */
bool markers_rival_lists(const struct markers *markers, struct key_hash hash);

/* Whether we found the key absent from a node, so that it covers no launch template's value. Format 1 does not say. */
bool markers_hide_nothing(const struct markers *markers, struct key_hash hash);

/* Remembers each tag that our marker has, and forgets each that a rival's has or that shares its hash. */
void ownership_remember(struct tagset *tags, const char *owner, struct marker_origin here);
