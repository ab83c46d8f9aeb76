/* The keys that a group would lose: an owned tag that is removed, or someone else's value that is overwritten. */
#pragma once

#include "ekstagd/core/plan.h"

/* What the guard of a target and its groups tell each other. */
struct loss_ledger {
    enum skip_reason wait; /* for losses that have not been cleared; SKIP_NONE without a limit */
    bool is_judging;       /* some are being counted, or held */
    bool changed;          /* some group's have, since the guard last looked */
    size_t noted;          /* pairs of group and key, since the configuration was loaded */
};

/* Zero-initialise it. */
struct losses {
    struct strvec keys; /* sorted */
    double since;       /* when the newest was first seen */
    double known_at;    /* when they were last worked out from all the sources */
    bool cleared;       /* the guard has let these keys go */

    size_t owned;      /* keys, on any of its resources */
    bool owned_frozen; /* it was written while the guard judged; additions must not raise the share that may go */
};

/* Adds the plan's losses to `seen`, a sorted list, and to the group's. A new key ends their clearance. */
void losses_note(struct losses *losses, struct loss_ledger *ledger, const struct plan *plan, struct strvec *seen,
                 double now);

/* Drops the keys that are not in `seen`. If a source is unread, that is put off for an hour. */
void losses_narrow(struct losses *losses, struct loss_ledger *ledger, struct strvec *seen, bool sources_known,
                   double now);

/* Why the losses of this plan must wait, or SKIP_NONE. */
enum skip_reason losses_wait(const struct losses *losses, const struct loss_ledger *ledger, const struct plan *plan);

/* Forgets the keys and their clearance. */
void losses_forget(struct losses *losses);
