#include "sim/history.h"

#include "sim/clock.h"
#include "sim/membership.h"
#include "sim/outages.h"
#include "sim/report.h"
#include "sim/settings.h"
#include "sim/windows.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

unsigned processes[MOST_COPIES];

unsigned process_slot(unsigned process)
{
    unsigned slot = 0;
    while (slot < MOST_COPIES && (process == 0 || processes[slot] != process))
        slot++;
    return slot;
}

bool history_is_owned(const struct sim_resource *resource, enum key key)
{
    const struct history *history = &resource->keys[key];
    bool is_remembered =
        history->author == LOOSE && history->writer_knows && process_slot(history->writer) < MOST_COPIES;
    return resource->tags.values[key] && (resource->tags.listed[key] || is_remembered);
}

bool history_was_ours_since(const struct sim_resource *resource, enum key key, double moment)
{
    const struct history *history = &resource->keys[key];
    return history->ours_until >= moment || resource->tags.listed[key] ||
           (resource->tags.values[key] && (history->author >= OURS || history->passes_for_ours));
}

double history_team_held_until(const struct sim_resource *resource, enum value value)
{
    enum value present = resource->tags.values[KEY_TEAM];
    if (present == value ||
        (!value && (present == VALUE_EMPTY || history_was_ours_since(resource, KEY_TEAM, INFINITY))))
        return resource->ended_at > 0 ? resource->ended_at : clock_now();
    return resource->team_held_until[value];
}

static void before_change(struct sim_resource *resource)
{
    for (enum value value = ABSENT; value < VALUE_COUNT; value++)
        resource->team_held_until[value] = history_team_held_until(resource, value);
    EACH_KEY (key)
        if (history_was_ours_since(resource, key, INFINITY))
            resource->keys[key].ours_until = clock_now();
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

struct tags write_result(const struct write *write, const struct sim_resource *resource)
{
    struct tags after = resource->tags;
    EACH_KEY (key) {
        if (write->names[key]) {
            after.values[key] = write->tags.values[key];
            after.launch[key] = write->tags.launch[key];
        }
    }
    if (write->names_marker) {
        memcpy(after.marker, write->tags.marker, sizeof after.marker);
        memcpy(after.mention, write->tags.mention, sizeof after.mention);
        memcpy(after.listed, write->tags.listed, sizeof after.listed);
        after.marker_launch = write->tags.marker_launch;
        after.marker_is_copy = after.only_launch_keys = false;
    }
    tags_update_listed(&after);
    return after;
}

void history_apply_write(struct sim_resource *resource, const struct write *write, bool confirmed, bool partial)
{
    if (write->names[KEY_UNIT])
        resource->unit_written_at = clock_now();
    /* With no conditional write, two processes can each overwrite the other's marker. */
    if (resource->writer != write->process)
        resource->touched_at = fmax(resource->touched_at, resource->written_at);
    resource->writer = write->process;
    resource->written_at = clock_now();

    before_change(resource);
    struct tags after = write_result(write, resource);
    if (write->names_marker)
        history_note_mended(&resource->marker);
    EACH_KEY (key) {
        struct history *history = &resource->keys[key];
        if (write->names[key]) {
            if (resource->tags.values[key] && (!confirmed || processes[MOST_COPIES - 1]))
                strike(history);
            history->writer = write->process;
            history->writer_knows = confirmed;
            history->differs_since = history->due_at = 0;
        } else if (after.listed[key] && history->author < OURS) {
            history->writer = 0;
        }
        if (write->names[key] || (write->names_marker && after.listed[key]))
            history->author = OURS;

        /* Promise 4: whenever a process is killed, the marker lists every tag of ours that it has not handed back. */
        if (after.values[key] && history->author == OURS && !after.listed[key]) {
            if (after.values[key] == history->given || (key == KEY_TEAM && tags_fail_check(&resource->tags, key)))
                history->writer = 0;
            else if (!partial && resource->touched_at < write->horizon)
                broken("orphan: %s is on %s, and the marker does not list it", key_name(key), resource->id);
            history->author = LOOSE;
        }
    }
    sim_resource_change(resource, &after);
}

static bool shows(const struct sim_resource *resource, const struct attempt *attempt)
{
    return resource->tags.values[attempt->key] == attempt->value &&
           resource->tags.launch[attempt->key] == attempt->launch;
}

static void doubt_foreign_tags(struct sim_resource *resource)
{
    for (size_t i = resource->attempts.len; i-- > 0;) {
        const struct attempt *attempt = &resource->attempts.items[i];
        if (process_slot(attempt->process) == MOST_COPIES || clock_now() > attempt->failed_at + DOUBT)
            VEC_REMOVE(&resource->attempts, i);
        else
            resource->keys[attempt->key].passes_for_ours |= shows(resource, attempt);
    }
}

void history_note_doubt(struct sim_resource *resource, const struct write *write, double failed_at)
{
    EACH_KEY (key)
        if (write->names[key] && write->tags.values[key])
            *VEC_PUSH(&resource->attempts) =
                (struct attempt){write->process, key, write->tags.values[key], write->tags.launch[key], failed_at};
    doubt_foreign_tags(resource);
}

void history_note_refusal(struct sim_resource *resource, const struct write *write)
{
    EACH_KEY (key) {
        if (!write->names[key])
            continue;
        resource->keys[key].refused_at = clock_now();
        resource->group->was_refused[key][write->tags.values[key]] |= resource->type == SIM_INSTANCE;
    }
}

void history_note_read(struct sim_resource *resource, unsigned process, double began, double at)
{
    struct last_read *read = &resource->seen[process_slot(process)];
    *read = (struct last_read){process, fmax(at, read->at), fmax(began, read->began)};
    for (size_t i = resource->attempts.len; i-- > 0;) {
        const struct attempt *attempt = &resource->attempts.items[i];
        if (attempt->process != process || began < attempt->failed_at + DISBELIEF)
            continue;
        struct history *history = &resource->keys[attempt->key];
        if (history->writer == process && shows(resource, attempt) && at < attempt->failed_at + DOUBT)
            history->writer_knows = true;
        VEC_REMOVE(&resource->attempts, i);
    }
}

static void give_template_tags(struct sim_resource *part)
{
    const struct sim_group *group = part->group;
    if (group->versions.len == 0)
        return;
    part->version = part->type == SIM_INSTANCE ? (unsigned)group->versions.len : 0;
    EACH_KEY (key) {
        enum value value = group->versions.items[group->versions.len - 1].values[part->type][key];
        part->tags.values[key] = (uint8_t)value;
        part->keys[key] = (struct history){.given = value, .is_owed = value, .appeared_at = clock_now()};
    }
}

/* A copy is ours only if we wrote the very value that it has. */
static void copy_tag(const struct sim_resource *original, enum key key, struct sim_resource *copy, struct tags *tags)
{
    const struct history *origin = &original->keys[key];
    struct history *history = &copy->keys[key];
    tags->values[key] = original->tags.values[key];
    tags->launch[key] = copy->type == SIM_ASG && original->tags.launch[key];
    bool is_ours = (origin->author != FOREIGN || origin->passes_for_ours) && tags->values[key] != VALUE_TAMPERED;
    history->author = is_ours ? COPIED : FOREIGN;
    history->appeared_at = clock_now();
    history->differs_since = history->due_at = 0;
}

static void copy_marker(const struct sim_resource *original, const struct sim_resource *copy, struct tags *tags)
{
    char origin[HASH_LENGTH];
    sim_resource_origin(copy, origin);
    tags_set_marker(tags, original->tags.marker);
    tags->marker_is_copy = strncmp(tags->marker + 2, origin, ORIGIN_LENGTH) != 0;
    tags->marker_launch = copy->type == SIM_ASG && original->tags.marker_launch;
    tags->only_launch_keys = copy->type != SIM_ASG && (original->type == SIM_ASG || original->tags.only_launch_keys);
    tags_update_listed(tags);
}

/* Where nothing has disturbed a group, a new instance can show which of its tags we wrote. */
static void check_inheritance(const struct sim_resource *asg, const struct sim_resource *instance)
{
    bool is_calm = outages_are_past() && !processes[MOST_COPIES - 1] && asg->touched_at < asg->written_at - BACK_OFF;
    EACH_KEY (key)
        is_calm &= !asg->keys[key].struck && asg->keys[key].author != LOOSE;
    EACH_KEY (key) {
        bool is_wanted =
            asg->tags.values[key] == settings_wish(&settings, asg, key).value && !settings_protect(&settings, key);
        if (is_calm && is_wanted && instance->keys[key].author == COPIED && asg->tags.listed[key] &&
            !instance->tags.listed[key])
            broken("orphan: %s inherits %s, and no marker that vouches for it", instance->id, key_name(key));
    }
}

#define IMAGE_SNAPSHOT 0xa11ce000

struct sim_resource *history_launch_node(struct sim_group *group)
{
    struct sim_resource *instance = sim_resource_create(group, SIM_INSTANCE, NULL);
    give_template_tags(instance);
    struct sim_resource *disk = sim_resource_create(group, SIM_VOLUME, instance);
    disk->restored_from = IMAGE_SNAPSHOT;
    give_template_tags(disk);
    give_template_tags(sim_resource_create(group, SIM_INTERFACE, instance));
    const struct sim_resource *asg = group->asg;
    if (!asg)
        return instance;
    EACH_KEY (key)
        if (asg->tags.values[key] && asg->tags.launch[key])
            copy_tag(asg, key, instance, &instance->tags);
    if (asg->tags.marker_launch)
        copy_marker(asg, instance, &instance->tags);
    check_inheritance(asg, instance);

    /* Our tag is off the group for now, and the template's has its very value. */
    EACH_KEY (key)
        instance->keys[key].passes_for_ours = instance->keys[key].author == FOREIGN && instance->tags.listed[key] &&
                                              asg->tags.listed[key] && !asg->tags.launch[key];
    return instance;
}

static void touch(struct sim_resource *resource, const struct tags *tags)
{
    resource->touched_at = clock_now();
    sim_resource_change(resource, tags);
}

static void set_tag(struct sim_resource *resource, enum key key, enum value value, bool launch)
{
    struct tags tags = resource->tags;
    tags.values[key] = (uint8_t)value;
    tags.launch[key] = launch;
    tags_update_listed(&tags);
    resource->keys[key].is_owed &= value != ABSENT;
    resource->keys[key].differs_since = resource->keys[key].due_at = 0;
    touch(resource, &tags);
}

/* A key is a process's own while the marker lists it, and until it has seen it gone. Even a new one's read may lag. */
static bool is_still_claimed(const struct sim_resource *resource, enum key key)
{
    double ours_until = resource->keys[key].ours_until;
    for (unsigned slot = 0; slot < MOST_COPIES; slot++)
        if (processes[slot] && ours_until > 0 && resource->seen[slot].began < ours_until + DISBELIEF)
            return true;
    return clock_now() < ours_until + cloud.read_lag;
}

void history_set_own_tag(struct sim_resource *resource, enum key key, enum value value, bool launch)
{
    struct history *history = &resource->keys[key];
    before_change(resource);
    history->author = FOREIGN;
    history->writer = 0;
    history->appeared_at = clock_now();
    history->passes_for_ours = is_still_claimed(resource, key);
    if (history->passes_for_ours)
        strike(history);
    set_tag(resource, key, value, launch);
    history->passes_for_ours |= resource->tags.listed[key];
    doubt_foreign_tags(resource);
}

void history_copy_tags(const struct sim_resource *original, struct sim_resource *copy, const struct tags *taken)
{
    if (*copy->tags.marker)
        history_break_marker(copy, "");
    before_change(copy);
    struct tags tags = copy->tags;
    EACH_KEY (key) {
        struct history *history = &copy->keys[key];
        if (!taken->values[key])
            continue;
        copy_tag(original, key, copy, &tags);
        if (taken->values[key] != tags.values[key] || !*taken->marker)
            history->author = FOREIGN;
        tags.values[key] = taken->values[key];
        history->writer = 0;
        history->passes_for_ours = is_still_claimed(copy, key);
        if (history->passes_for_ours)
            strike(history);
    }
    if (*taken->marker)
        copy_marker(original, copy, &tags);
    EACH_KEY (key)
        copy->keys[key].passes_for_ours |= tags.listed[key] && copy->keys[key].author == FOREIGN;
    touch(copy, &tags);
    doubt_foreign_tags(copy);
}

/* As a daemon with the same `owner` would. */
void history_tag_as_another_cluster(struct sim_resource *resource, enum key key, enum value value)
{
    char origin[HASH_LENGTH], hash[HASH_LENGTH], check[HASH_LENGTH], text[MARKER_SIZE];
    snprintf(text, sizeof text, "%s=%s", key_name(key), value_name(key, value));
    marker_text_hash(text, check);
    marker_text_hash(key_name(key), hash);
    sim_resource_origin(resource, origin);
    snprintf(text, sizeof text, "2:%.3s%.5s.%.4s", origin, hash, check);
    tags_set_marker(&resource->tags, text);
    resource->tags.values[key] = (uint8_t)value;
    resource->keys[key].author = COPIED;
}

void history_share(struct sim_resource *resource, enum cluster cluster)
{
    membership_note_change();
    struct tags tags = resource->tags;
    tags.naming[cluster] = AS_SHARED;
    touch(resource, &tags);
}

void history_tamper(struct sim_resource *resource, enum key key, enum value value, bool launch)
{
    before_change(resource);
    strike(&resource->keys[key]);
    set_tag(resource, key, value, launch);
}

void history_break_marker(struct sim_resource *resource, const char *marker)
{
    before_change(resource);
    struct tags tags = resource->tags;
    EACH_KEY (key)
        if (tags.listed[key])
            resource->keys[key].author = LOOSE;
    tags_set_marker(&tags, marker);
    tags.marker_launch = false;
    strike(&resource->marker);
    touch(resource, &tags);
}

void history_set_padding(struct sim_resource *resource, unsigned count)
{
    struct tags tags = resource->tags;
    tags.padding = (uint8_t)count;
    touch(resource, &tags);
}

void history_set_pause(struct sim_resource *asg, bool paused)
{
    struct tags tags = asg->tags;
    tags.paused = paused;
    asg->paused_at = clock_now();
    touch(asg, &tags);
}
