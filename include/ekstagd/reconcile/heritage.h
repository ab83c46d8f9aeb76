/* The values that a group's Auto Scaling groups have handed to new instances, as far as this process saw. */
#pragma once

#include "ekstagd/core/tagset.h"

struct group;

struct heirloom {
    char *key, *value;
    bool owned;         /* the group's marker has the key, or had it until we removed it */
    double released_at; /* when that removal was seen */
};

struct heritage {
    VEC_FIELDS(struct heirloom);
};

/* Looks at the group's Auto Scaling groups as they are cached now. */
void heritage_update(struct group *group);

/* Fills an empty set with those of an instance's tags that it inherited from a tag of ours. */
void heritage_select(const struct heritage *heritage, const struct tagset *instance_tags, struct tagset *inherited);

/*
 * Whether an instance has a tag that only its Auto Scaling group shows to be ours, and waits to be written after a
 * passing failure. That group must wait too. A denial may last for ever, so it holds nothing up.
 */
bool heritage_awaits_claim(const struct group *group);

void heritage_done(struct heritage *heritage);
