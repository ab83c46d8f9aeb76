#include "sim/history.h"

#include "sim/clock.h"
#include "sim/report.h"
#include "sim/windows.h"

#include <math.h>
#include <string.h>

unsigned processes[MOST_COPIES];

unsigned process_slot(unsigned process)
{
    unsigned slot = 0;
    while (slot < MOST_COPIES && (process == 0 || processes[slot] != process))
        slot++;
    return slot;
}

bool history_is_remembered(const struct history *history)
{
    return history->writer_knows && process_slot(history->writer) < MOST_COPIES;
}

bool history_was_ours_since(const struct thing *thing, enum key key, double moment)
{
    const struct history *history = &thing->keys[key];
    return history->ours_until >= moment || thing->tags.listed[key] ||
           (thing->tags.values[key] && (history->provenance >= OURS || history->passes_for_ours));
}

static void before_change(struct thing *thing)
{
    EACH_KEY (key)
        if (history_was_ours_since(thing, key, INFINITY))
            thing->keys[key].ours_until = clock_now();
}

/* To some process this may look as if its tag had been changed back. */
static void strike(struct history *history)
{
    if (history->struck)
        return;
    history->struck = true;
    history->struck_at = clock_now();
    history->contested = history->contested ? clock_now() - history->mended_at[1] <= PEACE + KEY_BACK_OFF
                                            : clock_now() - history->mended_at[0] <= CONTEST;
}

void history_note_mended(struct history *history)
{
    history->differs_since = history->due_at = 0;
    if (!TAKE(history->struck))
        return;
    history->mended_at[0] = history->mended_at[1];
    history->mended_at[1] = clock_now();
}

struct tags write_result(const struct write *write, const struct thing *thing)
{
    struct tags after = thing->tags;
    EACH_KEY (key) {
        if (write->names[key]) {
            after.values[key] = write->tags.values[key];
            after.launch[key] = write->tags.launch[key];
        }
    }
    if (write->names_marker) {
        memcpy(after.marker, write->tags.marker, sizeof after.marker);
        memcpy(after.listed, write->tags.listed, sizeof after.listed);
    }
    return after;
}

void history_apply_write(struct thing *thing, const struct write *write, bool confirmed, bool partial)
{
    /* With no conditional write, two processes can each overwrite the other's marker. */
    if (thing->writer != write->process)
        thing->touched_at = fmax(thing->touched_at, thing->written_at);
    thing->writer = write->process;
    thing->written_at = clock_now();

    before_change(thing);
    struct tags after = write_result(write, thing);
    if (write->names_marker)
        history_note_mended(&thing->marker);
    EACH_KEY (key) {
        struct history *history = &thing->keys[key];
        if (write->names[key]) {
            if (thing->tags.values[key] && (!confirmed || processes[MOST_COPIES - 1]))
                strike(history);
            history->writer = write->process;
            history->writer_knows = confirmed;
            history->outdated_at = history->differs_since = history->due_at = 0;
        } else if (after.listed[key] && history->provenance < OURS) {
            history->writer = 0;
        }
        if (write->names[key] || after.listed[key])
            history->provenance = OURS;

        /* Promise 4: whenever a process is killed, the marker lists every tag of ours. */
        if (after.values[key] && history->provenance == OURS && !after.listed[key]) {
            if (!partial && thing->touched_at < write->horizon)
                broken("orphan: %s is on %s, and the marker does not list it", key_name(key), thing->id);
            history->provenance = LOOSE;
        }
    }
    thing_change(thing, &after);
}

static bool shows(const struct thing *thing, const struct attempt *attempt)
{
    return thing->tags.values[attempt->key] == attempt->value && thing->tags.launch[attempt->key] == attempt->launch;
}

static void doubt_foreign_tags(struct thing *thing)
{
    for (size_t i = thing->attempts.len; i-- > 0;) {
        const struct attempt *attempt = &thing->attempts.items[i];
        if (process_slot(attempt->process) == MOST_COPIES || clock_now() > attempt->failed_at + DOUBT)
            VEC_REMOVE(&thing->attempts, i);
        else
            thing->keys[attempt->key].passes_for_ours |= shows(thing, attempt);
    }
}

void history_note_doubt(struct thing *thing, const struct write *write, double failed_at)
{
    EACH_KEY (key)
        if (write->names[key] && write->tags.values[key])
            *VEC_PUSH(&thing->attempts) =
                (struct attempt){write->process, key, write->tags.values[key], write->tags.launch[key], failed_at};
    doubt_foreign_tags(thing);
}

void history_note_refusal(struct thing *thing, const struct write *write)
{
    EACH_KEY (key) {
        struct history *history = &thing->keys[key];
        if (write->names[key])
            history->refused_at = clock_now();
        if (history->provenance == INHERITED)
            history->writer = 0;
    }
}

void history_note_sighting(struct thing *thing, unsigned process, double began, double at)
{
    struct sighting *sighting = &thing->seen[process_slot(process)];
    *sighting = (struct sighting){process, fmax(at, sighting->at), fmax(began, sighting->began)};
    for (size_t i = thing->attempts.len; i-- > 0;) {
        const struct attempt *attempt = &thing->attempts.items[i];
        if (attempt->process != process || began < attempt->failed_at + DISBELIEF)
            continue;
        struct history *history = &thing->keys[attempt->key];
        if (history->writer == process && shows(thing, attempt) && at < attempt->failed_at + DOUBT)
            history->writer_knows = true;
        VEC_REMOVE(&thing->attempts, i);
    }
}

struct thing *history_launch_node(struct sim_group *group)
{
    struct thing *instance = thing_create(group, THING_INSTANCE, NULL);
    thing_create(group, THING_VOLUME, instance);
    thing_create(group, THING_INTERFACE, instance);
    const struct thing *asg = group->asg;
    EACH_KEY (key) {
        if (!asg || !asg->tags.values[key] || !asg->tags.launch[key])
            continue;
        const struct history *origin = &asg->keys[key];
        instance->tags.values[key] = asg->tags.values[key];
        instance->keys[key] = (struct history){.provenance = INHERITED,
                                               .appeared_at = clock_now(),
                                               .writer = origin->provenance == OURS ? origin->writer : 0,
                                               .writer_knows = origin->writer_knows && !origin->struck};
    }
    return instance;
}

static void touch(struct thing *thing, const struct tags *tags)
{
    thing->touched_at = clock_now();
    thing_change(thing, tags);
}

static void set_tag(struct thing *thing, enum key key, enum value value, bool launch)
{
    struct tags tags = thing->tags;
    tags.values[key] = (uint8_t)value;
    tags.launch[key] = launch;
    thing->keys[key].differs_since = thing->keys[key].due_at = 0;
    touch(thing, &tags);
}

/* A key is a process's own while the marker lists it, and until it has seen it gone. */
static bool is_still_claimed(const struct thing *thing, enum key key)
{
    double ours_until = thing->keys[key].ours_until;
    for (unsigned slot = 0; slot < MOST_COPIES; slot++)
        if (processes[slot] && ours_until > 0 && thing->seen[slot].began < ours_until + DISBELIEF)
            return true;
    return false;
}

void history_set_own_tag(struct thing *thing, enum key key, enum value value, bool launch)
{
    struct history *history = &thing->keys[key];
    before_change(thing);
    history->provenance = FOREIGN;
    history->writer = 0;
    history->appeared_at = clock_now();
    history->passes_for_ours = is_still_claimed(thing, key);
    if (history->passes_for_ours)
        strike(history);
    set_tag(thing, key, value, launch);
    doubt_foreign_tags(thing);
}

void history_tamper(struct thing *thing, enum key key, enum value value, bool launch)
{
    before_change(thing);
    strike(&thing->keys[key]);
    set_tag(thing, key, value, launch);
}

void history_break_marker(struct thing *thing, const char *marker)
{
    before_change(thing);
    struct tags tags = thing->tags;
    EACH_KEY (key)
        if (tags.listed[key])
            thing->keys[key].provenance = LOOSE;
    tags_set_marker(&tags, marker);
    strike(&thing->marker);
    touch(thing, &tags);
}

void history_set_padding(struct thing *thing, unsigned count)
{
    struct tags tags = thing->tags;
    tags.padding = (uint8_t)count;
    touch(thing, &tags);
}

void history_set_pause(struct thing *asg, bool paused)
{
    struct tags tags = asg->tags;
    tags.paused = paused;
    asg->paused_at = clock_now();
    touch(asg, &tags);
}
