#include "support/planning_trial.h"

#include "ekstagd/base/text.h"

void copy_tags(const struct tagset *from, struct tagset *to)
{
    VEC_EACH (tag, from)
        tagset_put(to, tag->key, tag->value, tag->launch)->remembered = tag->remembered;
}

void trial_read_markers(struct trial *trial)
{
    for (enum case_owner owner = 0; owner < OWNER_COUNT; owner++) {
        struct marker *marker = &trial->markers[owner];
        *marker = marker_parse(tagset_value(&trial->tags, case_marker_keys[owner]));
        trial->verified[owner] = marker->form == MARKER_CURRENT ? marker_verify(marker, &trial->tags) : 0;
    }
}

void trial_start(struct trial *trial, const struct planning_case *drawn)
{
    *trial = (struct trial){.drawn = drawn, .protection = planning_case_protection(drawn)};
    planning_case_desire(drawn, &trial->desired);
    copy_tags(&drawn->in_place, &trial->tags);
    trial_read_markers(trial);
    const struct record *record = &drawn->records[OWNER_MAIN];
    VEC_EACH (tag, &trial->tags) {
        if (trial_owns(trial, tag))
            strvec_add(&trial->ours, tag->key);
        const struct deed *deed = trial_deed(trial, OWNER_MAIN, tag->key);
        const char *wrote = record->kind == RECORD_FORMAT_1 ? tag->value : deed ? deed->value : NULL;
        if (wrote)
            tagset_put(&trial->wrote, tag->key, wrote, false);
    }
}

void trial_done(struct trial *trial)
{
    desired_done(&trial->desired);
    tagset_done(&trial->tags);
    tagset_done(&trial->wrote);
    strvec_done(&trial->ours);
}

void trial_plan(const struct trial *trial, const struct tagset *tags, struct plan *plan)
{
    struct plan_input input = planning_case_input(trial->drawn);
    input.desired = &trial->desired;
    input.in_place = tags;
    input.protection = &trial->protection;
    plan_make(&input, plan);
}

const struct deed *trial_deed(const struct trial *trial, enum case_owner owner, const char *key)
{
    const struct record *record = &trial->drawn->records[owner];
    VEC_EACH (deed, record)
        if (record->kind != RECORD_NONE && str_eq(deed->key, key))
            return deed;
    return NULL;
}

static bool lists(const struct trial *trial, enum case_owner owner, const char *key)
{
    const struct marker *marker = &trial->markers[owner];
    return marker->form && marker_list_of(marker, marker_hash(key)) != LIST_NONE;
}

bool trial_lists(const struct trial *trial, const char *key)
{
    return lists(trial, OWNER_MAIN, key);
}

static bool vouches(const struct trial *trial, enum case_owner owner, const char *key)
{
    return marker_is_among(&trial->markers[owner], trial->verified[owner], marker_hash(key));
}

bool trial_vouches(const struct trial *trial, const char *key)
{
    return vouches(trial, OWNER_MAIN, key);
}

bool trial_has(const struct trial *trial, enum case_owner owner, const char *key)
{
    const struct record *record = &trial->drawn->records[owner];
    if (!lists(trial, owner, key))
        return false;
    if (!record_is_copy(record) || (owner == OWNER_MAIN && trial->marked))
        return true;

    const struct deed *deed = trial_deed(trial, owner, key);
    if (!deed || !deed->value || !str_eq(deed->value, tagset_value(&trial->tags, key)))
        return false;
    if (record->kind == RECORD_COPIED_FROM_ASG && trial->drawn->place != PLACE_ASG && deed->list != LIST_COVERING)
        return false;

    /* An untouched tag is lost with an edited one that shares its check. */
    return (!keys_share_checks(record->len) && !str_after(key, "twin-")) || vouches(trial, owner, key);
}

bool trial_is_rivals(const struct trial *trial, const char *key)
{
    return trial_has(trial, OWNER_EARLIER, key) ||
           (trial_has(trial, OWNER_LATER, key) && !trial_has(trial, OWNER_MAIN, key));
}

bool trial_owns(const struct trial *trial, const struct tag *tag)
{
    return (tag->remembered || trial_has(trial, OWNER_MAIN, tag->key)) && !trial_is_rivals(trial, tag->key) &&
           !key_is_reserved(&trial->protection, tag->key);
}

bool trial_may_take(const struct trial *trial, const char *key)
{
    const struct tag *tag = tagset_find(&trial->tags, key);
    const struct desired_tag *wanted = desired_find(&trial->desired, key);
    enum on_conflict rule = trial->drawn->on_conflict;
    if (trial_is_rivals(trial, key) || key_is_protected(&trial->protection, key))
        return false;
    if (!tag || strvec_contains(&trial->ours, key))
        return true;
    if (!wanted || rule == CONFLICT_KEEP)
        return false;
    return str_eq(tag->value, wanted->value) || (rule == CONFLICT_OVERWRITE && !(wanted->is_default && *tag->value));
}

bool trial_is_held(const struct trial *trial, const char *key, const char *value)
{
    VEC_EACH (hold, &trial->drawn->holds)
        if (str_eq(hold->key, key) && str_eq(hold->value, value))
            return true;
    return false;
}

static bool are_twins(const char *key, const char *other)
{
    if (!str_after(other, "twin-") || str_eq(key, other))
        return false;
    return key_hash_compare((struct key_hash[]){marker_hash(key)}, (struct key_hash[]){marker_hash(other)}) == 0;
}

bool has_twin_in(const struct tagset *tags, const char *key)
{
    if (!str_after(key, "twin-"))
        return false;
    VEC_EACH (tag, tags)
        if (are_twins(key, tag->key))
            return true;
    return false;
}

bool trial_shares_check_with_twin(const struct trial *trial, const char *key)
{
    VEC_EACH (deed, &trial->drawn->records[OWNER_MAIN])
        if (str_after(key, "twin-") && are_twins(key, deed->key))
            return true;
    return false;
}

bool trial_has_twin(const struct trial *trial, const char *key)
{
    if (!str_after(key, "twin-"))
        return false;
    VEC_EACH (tag, &trial->desired.tags)
        if (are_twins(key, tag->key))
            return true;
    return has_twin_in(&trial->drawn->in_place, key);
}
