#include "support/planning_case.h"

#include "ekstagd/base/text.h"

#include <stdio.h>
#include <string.h>

#define PLAIN_KEYS 72

const char *const case_marker_keys[OWNER_COUNT] = {CASE_MARKER, CASE_EARLIER_MARKER, CASE_LATER_MARKER};

/* Each two neighbours really have one hash. */
static const char *const twins[] = {"twin-20358", "twin-31862", "twin-30121", "twin-40831"};
static const char *const special_keys[] = {
    "aws:cloudformation:stack-name",     "eks:nodegroup-name", "kubernetes.io/cluster/prod", "access-level", "équipe",
    "k8s.io/cluster-autoscaler/enabled",
};
static const char *const values[] = {"a", "b", "", "a:NoSchedule"};
static const char *const bad_markers[] = {"",    "1",  "1:abc",   "1:yosi03NHVI", "0:yosi0",
                                          "one", "1:", "2:yosi0", "3:yosi0"};

size_t choose(struct choices *choices, size_t count)
{
    if (choices->length > 0) {
        choices->length--;
        return *choices->bytes++ % count;
    }
    choices->seed = choices->seed * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (size_t)((choices->seed ^ choices->seed >> 29) * UINT64_C(0x9e3779b97f4a7c15) >> 33) % count;
}

#define ONE_OF(choices, array) ((array)[choose(choices, COUNT_OF(array))])

/* Each case has its own odds, in sixteenths, so that some are sparse and some overflow. */
struct drawing {
    struct choices *choices;
    struct planning_case *drawn;
    size_t wished, present, ours, rivals, held, edited, given, remembered;
    size_t room;
};

static bool chance(struct drawing *drawing, size_t sixteenths)
{
    return choose(drawing->choices, 16) < sixteenths;
}

static const char *plain_key(size_t index)
{
    static char keys[PLAIN_KEYS][24];
    snprintf(keys[index], sizeof keys[index], "k%zu", index);
    return keys[index];
}

static void draw_wishes(struct drawing *drawing, const char *key)
{
    struct choices *choices = drawing->choices;
    enum source source = chance(drawing, 2) ? SOURCE_MAPPED_TAGS : (enum source)choose(choices, SOURCE_COUNT);
    do {
        struct wish wish = {source, key, NULL, (enum taint_effect)choose(choices, EFFECT_NO_EXECUTE + 1), false};
        wish.is_default = source == SOURCE_MAPPED_TAGS && chance(drawing, 10);
        wish.value = chance(drawing, 1) && chance(drawing, 4) ? "\a" : ONE_OF(choices, values);
        *VEC_PUSH(&drawing->drawn->wishes) = wish;
        /* Only taints can name a key twice. */
        source += source != SOURCE_TAINTS || chance(drawing, 8);
    } while (source < SOURCE_COUNT && chance(drawing, 3));
}

static const char *draw_tag(struct drawing *drawing, const char *key)
{
    struct planning_case *drawn = drawing->drawn;
    const char *value = ONE_OF(drawing->choices, values);
    struct tag *tag = tagset_put(&drawn->in_place, key, value, drawn->place == PLACE_ASG && chance(drawing, 3));
    tag->remembered = chance(drawing, drawing->remembered);
    return value;
}

static enum marker_list draw_list(struct drawing *drawing, const struct record *record, const char *key)
{
    const struct planning_case *drawn = drawing->drawn;
    const struct tag *tag = tagset_find(&drawn->in_place, key);
    if (record->kind == RECORD_COPIED_FROM_ASG) /* twins have one place in a marker */
        return str_after(key, "twin-") || chance(drawing, 9) ? LIST_COVERING
               : chance(drawing, 8)                          ? LIST_PLAIN
                                                             : LIST_HINTED;
    if (record->kind == RECORD_COPIED)
        return chance(drawing, 4) ? LIST_COVERING : LIST_PLAIN;
    if (drawn->place == PLACE_ASG)
        return (tag && tag->launch) != chance(drawing, drawing->edited / 2) ? LIST_COVERING
               : chance(drawing, 12)                                        ? LIST_PLAIN
                                                                            : LIST_HINTED;
    return drawn->place == PLACE_NODE && (tagset_find(&drawn->given, key) || chance(drawing, 4)) ? LIST_COVERING
                                                                                                 : LIST_PLAIN;
}

/* `value` is the one in place, or NULL. */
static void draw_deed(struct drawing *drawing, enum case_owner owner, const char *key, const char *value)
{
    struct planning_case *drawn = drawing->drawn;
    struct record *record = &drawn->records[owner];
    struct deed deed = {key, value, draw_list(drawing, record, key)};

    /* Format 1 keeps no values, so what is in place counts as written. */
    if (record->kind != RECORD_FORMAT_1 && chance(drawing, value ? drawing->edited : 8))
        deed.value = chance(drawing, 2) ? NULL : ONE_OF(drawing->choices, values);
    *VEC_PUSH(record) = deed;
}

static void draw_key(struct drawing *drawing, const char *key)
{
    struct planning_case *drawn = drawing->drawn;
    if (chance(drawing, drawing->wished))
        draw_wishes(drawing, key);
    bool present = chance(drawing, drawing->present) && tagset_slots_used(&drawn->in_place) < drawing->room;
    const char *value = present ? draw_tag(drawing, key) : NULL;
    if (chance(drawing, drawing->given) && drawn->given.len < TAG_LIMIT)
        tagset_put(&drawn->given, key, value && chance(drawing, 6) ? value : ONE_OF(drawing->choices, values), false);
    for (enum case_owner owner = 0; owner < OWNER_COUNT; owner++)
        if (chance(drawing, owner == OWNER_MAIN ? drawing->ours : drawing->rivals) && (present || chance(drawing, 2)) &&
            drawn->records[owner].len < MARKER_HASH_LIMIT)
            draw_deed(drawing, owner, key, value);
    if (chance(drawing, drawing->held)) {
        const char *held = chance(drawing, 6) ? NULL : ONE_OF(drawing->choices, values);
        *VEC_PUSH(&drawn->holds) = (struct hold){key, held, held && *held ? SKIP_CONTESTED : SKIP_REFUSED};
    }
    if (drawn->place == PLACE_ASG && chance(drawing, drawing->held))
        tagset_put(&drawn->unfit, key, ONE_OF(drawing->choices, values), false);
}

struct marker_origin planning_case_origin(const struct planning_case *drawn)
{
    return (struct marker_origin){{'o', 'w', 'n'}, drawn->place == PLACE_ASG};
}

void format_1_of(struct key_hash *hashes, size_t count, char value[MARKER_VALUE_SIZE])
{
    qsort(hashes, count, sizeof *hashes, key_hash_compare);
    char *end = stpcpy(value, "1:");
    for (size_t i = 0; i < count; i++)
        if (i == 0 || key_hash_compare(&hashes[i - 1], &hashes[i]) != 0)
            end = mempcpy(end, hashes[i].text, MARKER_HASH_LENGTH);
    *end = '\0';
}

void planning_case_put_marker(struct planning_case *drawn, enum case_owner owner)
{
    struct record *record = &drawn->records[owner];
    tagset_remove(&drawn->in_place, case_marker_keys[owner]);
    if (record->len == 0 || tagset_slots_used(&drawn->in_place) >= TAG_LIMIT) {
        record->kind = RECORD_NONE;
        return;
    }
    struct marker_origin origin = planning_case_origin(drawn);
    if (record_is_copy(record))
        origin = (struct marker_origin){{'f', 'a', 'r'}, record->kind == RECORD_COPIED_FROM_ASG};

    struct marker_entry entries[MARKER_HASH_LIMIT];
    struct key_hash hashes[MARKER_HASH_LIMIT];
    bool covers = false;
    for (size_t i = 0; i < record->len; i++) {
        const struct deed *deed = &record->items[i];
        hashes[i] = marker_hash(deed->key);
        entries[i] =
            (struct marker_entry){hashes[i], deed->list, deed->value ? marker_check(deed->key, deed->value) : 0};
        covers |= deed->list == LIST_COVERING;
    }
    char value[MARKER_VALUE_SIZE];
    if (record->kind == RECORD_FORMAT_1)
        format_1_of(hashes, record->len, value);
    else
        marker_format(origin, entries, record->len, value);
    tagset_put(&drawn->in_place, case_marker_keys[owner], value,
               drawn->place == PLACE_ASG && covers && record->kind != RECORD_FORMAT_1);
}

static void add_deed_as_read(struct planning_case *drawn, struct record *record, const struct marker *marker,
                             const char *key)
{
    const struct tag *tag = tagset_find(&drawn->in_place, key);
    struct key_hash hash = marker_hash(key);
    struct deed deed = {key, NULL, marker_list_of(marker, hash)};
    if (deed.list == LIST_NONE)
        return;
    if (tag &&
        (marker->form == MARKER_KEYS_ONLY || marker_is_among(marker, marker_verify(marker, &drawn->in_place), hash)))
        for (size_t i = 0; i < COUNT_OF(values); i++)
            deed.value = str_eq(values[i], tag->value) ? values[i] : deed.value;
    if (marker->form == MARKER_CURRENT && deed.list != LIST_COVERING && drawn->place == PLACE_NODE)
        tagset_remove(&drawn->given, key);
    *VEC_PUSH(record) = deed;
}

void planning_case_impose_marker(struct planning_case *drawn, enum case_owner owner, const char *value)
{
    struct marker marker = marker_parse(value);
    struct marker_origin here = planning_case_origin(drawn);
    if (marker.form == MARKER_CURRENT &&
        (marker.origin.is_asg != here.is_asg || memcmp(marker.origin.text, here.text, sizeof here.text) != 0))
        return;
    if (!tagset_find(&drawn->in_place, case_marker_keys[owner]) && tagset_slots_used(&drawn->in_place) >= TAG_LIMIT)
        return;
    tagset_put(&drawn->in_place, case_marker_keys[owner], value, false);

    struct record *record = &drawn->records[owner];
    record->len = 0;
    record->kind = marker.form == MARKER_CURRENT     ? RECORD_HERE
                   : marker.form == MARKER_KEYS_ONLY ? RECORD_FORMAT_1
                                                     : RECORD_NONE;
    if (record->kind == RECORD_NONE)
        return;
    for (size_t i = 0; i < COUNT_OF(twins); i++)
        add_deed_as_read(drawn, record, &marker, twins[i]);
    for (size_t i = 0; i < COUNT_OF(special_keys); i++)
        add_deed_as_read(drawn, record, &marker, special_keys[i]);
    for (size_t i = 0; i < PLAIN_KEYS; i++)
        add_deed_as_read(drawn, record, &marker, plain_key(i));
}

static void draw_markers(struct drawing *drawing)
{
    struct planning_case *drawn = drawing->drawn;
    for (enum case_owner owner = 0; owner < OWNER_COUNT; owner++) {
        planning_case_put_marker(drawn, owner);
        if (chance(drawing, 1))
            planning_case_impose_marker(drawn, owner, ONE_OF(drawing->choices, bad_markers));
        struct tag *marker = tagset_find(&drawn->in_place, case_marker_keys[owner]);
        if (marker && drawn->place == PLACE_ASG && chance(drawing, 1))
            marker->launch = !marker->launch;
    }
}

static void draw_place(struct drawing *drawing)
{
    static const enum case_place places[] = {PLACE_ORDINARY, PLACE_ASG, PLACE_ASG, PLACE_NODE, PLACE_NODE};
    struct planning_case *drawn = drawing->drawn;
    drawn->place = ONE_OF(drawing->choices, places);
    for (enum case_owner owner = 0; owner < OWNER_COUNT; owner++)
        drawn->records[owner].kind = (enum record_kind)choose(drawing->choices, RECORD_NONE);
    if (drawn->place == PLACE_NODE)
        drawn->gift.state = chance(drawing, 10) ? GIFT_KNOWN : chance(drawing, 8) ? GIFT_UNREAD : GIFT_LOST;
    if (drawn->place != PLACE_ASG)
        return;
    drawn->gift.state = chance(drawing, 10) ? GIFT_KNOWN : chance(drawing, 8) ? GIFT_UNREAD : GIFT_NONE;
    for (enum source source = 0; source < SOURCE_COUNT; source++)
        drawn->launch[source] = chance(drawing, 5);
    if (chance(drawing, 4))
        strvec_add(&drawn->unread_hints, "k1*");
}

void planning_case_draw(struct choices *choices, struct planning_case *drawn)
{
    static const size_t any[] = {0, 2, 8, 13, 16}, rare[] = {0, 0, 1, 4};
    *drawn = (struct planning_case){0};
    struct drawing drawing = {.choices = choices, .drawn = drawn};
    drawn->goal = chance(&drawing, 8) ? GOAL_SYNC : (enum plan_goal)choose(choices, GOAL_RELEASE + 1);
    drawn->on_conflict = (enum on_conflict)choose(choices, CONFLICT_OVERWRITE + 1);
    drawn->self_managed = chance(&drawing, 4);
    strvec_add(&drawn->protected_keys, "access-*");
    draw_place(&drawing);

    drawing.wished = drawn->goal >= GOAL_PURGE ? 0 : ONE_OF(choices, any);
    drawing.present = ONE_OF(choices, any);
    drawing.ours = ONE_OF(choices, any);
    drawing.rivals = ONE_OF(choices, rare);
    drawing.held = ONE_OF(choices, rare);
    drawing.edited = 2 * ONE_OF(choices, rare);
    drawing.given = drawn->gift.state == GIFT_NONE ? 0 : ONE_OF(choices, any);
    drawing.remembered = chance(&drawing, 4) ? ONE_OF(choices, any) : 0;
    drawing.room = TAG_LIMIT - choose(choices, 5);

    for (size_t i = 0, count = choose(choices, COUNT_OF(twins) + 1); i < count; i++)
        draw_key(&drawing, twins[i]);
    for (size_t i = 0; i < COUNT_OF(special_keys); i++)
        draw_key(&drawing, special_keys[i]);
    for (size_t i = 0, count = chance(&drawing, 8) ? PLAIN_KEYS : choose(choices, 8); i < count; i++)
        draw_key(&drawing, plain_key(i));
    draw_markers(&drawing);
}

struct protection planning_case_protection(const struct planning_case *drawn)
{
    return (struct protection){&drawn->protected_keys, "prod", .self_managed = drawn->self_managed};
}

struct plan_input planning_case_input(const struct planning_case *drawn)
{
    return (struct plan_input){.owner = CASE_OWNER,
                               .on_conflict = drawn->on_conflict,
                               .goal = drawn->goal,
                               .holds = &drawn->holds,
                               .origin = planning_case_origin(drawn),
                               .gift = {drawn->gift.state, drawn->gift.state == GIFT_KNOWN ? &drawn->given : NULL},
                               .unfit_for_launch = &drawn->unfit,
                               .unread_hints = &drawn->unread_hints};
}

void planning_case_desire(const struct planning_case *drawn, struct desired *desired)
{
    CLEANUP(policy_rules_done) struct policy_rules rules = {0};
    CLEANUP(nodegroup_done) struct nodegroup nodegroup = {0};
    CLEANUP(tagset_done) struct tagset hints = {0}, cluster_tags = {0}, mapped = {0}, defaults = {0};
    struct tagset *sets[SOURCE_COUNT] = {NULL,   &mapped,      NULL, &nodegroup.labels, &nodegroup.tags,
                                         &hints, &cluster_tags};
    VEC_EACH (wish, &drawn->wishes) {
        if (wish->source == SOURCE_EXTRA_TAGS)
            *VEC_PUSH(&rules.defaults.extra_tags) =
                (struct extra_tag){xstrdup(wish->key), xstrdup(wish->value), .launch = drawn->launch[wish->source]};
        else if (wish->source == SOURCE_TAINTS)
            taints_add(&nodegroup.taints, wish->key, wish->value, wish->effect);
        else
            tagset_put(sets[wish->source], wish->key, wish->is_default ? "" : wish->value, false);
        if (wish->is_default)
            tagset_put(&defaults, wish->key, wish->value, false);
    }
    VEC_EACH (wish, &mapped) {
        struct mapped_tag *tag = VEC_PUSH(&rules.defaults.mapped_tags);
        *tag = (struct mapped_tag){.key = xstrdup(wish->key), .launch = drawn->launch[SOURCE_MAPPED_TAGS]};
        *VEC_PUSH(&tag->sources) = (struct mapped_source){FROM_TAG, xstrdup("tag"), .key = tag->key};
        const char *fallback = tagset_value(&defaults, wish->key);
        tag->fallback = fallback ? xstrdup(fallback) : NULL;
    }

    /* With no prefixes, the sources compete for the same keys. */
    CLEANUP(policy_done) struct policy policy;
    policy_resolve(&rules, KIND_MANAGED, &(struct placeholders){.cluster = "prod", .group = "web"}, &policy);
    for (enum source source = 0; source < SOURCE_COUNT; source++)
        policy.sources[source] = (struct source_policy){.enabled = true, .launch = drawn->launch[source], .prefix = ""};
    struct protection protection = planning_case_protection(drawn);
    struct desired_sources sources = {
        .nodegroup = &nodegroup, .cluster_tags = &cluster_tags, .hints = &hints, .mapping.tags[FROM_TAG] = &mapped};
    if (!desired_build(&policy, &protection, &sources, desired))
        abort();
}

#define SHUFFLE(choices, vec)                                                                                          \
    for (size_t last = (vec)->len; last-- > 1;) {                                                                      \
        size_t other = choose(choices, last + 1);                                                                      \
        __typeof__(*(vec)->items) item = (vec)->items[last];                                                           \
        (vec)->items[last] = (vec)->items[other];                                                                      \
        (vec)->items[other] = item;                                                                                    \
    }

void planning_case_shuffle(struct choices *choices, struct planning_case *drawn)
{
    SHUFFLE(choices, &drawn->wishes);
    SHUFFLE(choices, &drawn->holds);

    CLEANUP(tagset_done) struct tagset listing = TAKE(drawn->in_place);
    SHUFFLE(choices, &listing);
    VEC_EACH (tag, &listing)
        tagset_put(&drawn->in_place, tag->key, tag->value, tag->launch)->remembered = tag->remembered;
}

void planning_case_done(struct planning_case *drawn)
{
    VEC_FREE(&drawn->wishes);
    tagset_done(&drawn->in_place);
    for (enum case_owner owner = 0; owner < OWNER_COUNT; owner++)
        VEC_FREE(&drawn->records[owner]);
    tagset_done(&drawn->given);
    tagset_done(&drawn->unfit);
    strvec_done(&drawn->unread_hints);
    VEC_FREE(&drawn->holds);
    strvec_done(&drawn->protected_keys);
}
