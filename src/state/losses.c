#include "ekstagd/state/losses.h"

/* Seconds for which an outage cannot lift a hold by hiding the groups that caused it. */
#define MEMORY 3600.0

void losses_note(struct losses *losses, struct loss_ledger *ledger, const struct plan *plan, struct strvec *seen,
                 double now)
{
    VEC_EACH (change, &plan->changes) {
        if (!change->is_loss || !strvec_add_sorted(seen, change->key) || !strvec_add_sorted(&losses->keys, change->key))
            continue;
        losses->since = now;
        losses->cleared = false;
        ledger->changed = true;
        ledger->noted++;
    }
}

void losses_narrow(struct losses *losses, struct loss_ledger *ledger, struct strvec *seen, bool sources_known,
                   double now)
{
    if (sources_known)
        losses->known_at = now;
    if (seen->len == losses->keys.len || (!sources_known && now - losses->known_at < MEMORY))
        return;
    strvec_done(&losses->keys);
    losses->keys = TAKE(*seen);
    ledger->changed = true;
}

enum skip_reason losses_wait(const struct losses *losses, const struct loss_ledger *ledger, const struct plan *plan)
{
    VEC_EACH (change, &plan->changes)
        if (change->is_loss && !(losses->cleared && strvec_has_sorted(&losses->keys, change->key)))
            return ledger->wait;
    return SKIP_NONE;
}

void losses_forget(struct losses *losses)
{
    strvec_done(&losses->keys);
    losses->cleared = false;
}
