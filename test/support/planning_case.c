#include "support/planning_case.h"

#include <stdio.h>

#define PLAIN_KEYS 72

/* Each two neighbours really have one hash. */
static const char *const twins[] = {"twin-20358", "twin-31862", "twin-30121", "twin-40831"};
static const char *const special_keys[] = {
    "aws:cloudformation:stack-name",     "eks:nodegroup-name", "kubernetes.io/cluster/prod", "access-level", "équipe",
    "k8s.io/cluster-autoscaler/enabled",
};
static const char *const values[] = {"a", "b", "", "a:NoSchedule"};
static const char *const bad_markers[] = {"", "1", "1:abc", "1:yosi03NHVI", "0:yosi0", "one", "1:", "2:yosi0"};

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
    size_t wished, present, ours, rivals, held, inherited, remembered;
    VEC(struct key_hash) listed[3];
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
    enum source source = (enum source)choose(choices, SOURCE_COUNT);
    do {
        struct wish wish = {source, key, NULL, (enum taint_effect)choose(choices, EFFECT_NO_EXECUTE + 1)};
        wish.value = chance(drawing, 1) && chance(drawing, 4) ? "\a" : ONE_OF(choices, values);
        *VEC_PUSH(&drawing->drawn->wishes) = wish;
        /* Only taints can name a key twice. */
        source += source != SOURCE_TAINTS || chance(drawing, 8);
    } while (source < SOURCE_COUNT && chance(drawing, 3));
}

static void draw_tag(struct drawing *drawing, const char *key)
{
    struct planning_case *drawn = drawing->drawn;
    const char *value = ONE_OF(drawing->choices, values);
    struct tag *tag = tagset_put(&drawn->in_place, key, value, chance(drawing, 3));
    tag->remembered = chance(drawing, drawing->remembered);
    if (chance(drawing, drawing->inherited))
        tagset_put(&drawn->inherited, key, value, false);
}

static void draw_key(struct drawing *drawing, const char *key)
{
    if (chance(drawing, drawing->wished))
        draw_wishes(drawing, key);
    bool present = chance(drawing, drawing->present) && tagset_slots_used(&drawing->drawn->in_place) < drawing->room;
    if (present)
        draw_tag(drawing, key);
    for (size_t i = 0; i < COUNT_OF(drawing->listed); i++)
        if (chance(drawing, i == 0 ? drawing->ours : drawing->rivals) && (present || chance(drawing, 2)) &&
            drawing->listed[i].len < MARKER_HASH_LIMIT)
            *VEC_PUSH(&drawing->listed[i]) = marker_hash(key);
    if (chance(drawing, drawing->held)) {
        const char *value = chance(drawing, 6) ? NULL : ONE_OF(drawing->choices, values);
        *VEC_PUSH(&drawing->drawn->holds) = (struct hold){key, value, value && *value ? SKIP_CONTESTED : SKIP_REFUSED};
    }
}

static void draw_markers(struct drawing *drawing)
{
    static const char *const keys[] = {CASE_MARKER, CASE_EARLIER_MARKER, CASE_LATER_MARKER};
    struct tagset *in_place = &drawing->drawn->in_place;
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        char valid[MARKER_VALUE_SIZE];
        marker_format(drawing->listed[i].items, drawing->listed[i].len, valid);
        const char *value = chance(drawing, 1) ? ONE_OF(drawing->choices, bad_markers) : valid;
        if ((drawing->listed[i].len > 0 || value != valid) && tagset_slots_used(in_place) < TAG_LIMIT)
            tagset_put(in_place, keys[i], value, chance(drawing, 1));
        VEC_FREE(&drawing->listed[i]);
    }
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
    for (enum source source = 0; source < SOURCE_COUNT; source++)
        drawn->launch[source] = chance(&drawing, 3);

    drawing.wished = drawn->goal >= GOAL_PURGE ? 0 : ONE_OF(choices, any);
    drawing.present = ONE_OF(choices, any);
    drawing.ours = ONE_OF(choices, any);
    drawing.rivals = ONE_OF(choices, rare);
    drawing.held = ONE_OF(choices, rare);
    drawing.inherited = ONE_OF(choices, rare);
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

void planning_case_desire(const struct planning_case *drawn, struct desired *desired)
{
    CLEANUP(policy_rules_done) struct policy_rules rules = {0};
    CLEANUP(nodegroup_done) struct nodegroup nodegroup = {0};
    CLEANUP(tagset_done) struct tagset hints = {0}, cluster_tags = {0}, mapped = {0};
    struct tagset *sets[SOURCE_COUNT] = {NULL,   &mapped,      NULL, &nodegroup.labels, &nodegroup.tags,
                                         &hints, &cluster_tags};
    VEC_EACH (wish, &drawn->wishes) {
        if (wish->source == SOURCE_EXTRA_TAGS)
            *VEC_PUSH(&rules.defaults.extra_tags) =
                (struct extra_tag){xstrdup(wish->key), xstrdup(wish->value), drawn->launch[wish->source], NULL};
        else if (wish->source == SOURCE_TAINTS)
            taints_add(&nodegroup.taints, wish->key, wish->value, wish->effect);
        else
            tagset_put(sets[wish->source], wish->key, wish->value, false);
    }
    VEC_EACH (wish, &mapped) {
        struct mapped_tag *tag = VEC_PUSH(&rules.defaults.mapped_tags);
        *tag = (struct mapped_tag){.key = xstrdup(wish->key), .launch = drawn->launch[SOURCE_MAPPED_TAGS]};
        *VEC_PUSH(&tag->sources) = (struct mapped_source){FROM_TAG, xstrdup("tag"), tag->key};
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
    tagset_done(&drawn->inherited);
    VEC_FREE(&drawn->holds);
    strvec_done(&drawn->protected_keys);
}
