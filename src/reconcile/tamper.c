#include "ekstagd/reconcile/tamper.h"

#include "ekstagd/base/text.h"
#include "ekstagd/reconcile/fleet.h"

#include <math.h>

#define CONTEST_WINDOW 600.0
#define LONGEST_WAIT 3600.0
#define PEACE 3600.0

const struct tampering *tamper_find(const struct resource *resource, const char *key)
{
    VEC_EACH (tampering, &resource->tamperings)
        if (str_eq(tampering->key, key))
            return tampering;
    return NULL;
}

static void suspect(struct resource *resource, const char *key)
{
    struct tampering *tampering = (struct tampering *)tamper_find(resource, key);
    if (!tampering) {
        tampering = VEC_PUSH(&resource->tamperings);
        tampering->key = xstrdup(key);
    }
    tampering->suspected |= !tampering->unrepaired;
}

static bool is_valid(const struct tag *marker)
{
    return marker && marker_form(marker->value) == MARKER_VALID;
}

void tamper_suspect(struct resource *resource, const struct tagset *read, const char *owner)
{
    VEC_EACH (before, &resource->tags) {
        const struct tag *now = before->remembered ? tagset_find(read, before->key) : before;
        if (!now || !str_eq(now->value, before->value) || now->launch != before->launch)
            suspect(resource, before->key);
    }

    /* Another copy of ekstagd may rightly change what the marker lists, but would not break it. */
    const struct tag *marker = markers_read(&resource->tags, owner).own;
    if (is_valid(marker) && !is_valid(tagset_find(read, marker->key)))
        suspect(resource, marker->key);
}

/* With nothing to compare with, only a key that the marker lists and the resource lacks tells of tampering. */
static void suspect_at_first_sight(struct resource *resource, const struct plan *plan)
{
    const char *marker = tagset_value(&resource->tags, plan->marker_key);
    VEC_EACH (change, &plan->changes)
        if (marker && change->action == ACTION_ADD && marker_lists(marker, marker_hash(change->key)))
            suspect(resource, change->key);
}

static bool needs_repair(const struct resource *resource, const struct plan *plan, const char *key)
{
    if (str_eq(key, plan->marker_key))
        return *plan->marker && !is_valid(tagset_find(&resource->tags, key));
    VEC_EACH (change, &plan->changes)
        if (str_eq(change->key, key))
            return change->new != NULL;
    VEC_EACH (change, &plan->skipped)
        if (str_eq(change->key, key))
            return change->new != NULL && change->skipped != SKIP_CONFLICT;
    return false;
}

static void count(struct tampering *tampering, const struct fleet *fleet)
{
    double now = loop_now(fleet->loop), *times = tampering->times;
    times[0] = times[1];
    times[1] = times[2];
    times[2] = now;
    tampering->unrepaired = true;
    tampering->contested |= times[0] > 0 && now - times[0] <= CONTEST_WINDOW;
    if (tampering->contested)
        tampering->wait = fmin(LONGEST_WAIT, 2 * fmax(tampering->wait, fleet->config->interval));
    tampering->repair_at = now + tampering->wait;
}

static bool is_history(const struct tampering *tampering, double now)
{
    return !tampering->unrepaired &&
           (tampering->times[2] == 0 || now - tampering->repair_at > (tampering->contested ? PEACE : CONTEST_WINDOW));
}

bool tamper_judge(struct resource *resource, const struct fleet *fleet, const struct plan *plan)
{
    if (!resource->reviewed)
        suspect_at_first_sight(resource, plan);

    bool delays = false;
    for (size_t i = resource->tamperings.len; i-- > 0;) {
        struct tampering *tampering = &resource->tamperings.items[i];
        if (!needs_repair(resource, plan, tampering->key)) {
            tampering->unrepaired = false;
        } else if (tampering->suspected) {
            count(tampering, fleet);
            delays |= tampering->contested;
        }
        tampering->suspected = false;
        if (is_history(tampering, loop_now(fleet->loop))) {
            free(tampering->key);
            VEC_REMOVE(&resource->tamperings, i);
        }
    }
    return delays;
}

void tamper_note_repair(struct resource *resource, const struct step *step)
{
    VEC_EACH (tampering, &resource->tamperings)
        for (size_t i = 0; i < step->tag_count; i++)
            tampering->unrepaired &= !str_eq(step->tags[i].key, tampering->key);
}

bool tamper_delays_repair(const struct tampering *tampering, double now)
{
    return tampering && tampering->unrepaired && now < tampering->repair_at;
}

void tamper_forget_all(struct resource *resource)
{
    VEC_EACH (tampering, &resource->tamperings)
        free(tampering->key);
    VEC_FREE(&resource->tamperings);
}
