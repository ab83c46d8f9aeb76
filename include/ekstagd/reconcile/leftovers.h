/* What `undo` found in no group is looked up by its id, to tell what is gone from what still has tags to undo. */
#pragma once

#include "ekstagd/reconcile/cluster_groups.h"

struct lookup;

/* Zero-initialise it. */
struct leftovers {
    bool were_sought;
    VEC(struct lookup *) lookups;
    VEC(const struct past_resource *) found;
};

/* Starts the reads, at the end of a pass. It does nothing the second time, or for another command. */
void leftovers_seek(struct leftovers *leftovers, const struct fleet *fleet);

void leftovers_findings(const struct leftovers *leftovers, finding_fn *visit, void *context);

/* Cancels what is in flight. */
void leftovers_done(struct leftovers *leftovers);
