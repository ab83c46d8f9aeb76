#include "ekstagd/state/tamper.h"

#include "ekstagd/base/text.h"

#include <math.h>

#define CONTEST_WINDOW 600.0
#define LONGEST_WAIT 3600.0
#define PEACE 3600.0

const struct tampering *tamper_find(const struct tamperings *tamperings, const char *key)
{
    VEC_EACH (tampering, tamperings)
        if (str_eq(tampering->key, key))
            return tampering;
    return NULL;
}

static void suspect(struct tamperings *tamperings, const char *key, const char *value)
{
    struct tampering *tampering = (struct tampering *)tamper_find(tamperings, key);
    if (!tampering) {
        tampering = VEC_PUSH(tamperings);
        tampering->key = xstrdup(key);
    }
    if (!tampering->suspected && !tampering->unrepaired)
        str_replace(&tampering->value, value);
    tampering->suspected |= !tampering->unrepaired;
}

static bool is_valid(const struct tag *marker)
{
    if (!marker)
        return false;
    const struct marker parsed = marker_parse(marker->value);
    return marker_is_valid(&parsed);
}

/* Another copy of ekstagd changes the marker with the tags, and removes it after the last of them. */
static bool may_be_copys_work(const struct tagset *known, const struct tagset *read, const char *owner)
{
    const struct tag *marker = marker_find(known, owner), *marker_now = marker_find(read, owner);
    if (marker_now)
        return is_valid(marker_now) && !(marker && str_eq(marker->value, marker_now->value));
    VEC_EACH (before, known)
        if (before->remembered && tagset_find(read, before->key))
            return false;
    return marker;
}

void tamper_suspect(struct tamperings *tamperings, const struct tagset *known, const struct tagset *read,
                    const char *owner)
{
    const struct tag *marker = marker_find(known, owner), *marker_now = marker_find(read, owner);
    bool is_copys_work = may_be_copys_work(known, read, owner);
    for (size_t i = 0; is_copys_work && i < tamperings->len; i++)
        free(TAKE(tamperings->items[i].value));
    VEC_EACH (before, known) {
        const struct tag *now = before->remembered ? tagset_find(read, before->key) : before;
        if (!now || !str_eq(now->value, before->value) || now->launch != before->launch)
            suspect(tamperings, before->key, is_copys_work ? NULL : before->value);
    }

    /* Another copy of ekstagd may rightly change what the marker lists, but would not break it. */
    if (is_valid(marker) && !is_valid(marker_now))
        suspect(tamperings, marker->key, NULL);
}

void tamper_suspect_at_first_sight(struct tamperings *tamperings, const struct markers *markers,
                                   const struct plan *plan)
{
    VEC_EACH (change, &plan->changes)
        if (change->action == ACTION_ADD && markers_claim(markers, marker_hash(change->key)) == CLAIM_OURS)
            suspect(tamperings, change->key, NULL);

    /* The marker shows that such a value is not ours only until a write for another key replaces it. */
    const struct marker_reading *own = &markers->own;
    VEC_EACH (tag, markers->tags)
        if (plan->is_partial && tag->remembered && marker_disproves(&own->marker, own->verified, marker_hash(tag->key)))
            suspect(tamperings, tag->key, NULL);
}

static bool needs_repair(const struct tagset *tags, const struct plan *plan, const char *key)
{
    if (str_eq(key, plan->marker_key))
        return *plan->marker && !is_valid(tagset_find(tags, key));
    VEC_EACH (change, &plan->changes)
        if (str_eq(change->key, key))
            return change->new != NULL;
    VEC_EACH (change, &plan->skipped)
        if (str_eq(change->key, key))
            return change->new != NULL && change->skipped != SKIP_CONFLICT;
    return false;
}

static void count(struct tampering *tampering, const struct timing *timing)
{
    double now = timing->now, *times = tampering->times;
    times[0] = times[1];
    times[1] = times[2];
    times[2] = now;
    tampering->unrepaired = true;
    tampering->contested |= times[0] > 0 && now - times[0] <= CONTEST_WINDOW;
    if (tampering->contested)
        tampering->wait = fmin(LONGEST_WAIT, 2 * fmax(tampering->wait, timing->interval));
    tampering->repair_at = now + tampering->wait;
}

static bool is_history(const struct tampering *tampering, double now)
{
    return !tampering->unrepaired &&
           (tampering->times[2] == 0 || now - tampering->repair_at > (tampering->contested ? PEACE : CONTEST_WINDOW));
}

bool tamper_judge(struct tamperings *tamperings, const struct timing *timing, const struct tagset *tags,
                  const struct plan *plan, bool plan_is_partial)
{

    bool delays = false;
    for (size_t i = tamperings->len; i-- > 0;) {
        struct tampering *tampering = &tamperings->items[i];
        if (!needs_repair(tags, plan, tampering->key)) {
            if (plan_is_partial && tampering->suspected)
                continue;
            tampering->unrepaired = false;
        } else if (tampering->suspected) {
            count(tampering, timing);
            delays |= tampering->contested;
        }
        tampering->suspected = false;
        if (is_history(tampering, timing->now)) {
            free(tampering->key);
            free(tampering->value);
            VEC_REMOVE(tamperings, i);
        }
    }
    return delays;
}

void tamper_note_repair(struct tamperings *tamperings, const struct step *step)
{
    VEC_EACH (tampering, tamperings)
        for (size_t i = 0; i < step->tag_count; i++)
            tampering->unrepaired &= !str_eq(step->tags[i].key, tampering->key);
}

bool tamper_awaits_repair(const struct tamperings *tamperings)
{
    VEC_EACH (tampering, tamperings)
        if (tampering->unrepaired || tampering->suspected)
            return true;
    return false;
}

void tamper_values_before(const struct tamperings *tamperings, struct tagset *values)
{
    VEC_EACH (tampering, tamperings)
        if (tampering->value && (tampering->suspected || tampering->unrepaired))
            tagset_put(values, tampering->key, tampering->value, false);
}

bool tamper_delays_repair(const struct tampering *tampering, double now)
{
    return tampering && tampering->unrepaired && now < tampering->repair_at;
}

void tamper_forget_all(struct tamperings *tamperings)
{
    VEC_EACH (tampering, tamperings) {
        free(tampering->key);
        free(tampering->value);
    }
    VEC_FREE(tamperings);
}
