/* Whose a key is, by the markers on a resource. */
#pragma once

#include "ekstagd/core/marker.h"

/* Borrows from the tag set that it was read from. */
struct markers {
    const struct tag *first; /* they are neighbours, in the order of their owners' names */
    size_t count;
    const struct tag *own; /* NULL if absent */
    bool any_invalid;
    bool newer_format; /* any of them: the resource is read-only */
};

enum claim {
    CLAIM_NONE,
    CLAIM_OURS,
    CLAIM_RIVAL,
};

struct markers markers_read(const struct tagset *tags, const char *owner);

/* The marker that has the key, or NULL. Ours has it only if no owner that sorts earlier lists it too. */
const struct tag *markers_holder(const struct markers *markers, struct key_hash hash);
enum claim markers_claim(const struct markers *markers, struct key_hash hash);

/* Whether another owner's marker lists it, even one that ours comes before. */
bool markers_rival_lists(const struct markers *markers, struct key_hash hash);

/* Remembers each tag that our marker has, and forgets each that a rival's has or that shares its hash. */
void ownership_remember(struct tagset *tags, const char *owner);
