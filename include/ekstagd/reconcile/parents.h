/* What a resource's parent will have for each mapped key, once the parent's own plan is carried out. */
#pragma once

#include "ekstagd/reconcile/group.h"

/* Set the two functions, and zero the rest. End it with plan_done. */
struct parent_work {
    /* A parent is planned as if there were no limit on losses. The first gives NULL if it is not planned at all. */
    const struct desired *(*desire)(const struct resource *parent);
    void (*make_plan)(const struct group *group, const struct resource *parent, const struct desired *desired,
                      struct plan *plan);

    /* Kept, or the work would multiply with each key and round. */
    const struct desired *desired;
    struct plan plan;
    bool is_planned;
};

/* Fills `foreseen` for the keys that need the parent, given the rest of the resource's `mapping`. */
void parents_foresee(const struct group *group, const struct resource *resource, const struct mapping_input *mapping,
                     struct parent_work *work, struct key_outcomes *foreseen);
