/* The tags of volumes that have just been deleted. A last snapshot is often first seen only after that. */
#pragma once

#include "ekstagd/core/tagset.h"

struct former_parent {
    char *id;
    struct tagset tags;
    double until;
};

/* Zero-initialise it. Sorted by id. */
struct former_parents {
    VEC_FIELDS(struct former_parent);
    double next_expiry;
};

/* Takes the tags, and keeps them for `span` at least. */
void former_parents_add(struct former_parents *parents, const char *id, struct tagset *tags, double now, double span);

/* NULL if there is none. `id` may be NULL. */
const struct tagset *former_parents_find(const struct former_parents *parents, const char *id);
void former_parents_done(struct former_parents *parents);
