/* The values that a group's Auto Scaling groups have handed to new instances, as far as this process saw. */
#pragma once

#include "ekstagd/state/resource.h"

struct inherited_tag {
    char *key, *value;
    bool owned;         /* the group's marker has the key, or had it until we removed it */
    double released_at; /* when that removal was seen */
};

/* Zero-initialise it. */
struct inherited_tags {
    VEC_FIELDS(struct inherited_tag);
};

/*
 * Looks at the Auto Scaling groups as they are cached now. Each instance that was there at `instances_done_at` has been
 * read and written. True if that changes what an instance is taken to have inherited.
 */
bool inherited_update(struct inherited_tags *inherited, const struct timing *timing, const struct resources *asgs,
                      const struct protection *protection, double instances_done_at);

/* Fills an empty set with those of an instance's tags that it inherited from a tag of ours. */
void inherited_select(const struct inherited_tags *inherited, const struct tagset *tags, struct tagset *selected);

/* Whether an instance has a tag that only its Auto Scaling group shows to be ours: of `keys`, or any with NULL. */
bool inherited_is_unclaimed(const struct inherited_tags *inherited, const struct tagset *tags,
                            const struct strvec *keys);
void inherited_done(struct inherited_tags *inherited);
