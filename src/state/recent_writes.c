#include "ekstagd/state/recent_writes.h"

#include <math.h>

/*
 * A tag that turns up with the very value and launch flag that a failed call carried is taken to come from it. That
 * holds until the first read that is late enough to be believed, and for this long at most.
 */
#define DOUBT_SPAN 60.0

struct past_write {
    struct tagset tags;
    bool deletes, outcome_unknown;
    double at;
    unsigned users;
};

struct past_write *past_write_new(const struct step *step, bool outcome_unknown, double now)
{
    struct past_write *write = NEW(struct past_write);
    *write = (struct past_write){.deletes = step->deletes, .outcome_unknown = outcome_unknown, .at = now, .users = 1};

    /* Of a call that failed, only a tag that it may have set matters: that may be left unowned. */
    size_t first = !outcome_unknown ? 0 : step->deletes ? step->tag_count : step->has_marker;
    for (const struct tag *tag = step->tags + first; tag < step->tags + step->tag_count; tag++)
        tagset_put(&write->tags, tag->key, tag->value, tag->launch);
    return write;
}

void past_write_release(struct past_write **write)
{
    if (--(*write)->users == 0) {
        tagset_done(&(*write)->tags);
        free(*write);
    }
    *write = NULL;
}

void recent_writes_add(struct recent_writes *writes, struct past_write *write)
{
    if (write->tags.len == 0)
        return;
    write->users++;
    *VEC_PUSH(writes) = write;
}

static double believed_from(const struct past_write *write, const struct timing *timing)
{
    return write->at + fmin(timing->interval, LONGEST_READ_LAG);
}

double recent_writes_believed_from(const struct recent_writes *writes, const struct timing *timing)
{
    return writes->len > 0 ? believed_from(writes->items[writes->len - 1], timing) : 0;
}

bool recent_writes_are_past(const struct recent_writes *writes, const struct timing *timing, double began)
{
    VEC_EACH (write, writes)
        if ((*write)->outcome_unknown || began < believed_from(*write, timing))
            return false;
    return true;
}

static bool is_superseded(const struct recent_writes *writes, struct past_write *const *write, const char *key)
{
    while (++write < writes->items + writes->len)
        if (!(*write)->outcome_unknown && tagset_find(&(*write)->tags, key))
            return true;
    return false;
}

static void claim_what_shows(const struct recent_writes *writes, struct past_write *const *write, struct tagset *tags)
{
    VEC_EACH (sent, &(*write)->tags) {
        struct tag *tag = tagset_find(tags, sent->key);
        if (tag && tag_equal(tag, sent) && !is_superseded(writes, write, sent->key))
            tag->remembered = true;
    }
}

static void apply(const struct past_write *write, struct tagset *tags)
{
    VEC_EACH (sent, &write->tags) {
        if (write->deletes)
            tagset_remove(tags, sent->key);
        else
            tagset_put(tags, sent->key, sent->value, sent->launch);
    }
}

void recent_writes_correct(struct recent_writes *writes, const struct timing *timing, struct tagset *tags, double began)
{
    VEC_EACH (write, writes) {
        if ((*write)->outcome_unknown && began < (*write)->at + DOUBT_SPAN)
            claim_what_shows(writes, write, tags);
        else if (!(*write)->outcome_unknown && began < believed_from(*write, timing))
            apply(*write, tags);
    }
    while (writes->len > 0 && began >= believed_from(writes->items[0], timing)) {
        past_write_release(&writes->items[0]);
        VEC_REMOVE(writes, 0);
    }
    if (writes->len == 0)
        VEC_FREE(writes);
}

double recent_writes_certain_at(const struct recent_writes *writes, const struct timing *timing, const char *marker)
{
    double certain_at = 0;
    VEC_EACH (write, writes)
        if ((*write)->outcome_unknown)
            VEC_EACH (sent, &(*write)->tags)
                if (!marker_lists(marker, marker_hash(sent->key)) && !is_superseded(writes, write, sent->key))
                    certain_at = believed_from(*write, timing);
    return certain_at;
}

void recent_writes_done(struct recent_writes *writes)
{
    VEC_EACH (write, writes)
        past_write_release(write);
    VEC_FREE(writes);
}
