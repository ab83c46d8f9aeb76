/* The planner and the order of its writes, by example. test_core_properties.c has the laws. */
#include "ekstagd/base/pair.h"
#include "ekstagd/core/step.h"
#include "support/tag_text.h"

#include <setjmp.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#define TWIN "twin-20358"
#define OTHER_TWIN "twin-31862"
#define HOLDS(...) .holds = {__VA_ARGS__}
#define PLANNED CLEANUP(planned_done) struct planned

enum place {
    ORDINARY,
    GROUP,
    NODE,
};

enum arrival {
    WRITTEN_HERE,
    COPIED,
    FROM_GROUP,
};

/*
 * Tags are written as in tag_text.h. A marker is given by the keys that it lists, "a ^b ~c=1": "^" is the covering
 * list,
 * "~" the hinted and "%" the withheld one. It vouches for the value in place, unless another is given.
 */
struct example {
    const char *desired, *first, *last; /* labels, extra tags and cluster tags */
    const char *defaults, *hints, *undecided;
    const char *in_place;
    const char *ours, *earlier, *later; /* the markers of "me", "abe" and "zoe" */
    enum arrival came;                  /* how ours did */
    unsigned foreign, numbered;         /* how many further tags are in place, and are desired */
    enum on_conflict on_conflict;
    enum plan_goal goal;
    struct hold holds[2];
    bool evicts_none;
    bool is_source, is_tried; /* a mapped tag reads the first desired key, or passes over it */

    enum place on;
    const char *template; /* its tags, or one of the states below; NULL if there is none */
    unsigned given;       /* how many further tags it has */
    const char *unfit, *unread_hints;
};

static const char unread[] = "unread=", coming[] = "coming=", deleted[] = "deleted=";

struct planned {
    struct tagset in_place, template;
    struct desired desired;
    struct plan plan;
};

static void planned_done(struct planned *planned)
{
    tagset_done(&planned->in_place);
    tagset_done(&planned->template);
    desired_done(&planned->desired);
    plan_done(&planned->plan);
}

static struct marker_origin origin_here(const struct example *example)
{
    return (struct marker_origin){{'o', 'w', 'n'}, example->on == GROUP};
}

/* Gives whether it has a covering key. */
static bool format_marker(struct marker_origin origin, const char *keys, const struct tagset *tags,
                          char value[MARKER_VALUE_SIZE])
{
    struct marker_entry entries[MARKER_HASH_LIMIT];
    size_t count = 0;
    AUTO_FREE char *copy = xstrdup(keys);
    for (char *rest = copy, *word; (word = strtok_r(rest, " ", &rest));) {
        enum marker_list list = *word == '^'   ? LIST_COVERING
                                : *word == '~' ? LIST_HINTED
                                : *word == '%' ? LIST_WITHHELD
                                               : LIST_PLAIN;
        word += list != LIST_PLAIN;
        const char *key = strsep(&word, "="), *written = word ? word : tagset_value(tags, key);
        entries[count++] = (struct marker_entry){marker_hash(key), list, written ? marker_check(key, written) : 0};
    }
    marker_format(origin, entries, count, value);
    return strchr(keys, '^');
}

static void put_marker(struct tagset *tags, const char *key, struct marker_origin origin, const char *keys,
                       bool on_group)
{
    char value[MARKER_VALUE_SIZE];
    if (keys) {
        bool covers = format_marker(origin, keys, tags, value);
        tagset_put(tags, key, value, covers && on_group);
    }
}

static int compare_desired(const void *left, const void *right)
{
    return strcmp(((const struct desired_tag *)left)->key, ((const struct desired_tag *)right)->key);
}

static void desire(struct desired *desired, enum source source, const char *text, unsigned numbered)
{
    TAGS tags = tags_from_text(text ? text : "");
    tags_add_numbered(&tags, "n", numbered);
    VEC_EACH (tag, &tags) {
        struct desired_tag *copy = VEC_PUSH(&desired->tags);
        *copy =
            (struct desired_tag){.source = source, .launch = tag->launch, .is_default = source == SOURCE_MAPPED_TAGS};
        copy->key = pair_get(tag->key, tag->value);
        copy->value = pair_value(copy->key);
    }
    VEC_SORT(&desired->tags, compare_desired);
}

static struct template_gift gift_of(const struct example *example, struct tagset *template)
{
    if (!example->template)
        return (struct template_gift){.state = GIFT_NONE};
    if (example->template == coming)
        return (struct template_gift){GIFT_UNREAD, .is_on_its_way = true};
    if (example->template == unread || example->template == deleted)
        return (struct template_gift){.state = example->template == unread ? GIFT_UNREAD : GIFT_LOST};
    *template = tags_from_text(example->template);
    tags_add_numbered(template, "given", example->given);
    return (struct template_gift){GIFT_KNOWN, .tags = template};
}

static struct planned plan_example(struct example example)
{
    struct planned planned = {.in_place = tags_from_text(example.in_place ? example.in_place : "")};
    struct marker_origin here = origin_here(&example), afar = {{'f', 'a', 'r'}, example.came == FROM_GROUP};
    tags_add_numbered(&planned.in_place, "foreign", example.foreign);
    put_marker(&planned.in_place, "ekstagd:owner:me", example.came ? afar : here, example.ours, here.is_asg);
    put_marker(&planned.in_place, "ekstagd:owner:abe", here, example.earlier, here.is_asg);
    put_marker(&planned.in_place, "ekstagd:owner:zoe", here, example.later, here.is_asg);
    desire(&planned.desired, SOURCE_EXTRA_TAGS, example.first, 0);
    desire(&planned.desired, SOURCE_MAPPED_TAGS, example.defaults, 0);
    desire(&planned.desired, SOURCE_LABELS, example.desired, example.numbered);
    desire(&planned.desired, SOURCE_HINTS, example.hints, 0);
    desire(&planned.desired, SOURCE_CLUSTER_TAGS, example.last, 0);
    planned.desired.undecided = tags_from_text(example.undecided ? example.undecided : "");
    if (example.is_source)
        planned.desired.tags.items[0].is_source = true;
    if (example.is_tried)
        planned.desired.tags.items[0].is_tried = true;

    TAGS unfit = tags_from_text(example.unfit ? example.unfit : "");
    struct holds holds = {.items = example.holds, .len = example.holds[1].key ? 2 : 1};
    struct strvec globs = {.items = (char *[]){"pin*"}, .len = 1};
    struct strvec unread_hints = {.items = (char *[]){(char *)example.unread_hints}, .len = 1};
    plan_make(&(struct plan_input){"me", &planned.desired, &planned.in_place,
                                   &(struct protection){&globs, .cluster = "prod"}, example.on_conflict, example.goal,
                                   example.holds[0].key ? &holds : NULL, example.evicts_none, .origin = here,
                                   .gift = gift_of(&example, &planned.template),
                                   .unfit_for_launch = example.unfit ? &unfit : NULL,
                                   .unread_hints = example.unread_hints ? &unread_hints : NULL},
              &planned.plan);
    return planned;
}

/*
 * `outcome` has each change, and then each skip. `marker` is NULL if it is not written, and "" if it is removed. It
 * vouches for the values that the changes leave, unless it says otherwise.
 */
static void expect_at(int line, const char *outcome, const char *marker, struct example example)
{
    PLANNED planned = plan_example(example);
    const struct plan *plan = &planned.plan;
    CLEANUP(buf_done) struct buf text = {0};
    VEC_EACH (change, &plan->changes)
        tag_to_text(&text, change->key, action_name(change->action), false);
    VEC_EACH (change, &plan->skipped)
        tag_to_text(&text, change->key, skip_reason_name(change->skipped), false);
    _assert_string_equal(buf_str(&text), outcome, __FILE__, line);

    TAGS after = {0};
    VEC_EACH (tag, &planned.in_place)
        tagset_put(&after, tag->key, tag->value, false);
    VEC_EACH (change, &plan->changes)
        if (change->new)
            tagset_put(&after, change->key, change->new->value, false);
    char value[MARKER_VALUE_SIZE] = "";
    if (marker)
        format_marker(origin_here(&example), marker, &after, value);
    _assert_string_equal(plan->marker_differs ? plan->marker : "same", marker ? value : "same", __FILE__, line);
}

#define EXPECT(outcome, marker, ...) expect_at(__LINE__, outcome, marker, (struct example){__VA_ARGS__})

static void with_nothing_desired_or_owned_nothing_is_written(UNUSED void **state)
{
    EXPECT("", NULL, .in_place = "");
    EXPECT("", NULL, .in_place = "a=1", .on_conflict = CONFLICT_OVERWRITE);
}

static void owned_tags_follow_the_desired_set(UNUSED void **state)
{
    EXPECT("a=add", "a", .desired = "a=1");
    EXPECT("", NULL, .desired = "a=1", .in_place = "a=1 b=1", .ours = "a");
    EXPECT("a=update", "a", .desired = "a=2", .in_place = "a=1", .ours = "a");
    EXPECT("a=update", NULL, .desired = "a=2", .in_place = "a=1", .ours = "a=2");
    EXPECT("a=update", "a", .on = GROUP, .desired = "a=1", .in_place = "a=1!", .ours = "^a");
    EXPECT("a=add", NULL, .desired = "a=1", .ours = "a=1");
    EXPECT("a=remove b=add", "b", .desired = "b=1", .in_place = "a=1 c=1", .ours = "a");
    EXPECT("a=remove", "", .in_place = "a=1 b=1", .ours = "a");
}

static void the_marker_is_kept_true(UNUSED void **state)
{
    EXPECT("", "a", .desired = "a=1", .in_place = "a=1", .ours = "a gone");
    EXPECT("", "", .ours = "gone");
    EXPECT("", "a", .desired = "a=1", .in_place = "a=1", .ours = "a=2");
    EXPECT("b=remove", "a", .desired = "a=1", .in_place = "a=1* b=1*");
    EXPECT("", "team", .desired = "team=1", .in_place = "team=1 ekstagd:owner:me=1:yosi0!");
}

static void format_1_is_rewritten_only_with_a_change_or_to_travel(UNUSED void **state)
{
#define OLD "ekstagd:owner:me=1:yosi0 "
    EXPECT("", NULL, .desired = "team=1", .in_place = OLD "team=1");
    EXPECT("", NULL, .on = NODE, .template = "team=2", .desired = "team=1", .in_place = OLD "team=1");
    EXPECT("", NULL, .on = GROUP, .desired = "team=1", .in_place = OLD "team=1");
    EXPECT("", "^team", .on = GROUP, .desired = "team=1!", .in_place = OLD "team=1!");
    EXPECT("team=update", "team", .desired = "team=2", .in_place = OLD "team=1");
    EXPECT("a=add", "a team", .desired = "a=1 team=1", .in_place = OLD "team=1");
    EXPECT("team=remove", "", .in_place = OLD "team=1");
}

static void a_copy_follows_but_for_its_edited_tags(UNUSED void **state)
{
#define BACKUP .came = COPIED, .ours = "a=1 b=1", .in_place = "a=1 b=edited"
    EXPECT("", "a", .came = COPIED, .ours = "a", .in_place = "a=1", .desired = "a=1");
    EXPECT("a=update b=conflict", "a", BACKUP, .desired = "a=2 b=1");
    EXPECT("a=remove", "", BACKUP, .goal = GOAL_PURGE);
    EXPECT("", "a", BACKUP, .desired = "a=1 b=edited");
    EXPECT("b=adopt", "a b", BACKUP, .desired = "a=1 b=edited", .on_conflict = CONFLICT_ADOPT);
    EXPECT("b=update", "a b", BACKUP, .desired = "a=1 b=1", .on_conflict = CONFLICT_OVERWRITE);
}

static void a_malformed_marker_owns_nothing(UNUSED void **state)
{
    EXPECT("", "", .in_place = "team=1 ekstagd:owner:me=1:yosi0?");
    EXPECT("a=add team=conflict", "a", .desired = "a=1 team=2", .in_place = "team=1 ekstagd:owner:me=1:yosi0?");
    EXPECT("team=add", "team", .desired = "team=1", .in_place = "ekstagd:owner:abe=1:yosi0?");
}

static void a_newer_marker_of_any_owner_stops_all_writes(UNUSED void **state)
{
    EXPECT("", NULL, .desired = "a=1", .in_place = "b=1* ekstagd:owner:me=3:");
    EXPECT("", NULL, .in_place = "b=1 ekstagd:owner:zoe=3:", .ours = "b", .goal = GOAL_PURGE);
}

static void on_conflict_decides_about_tags_that_are_nobodys(UNUSED void **state)
{
#define CLASH .desired = "equal=1 flag=1! value=2", .in_place = "equal=1 flag=1 value=1"
    EXPECT("flag=conflict value=conflict", NULL, CLASH);
    EXPECT("equal=adopt flag=update value=conflict", "equal flag", CLASH, .on_conflict = CONFLICT_ADOPT);
    EXPECT("equal=adopt flag=update value=update", "equal flag value", CLASH, .on_conflict = CONFLICT_OVERWRITE);
}

static void a_rivals_key_is_never_touched(UNUSED void **state)
{
    EXPECT("a=conflict b=conflict", NULL, .desired = "a=2 b=1 c=1", .in_place = "a=1* c=1 d=1*", .later = "a b c d",
           .on_conflict = CONFLICT_OVERWRITE);
    EXPECT("a=conflict", "", .desired = "a=2", .in_place = "a=1 b=1", .ours = "a b", .earlier = "a b");
    EXPECT("a=update", "a", .desired = "a=2", .in_place = "a=1", .ours = "a", .later = "a");
}

static void a_conflict_names_the_rival(UNUSED void **state)
{
    PLANNED planned = plan_example(
        (struct example){.desired = "a=2 b=2 c=2", .in_place = "a=1 b=1 c=1", .earlier = "a", .later = "a b"});
    const struct change *skipped = planned.plan.skipped.items;
    assert_int_equal(planned.plan.skipped.len, 3);
    assert_string_equal(skipped[0].rival, "abe");
    assert_string_equal(skipped[1].rival, "zoe");
    assert_null(skipped[2].rival);
}

static void no_marker_makes_a_reserved_key_ours(UNUSED void **state)
{
    EXPECT("", "", .in_place = "aws:a=1 eks:a=1* ekstagd:pause=no", .ours = "aws:a eks:a ekstagd:pause");
    EXPECT("", "", .ours = "ekstagd:owner:me ekstagd:owner:zoe", .later = "a");
}

static void a_protected_key_stays_and_only_a_purge_gives_it_up(UNUSED void **state)
{
    EXPECT("", NULL, .in_place = "pin=1", .ours = "pin");
    EXPECT("a=remove pin=release", "", .in_place = "a=1 pin=1", .ours = "a pin", .goal = GOAL_PURGE);
}

static void upsert_and_release_remove_no_tag(UNUSED void **state)
{
    EXPECT("b=add", "a b", .desired = "b=1", .in_place = "a=1", .ours = "a", .goal = GOAL_UPSERT);
    EXPECT("a=release", "", .desired = "b=1", .in_place = "a=1", .ours = "a", .goal = GOAL_RELEASE);
}

static void expect_losses(const char *expected, struct example example)
{
    static const char *const names[] = {NULL, "removal", "overwrite", "rewrite", "mapped", "copied", "flag"};
    PLANNED planned = plan_example(example);
    CLEANUP(buf_done) struct buf text = {0};
    VEC_EACH (change, &planned.plan.changes)
        if (change->loss)
            tag_to_text(&text, change->key, names[change->loss], false);
    assert_string_equal(buf_str(&text), expected);
}

#define LOSSES(expected, ...) expect_losses(expected, (struct example){__VA_ARGS__})

static void a_loss_is_a_removal_an_overwrite_or_a_value_that_no_source_brought(UNUSED void **state)
{
    LOSSES("gone=removal own=copied theirs=overwrite", .desired = "add=1 flag=1! own=2 same=1 theirs=2",
           .in_place = "flag=1 gone=1 own=1 same=1 theirs=1", .ours = "gone own", .on_conflict = CONFLICT_OVERWRITE);
    LOSSES("a=rewrite b=rewrite", .first = "a=2", .defaults = "b=none", .in_place = "a=1 b=1", .ours = "a b");
    LOSSES("a=flag", .on = GROUP, .desired = "a=1 b=1", .in_place = "a=1! b=1!", .ours = "^a b");
    LOSSES("", .first = "a=2", .in_place = "a=tampered", .ours = "a=2");
    LOSSES("z=removal", .first = "a=1", .last = "z=1", .in_place = "z=1", .ours = "z", .foreign = 48);
    EXPECT("a=no_room", NULL, .first = "a=1", .last = "z=1", .in_place = "z=1", .ours = "z", .foreign = 48,
           .evicts_none = true);
}

static void a_node_owns_the_launch_tags_that_came_with_the_marker(UNUSED void **state)
{
#define LAUNCHED .on = NODE, .template = "b=1", .came = FROM_GROUP, .ours = "^a b", .in_place = "a=1 b=1"
    EXPECT("", "^a", LAUNCHED, .desired = "a=1 b=1");
    EXPECT("a=update b=conflict", "^a", LAUNCHED, .desired = "a=2 b=2");
    EXPECT("a=remove", "", LAUNCHED, .goal = GOAL_PURGE);
    EXPECT("", NULL, .on = NODE, .template = "a=1", .desired = "a=1", .in_place = "a=1");
}

static void on_a_node_a_tag_is_covering_unless_we_added_it(UNUSED void **state)
{
    EXPECT("a=add b=adopt c=update", "a ^b ^c", .on = NODE, .template = unread, .desired = "a=1 b=1 c=2",
           .in_place = "b=1 c=1", .on_conflict = CONFLICT_OVERWRITE);
    EXPECT("", "^a", .on = NODE, .template = "", .desired = "a=1", .in_place = "a=1*");
    EXPECT("", "^a", .on = NODE, .template = "", .desired = "a=1", .in_place = "a=1", .came = COPIED, .ours = "a");
    EXPECT("a=remove", "", .on = NODE, .template = unread, .in_place = "a=1", .ours = "a");
    EXPECT("team=release", "", .on = NODE, .template = "team=1", .in_place = OLD "team=1");
}

static void a_covering_tag_goes_back_to_the_template_and_is_then_released(UNUSED void **state)
{
#define COVERED .on = NODE, .in_place = "a=ours", .ours = "^a"
    EXPECT("a=update a=release", "^a=given", COVERED, .template = "a=given");
    EXPECT("a=release", "", .on = NODE, .in_place = "a=given", .ours = "^a", .template = "a=given");
    EXPECT("a=update a=release", "^a=", COVERED, .template = "a=", .goal = GOAL_PURGE);
    EXPECT("a=remove", "", COVERED, .template = "b=given");
    EXPECT("", NULL, COVERED, .template = "a=given", .desired = "a=ours");
    EXPECT("", NULL, COVERED, .template = "a=given", .goal = GOAL_UPSERT);
    EXPECT("a=release", "", COVERED, .template = "a=given", .goal = GOAL_RELEASE);
    EXPECT("a=held", NULL, COVERED, .template = "a=given", HOLDS({"a", NULL, SKIP_HELD}));
    EXPECT("a=refused", NULL, COVERED, .template = "a=given", HOLDS({"a", "given", SKIP_REFUSED}));
    EXPECT("b=no_room", NULL, COVERED, .template = "a=given", .first = "b=1", .last = "a=ours", .foreign = 48);
}

static void a_covering_tag_waits_for_an_unread_template_and_outlives_a_deleted_one(UNUSED void **state)
{
    EXPECT("a=waiting", NULL, COVERED, .template = unread);
    EXPECT("a=update", "^a", COVERED, .template = unread, .desired = "a=new");
    EXPECT("a=release", "", COVERED, .template = deleted);
}

static bool uses_gift(struct example example)
{
    PLANNED planned = plan_example(example);
    return planned.plan.uses_gift;
}

static void a_nodes_template_is_asked_for_only_when_a_tag_may_go_back_to_it(UNUSED void **state)
{
    assert_true(uses_gift((struct example){COVERED, .template = unread}));
    assert_true(uses_gift((struct example){COVERED, .template = unread, .defaults = "a=new"}));
    assert_false(uses_gift((struct example){COVERED, .template = unread, .desired = "a=new"}));
    assert_false(uses_gift((struct example){.on = NODE, .template = unread, .in_place = "a=1", .ours = "a"}));
}

static void a_default_replaces_nobody_elses_value(UNUSED void **state)
{
    EXPECT("a=add", "a", .defaults = "a=none");
    EXPECT("a=update", "a", .defaults = "a=none", .in_place = "a=1", .ours = "a");
    EXPECT("", NULL, .defaults = "a=none", .in_place = "a=1");
    EXPECT("", NULL, .defaults = "a=none", .in_place = "a=1", .on_conflict = CONFLICT_OVERWRITE);
    EXPECT("a=conflict", NULL, .defaults = "a=none", .in_place = "a=");
    EXPECT("a=update", "a", .defaults = "a=none", .in_place = "a=", .on_conflict = CONFLICT_OVERWRITE);
}

static void on_a_node_a_default_gives_way_to_the_template(UNUSED void **state)
{
    EXPECT("a=update a=release", "^a=given", COVERED, .defaults = "a=none", .template = "a=given");
    EXPECT("a=update", "^a=none", COVERED, .defaults = "a=none", .template = "a=");
    EXPECT("a=update", "^a=none", COVERED, .defaults = "a=none", .template = deleted);
    EXPECT("a=waiting", NULL, COVERED, .defaults = "a=none", .template = unread);
    EXPECT("", NULL, .on = NODE, .defaults = "a=none", .in_place = "a=", .template = "a=given",
           .on_conflict = CONFLICT_OVERWRITE);
}

static void a_launch_flag_never_lets_a_default_or_an_unfit_value_reach_a_node(UNUSED void **state)
{
    EXPECT("a=add", "a", .on = GROUP, .defaults = "a=none!", .template = "a=given");
    EXPECT("a=update", "a", .on = GROUP, .defaults = "a=none!", .template = "a=given", .in_place = "a=none!",
           .ours = "^a");
    EXPECT("a=add", "^a", .on = GROUP, .defaults = "a=none!", .template = "a=");
    EXPECT("a=waiting", NULL, .on = GROUP, .defaults = "a=none!", .template = unread);
    EXPECT("a=add", "^a", .on = GROUP, .desired = "a=stated!", .template = "a=given");
    EXPECT("a=add b=add", "%a ^b", .on = GROUP, .desired = "a=1! b=1!", .unfit = "a=1 b=2");
    EXPECT("a=update", "%a", .on = GROUP, .desired = "a=1!", .in_place = "a=1!", .ours = "^a", .unfit = "a=1");
    EXPECT("a=update", "^a", .on = GROUP, .desired = "a=1!", .in_place = "a=1", .ours = "%a");
}

static void a_hint_stays_while_the_user_data_is_not_understood(UNUSED void **state)
{
    EXPECT("a=add b=add", "a ~b", .on = GROUP, .desired = "a=1", .hints = "b=1");
    EXPECT("other=remove t/plain=remove t/hint=waiting", "~t/hint", .on = GROUP, .unread_hints = "t/*",
           .in_place = "other=1 t/hint=1 t/plain=1", .ours = "~other ~t/hint t/plain");
    EXPECT("t/hint=update", "~t/hint", .on = GROUP, .unread_hints = "t/*", .hints = "t/hint=2", .in_place = "t/hint=1",
           .ours = "~t/hint");
    EXPECT("team=waiting", NULL, .on = GROUP, .unread_hints = "t*", .in_place = OLD "team=1");
}

static void a_hold_stops_just_the_change_that_it_names(UNUSED void **state)
{
    EXPECT("b=add a=refused", "b", .desired = "a=1 b=1", .ours = "a b", HOLDS({"a", "1", SKIP_REFUSED}));
    EXPECT("a=add", "a", .desired = "a=2", HOLDS({"a", "1", SKIP_REFUSED}, {"a", NULL, SKIP_REFUSED}));
    EXPECT("a=contested", NULL, .desired = "a=1", .in_place = "a=2", .ours = "a", HOLDS({"a", "1", SKIP_CONTESTED}));
    EXPECT("", NULL, .desired = "a=1", .in_place = "a=1", .ours = "a", HOLDS({"a", "1", SKIP_CONTESTED}));
    EXPECT("a=refused", NULL, .in_place = "a=1", .ours = "a", HOLDS({"a", NULL, SKIP_REFUSED}));
}

static void of_two_keys_with_one_hash_neither_is_removed(UNUSED void **state)
{
    EXPECT("", "", .in_place = TWIN "=1 " OTHER_TWIN "=1", .ours = TWIN);
    EXPECT("", NULL, .desired = TWIN "=1", .in_place = TWIN "=1 " OTHER_TWIN "=1", .ours = TWIN);
    EXPECT(TWIN "=add", TWIN, .desired = TWIN "=1", .in_place = OTHER_TWIN "=1");
    EXPECT("a=no_room", NULL, .first = "a=1", .desired = TWIN "=1", .in_place = TWIN "=1 " OTHER_TWIN "=1",
           .ours = TWIN, .foreign = 47);
}

static void two_desired_keys_share_a_hash_unless_one_may_be_foreign(UNUSED void **state)
{
#define BOTH .desired = TWIN "=1 " OTHER_TWIN "=1"
    EXPECT(TWIN "=add " OTHER_TWIN "=add", TWIN " " OTHER_TWIN, BOTH);
    EXPECT(OTHER_TWIN "=add", TWIN " " OTHER_TWIN, BOTH, .in_place = TWIN "=1", .ours = TWIN);
    EXPECT(OTHER_TWIN "=conflict", NULL, BOTH, .in_place = TWIN "=1");
    EXPECT(OTHER_TWIN "=conflict", "", BOTH, .in_place = TWIN "=1 " OTHER_TWIN "=2", .ours = TWIN);
    EXPECT("", TWIN " " OTHER_TWIN, BOTH, .in_place = TWIN "=1 " OTHER_TWIN "=1", .ours = TWIN " " OTHER_TWIN " gone");
}

static void later_sources_and_then_later_keys_are_left_out(UNUSED void **state)
{
#define FOUR .first = "z=1", .desired = "b=1 c=1", .last = "a=1", .in_place = "aws:free=1"
    EXPECT("a=add b=add c=add z=add", "a b c z", FOUR, .foreign = 45);
    EXPECT("b=add c=add z=add a=no_room", "b c z", FOUR, .foreign = 46);
    EXPECT("b=add z=add a=no_room c=no_room", "b z", FOUR, .foreign = 47);
    EXPECT("z=add a=no_room b=no_room c=no_room", "z", FOUR, .foreign = 47, .later = "x");
    EXPECT("a=no_room b=no_room c=no_room z=no_room", NULL, FOUR, .foreign = 49);
}

static void only_an_owned_tag_yields_its_room(UNUSED void **state)
{
#define FULL .first = "a=1", .last = "b=1", .in_place = "b=1", .foreign = 48
    EXPECT("a=add b=remove b=no_room", "a", FULL, .ours = "b");
    EXPECT("a=no_room", NULL, FULL, .ours = "b", .goal = GOAL_UPSERT);
    EXPECT("a=no_room", NULL, FULL, .ours = "b", HOLDS({"b", NULL, SKIP_REFUSED}));
    EXPECT("a=no_room", NULL, FULL, .on_conflict = CONFLICT_ADOPT);
    EXPECT("b=adopt a=no_room", "b", FULL, .on_conflict = CONFLICT_ADOPT, .goal = GOAL_UPSERT);
    EXPECT("a=add b=remove", "a", .desired = "a=1", .in_place = "b=1", .ours = "b", .foreign = 48);
}

/* "b" yields to "a". While it waits for room, "c" must stay unclaimed, or it would be the next to yield. */
static void a_plan_foresees_that_an_evicted_tag_stops_asking_for_room(UNUSED void **state)
{
#define CROWDED                                                                                                        \
    .first = "a=1", .desired = "b=1", .last = "c=2", .in_place = "b=1 c=1", .ours = "b", .foreign = 46,                \
    .on_conflict = CONFLICT_OVERWRITE
    EXPECT("a=add b=remove b=no_room c=no_room", "a", CROWDED, .later = "x");
    EXPECT("a=add b=remove c=update b=no_room", "a c", CROWDED, .later = "b");
    EXPECT("a=add b=remove c=update b=no_room", "a c", CROWDED, .later = "x", HOLDS({"b", "1", SKIP_REFUSED}));
}

static void nothing_is_written_that_may_have_to_yield_to_an_undecided_key(UNUSED void **state)
{
#define OPEN .undecided = "m=", .first = "a=1", .on_conflict = CONFLICT_OVERWRITE
    EXPECT("a=add b=add c=add", "a b c", OPEN, .desired = "b=1 c=1", .foreign = 45);
    EXPECT("a=add b=add c=no_room", "a b", OPEN, .desired = "b=1 c=1", .foreign = 46);
    EXPECT("a=add b=add c=add", "a b c", OPEN, .desired = "b=1 c=1", .in_place = "m=1", .foreign = 45);
    EXPECT("a=add b=no_room c=no_room", "a", OPEN, .desired = "b=1 c=2", .in_place = "c=1", .foreign = 46);
    EXPECT("a=add b=update c=no_room", "a b c=1", OPEN, .desired = "b=2 c=2", .in_place = "b=1 c=1", .ours = "b c",
           .foreign = 46);
    EXPECT("a=add c=update", "a c", OPEN, .desired = "c=2", .in_place = "c=1", .ours = "c", .foreign = 47,
           .goal = GOAL_UPSERT);
    EXPECT("a=add c=update", "a ^c", OPEN, .desired = "c=2", .in_place = "c=1", .ours = "^c", .foreign = 47, .on = NODE,
           .template = "c=0");
}

static void nothing_yields_or_changes_until_the_template_shows_what_can_yield(UNUSED void **state)
{
#define FULL_NODE .on = NODE, .first = "a=1", .desired = "b=1 c=2", .in_place = "b=1 c=1", .ours = "b ^c", .foreign = 47
    EXPECT("a=no_room c=waiting", NULL, FULL_NODE, .template = coming);
    EXPECT("a=add b=remove c=update b=no_room", "a ^c", FULL_NODE, .template = unread);
    EXPECT("a=add c=remove c=no_room", "a b", FULL_NODE, .template = "");
    EXPECT("a=add b=remove c=update b=no_room", "a ^c", FULL_NODE, .template = "c=0");
}

static void where_the_marker_has_no_room_nothing_is_written(UNUSED void **state)
{
    EXPECT("a=no_room", NULL, .desired = "a=2", .in_place = "a=1", .foreign = 49, .on_conflict = CONFLICT_OVERWRITE);
    EXPECT("a=no_room", NULL, .desired = "a=2", .in_place = "a=1*", .foreign = 49, .goal = GOAL_UPSERT);
}

static void expect_call(const char *expected, size_t changes, struct step_limits limits, struct example example)
{
    PLANNED planned = plan_example(example);
    struct step step;
    assert_int_equal(step_next(&planned.plan, limits, &step), *expected != '\0');
    CLEANUP(buf_done) struct buf text = {0};
    buf_puts(&text, step.tag_count == 0 ? "" : step.deletes ? "delete" : "set");
    for (size_t i = 0; i < step.tag_count; i++)
        tag_to_text(&text, step.tags[i].key, step.deletes ? NULL : step.tags[i].value, step.tags[i].launch);
    assert_string_equal(text.data, expected);
    assert_int_equal(step.change_count, changes);
}

#define CALL(expected, changes, limits, ...) expect_call(expected, changes, limits, (struct example){__VA_ARGS__})
#define ANY ((struct step_limits){0})
#define ONE ((struct step_limits){.tags = 1})
#define SET_MARKER "set ekstagd:owner:me=2:own"
#define ALONE ((struct step_limits){.marker_alone = true})

static void removals_come_first_then_the_marker_with_the_rest(UNUSED void **state)
{
    CALL("delete a", 1, ANY, .desired = "Name=1! team=2", .in_place = "a=1", .ours = "a");
    CALL(SET_MARKER "3NHVIyosi0.yO1aSvqO Name=web team=ml", 2, ANY, .desired = "Name=web team=ml", .ours = "a");
    CALL("set team=ml", 1, ANY, .desired = "Name=web team=ml", .in_place = "Name=web", .ours = "Name team=ml");
    CALL("", 0, ALONE, .desired = "team=2", .in_place = "team=2", .ours = "team");
}

/* AAAA is the check of no value. */
static void each_call_carries_the_marker_that_is_true_after_it(UNUSED void **state)
{
    CALL(SET_MARKER "3NHVIyosi0.yO1aAAAA Name=web", 1, ONE, .desired = "Name=web team=ml");
    CALL(SET_MARKER "3NHVIyosi0.yO1aSvqO Name=web", 1, ONE, .desired = "Name=web team=new", .in_place = "team=ml",
         .ours = "team");
    CALL(SET_MARKER "yosi0.AAAA", 0, ALONE, .desired = "team=ml", .in_place = "team=tampered", .ours = "team=ml");
    CALL(SET_MARKER "yosi0.AAAA", 1, ALONE, .desired = "team=ml", .in_place = "team=theirs",
         .on_conflict = CONFLICT_OVERWRITE);
    CALL(SET_MARKER "yosi0+.SvqO team=ml", 1, ANY, .on = NODE, .template = "team=ml", .in_place = "team=ours",
         .ours = "^team");
}

static void the_marker_has_the_launch_flag_only_with_a_launch_tag(UNUSED void **state)
{
    CALL(SET_MARKER ":yosi0.SvqO team=ml", 1, ANY, .on = GROUP, .desired = "team=ml");
    CALL(SET_MARKER "yosi0:.SvqO! team=ml!", 1, ANY, .on = GROUP, .desired = "team=ml!");
    CALL(SET_MARKER "yosi0:.SvqO team=ml!", 1, ANY, .on = GROUP, .desired = "team=ml!", .template = unread);
    CALL(SET_MARKER "yosi0:.SvqO! team=ml!", 1, ANY, .on = GROUP, .desired = "team=ml!", .template = unread,
         .in_place = "team=old!", .ours = "^team");
}

static bool marker_stays_behind(struct example example)
{
    PLANNED planned = plan_example(example);
    return planned.plan.marker_stays_behind;
}

static void a_new_instance_gets_at_most_50_tags(UNUSED void **state)
{
#define TWO_AT_LAUNCH .on = GROUP, .first = "team=ml!", .last = "Name=web!"
    CALL(SET_MARKER "3NHVIyosi0:.yO1aSvqO! Name=web! team=ml!", 2, ANY, TWO_AT_LAUNCH, .template = "", .given = 47);
    CALL(SET_MARKER "3NHVIyosi0:.yO1aSvqO! Name=web! team=ml!", 2, ANY, TWO_AT_LAUNCH, .template = "team=x",
         .given = 47);
    CALL(SET_MARKER "3NHVIyosi0:.yO1aSvqO Name=web! team=ml!", 2, ANY, TWO_AT_LAUNCH, .template = "", .given = 48);
    CALL(SET_MARKER "yosi0:3NHVI.SvqOyO1a Name=web team=ml!", 2, ANY, TWO_AT_LAUNCH, .template = "", .given = 49);
    EXPECT("Name=add team=add Name=unsafe", "Name ^team", TWO_AT_LAUNCH, .template = "", .given = 48,
           .in_place = "theirs=1!");
    CALL(SET_MARKER "3NHVI:yosi0.AAAASvqO! team=ml", 1, ONE, .on = GROUP, .desired = "Name=web! team=ml",
         .in_place = "team=ml!*", .template = "", .given = 48);
    assert_false(marker_stays_behind((struct example){TWO_AT_LAUNCH, .template = "", .given = 47}));
    assert_true(marker_stays_behind((struct example){TWO_AT_LAUNCH, .template = "", .given = 48}));
}

static void the_marker_is_removed_last_and_alone(UNUSED void **state)
{
    CALL("delete a b", 2, ALONE, .in_place = "a=1 b=1", .ours = "a b");
    CALL("delete ekstagd:owner:me", 0, ANY, .ours = "a b");
}

static void an_adoption_writes_only_the_marker(UNUSED void **state)
{
    CALL(SET_MARKER "yosi0.SvqO", 1, ANY, .desired = "team=ml", .in_place = "team=ml", .on_conflict = CONFLICT_ADOPT);
}

static void after_a_failure_calls_are_smaller(UNUSED void **state)
{
    CALL(SET_MARKER "yosi0.AAAA", 0, ALONE, .desired = "team=ml", .ours = "team=ml");
    CALL(SET_MARKER "3NHVIyosi0.yO1aAAAA Name=web", 1, ONE, .desired = "Name=web team=ml");
    CALL("delete a", 1, ONE, .in_place = "a=1 b=1", .ours = "a b");
}

static void a_call_carries_25_tags_with_the_marker(UNUSED void **state)
{
    PLANNED planned = plan_example((struct example){.numbered = 40});
    assert_int_equal(planned.plan.free_slots, 9);
    for (size_t limit = 0; limit <= 50; limit += 25) {
        struct step step;
        assert_true(step_next(&planned.plan, (struct step_limits){.tags = limit}, &step));
        assert_true(step.has_marker);
        assert_int_equal(step.tag_count, 25);
        assert_string_equal(step.tags[24].key, "n23");
    }
}

static void one_call_serves_two_resources_only_if_it_does_the_same_to_both(UNUSED void **state)
{
    static const struct example distinct[] = {
        {.desired = "a=1"},
        {.desired = "a=1", .ours = "a=1"},
        {.desired = "b=1", .ours = "b"},
        {.desired = "a=2", .ours = "a"},
        {.desired = "a=1!", .ours = "a"},
        {.last = "a=1", .ours = "a"},
        {.desired = "a=1", .in_place = "a=2", .ours = "a"},
        {.desired = "a=1", .in_place = "a=3", .ours = "a"},
        {.in_place = "a=1", .ours = "a"},
        {.desired = "a=1 b=1", .in_place = "a=1* b=1*"},
        {.desired = "a=1 b=1", .in_place = "a=1* b=1", .on_conflict = CONFLICT_ADOPT},
        {.desired = "a=1 b=1", .in_place = "a=1 b=1*", .on_conflict = CONFLICT_ADOPT},
    };
    for (size_t i = 0; i < COUNT_OF(distinct); i++) {
        for (size_t k = 0; k < COUNT_OF(distinct); k++) {
            struct example other = distinct[k];
            other.foreign = 3;
            PLANNED left = plan_example(distinct[i]);
            PLANNED right = plan_example(other);
            struct step first, second;
            assert_true(step_next(&left.plan, ANY, &first) && step_next(&right.plan, ANY, &second));
            assert_int_equal(step_equal(&first, &second), i == k);
        }
    }
}

static void a_tag_that_a_mapping_reads_is_not_taken_but_is_kept(UNUSED void **state)
{
#define READ .desired = "a=2", .is_source = true, .on_conflict = CONFLICT_OVERWRITE
    EXPECT("", NULL, READ, .in_place = "a=2");
    EXPECT("a=conflict", NULL, READ, .in_place = "a=1");
    EXPECT("a=update", "a", READ, .in_place = "a=1", .ours = "a");
    EXPECT("a=conflict", NULL, READ, .in_place = "a=1", .on = NODE, .template = unread);
}

static void a_tag_that_a_mapping_passes_over_is_taken_unless_it_hides_another_value(UNUSED void **state)
{
#define TRIED .desired = "a=2", .in_place = "a=1", .is_tried = true, .on_conflict = CONFLICT_OVERWRITE
    EXPECT("a=conflict", NULL, TRIED, .on = NODE, .template = "a=0");
    EXPECT("a=waiting", NULL, TRIED, .on = NODE, .template = unread);
    EXPECT("a=update", "^a", TRIED, .on = NODE, .template = "a=1");
    EXPECT("a=update", "^a", TRIED, .on = NODE, .template = "a=");
    EXPECT("a=update", "^a", TRIED, .on = NODE, .template = "");
    EXPECT("a=update", "a", TRIED, .on = GROUP, .template = "a=0");
}

static void format_1_is_rewritten_though_someone_gave_it_the_launch_flag(UNUSED void **state)
{
    EXPECT("", "^team", .desired = "team=1!", .in_place = "team=1! ekstagd:owner:me=1:yosi0!", .on = GROUP);
}

static void a_hint_goes_once_the_user_data_is_understood(UNUSED void **state)
{
    EXPECT("a=remove", "", .in_place = "a=1", .ours = "~a", .on = GROUP);
}

/* A rival gets the hash once our marker drops it. Until then "c" must stay unclaimed, or be the next to yield. */
static void a_tag_waits_for_room_while_its_twin_keeps_their_hash(UNUSED void **state)
{
#define RIVALLED                                                                                                       \
    .first = "a=1", .last = "c=2", .ours = TWIN, .later = TWIN, .foreign = 45, .on_conflict = CONFLICT_OVERWRITE
    EXPECT("a=add c=no_room " OTHER_TWIN "=no_room", "a " TWIN, RIVALLED, BOTH, .in_place = "c=1 " TWIN "=1");
    EXPECT("a=add c=update " TWIN "=no_room", "a c", RIVALLED, .desired = TWIN "=1",
           .in_place = "c=1 " OTHER_TWIN "=1");
}

static void equal_calls_are_not_shared_if_they_would_be_reported_differently(UNUSED void **state)
{
    const struct tag plain = {"a", "1", .launch = false}, flagged = {"a", "1", .launch = true};
    const struct desired_tag wanted = {.key = "a", .value = "1"};
    const struct change adoption = {ACTION_ADOPT, .key = "a", .old = &plain, .new = &wanted};
    struct change other = adoption;
    const struct step left = {.changes = {&adoption}, .change_count = 1};
    const struct step right = {.changes = {&other}, .change_count = 1};
    other.new = NULL; /* a claim, which is reported as an adoption */
    assert_true(step_equal(&left, &right));
    other.was_owned = true;
    assert_false(step_equal(&left, &right));
    other = adoption;
    other.old = &flagged;
    assert_false(step_equal(&left, &right));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(with_nothing_desired_or_owned_nothing_is_written),
        cmocka_unit_test(owned_tags_follow_the_desired_set),
        cmocka_unit_test(the_marker_is_kept_true),
        cmocka_unit_test(format_1_is_rewritten_only_with_a_change_or_to_travel),
        cmocka_unit_test(a_copy_follows_but_for_its_edited_tags),
        cmocka_unit_test(a_malformed_marker_owns_nothing),
        cmocka_unit_test(a_newer_marker_of_any_owner_stops_all_writes),
        cmocka_unit_test(on_conflict_decides_about_tags_that_are_nobodys),
        cmocka_unit_test(a_rivals_key_is_never_touched),
        cmocka_unit_test(a_conflict_names_the_rival),
        cmocka_unit_test(no_marker_makes_a_reserved_key_ours),
        cmocka_unit_test(a_protected_key_stays_and_only_a_purge_gives_it_up),
        cmocka_unit_test(upsert_and_release_remove_no_tag),
        cmocka_unit_test(a_loss_is_a_removal_an_overwrite_or_a_value_that_no_source_brought),
        cmocka_unit_test(a_node_owns_the_launch_tags_that_came_with_the_marker),
        cmocka_unit_test(on_a_node_a_tag_is_covering_unless_we_added_it),
        cmocka_unit_test(a_covering_tag_goes_back_to_the_template_and_is_then_released),
        cmocka_unit_test(a_covering_tag_waits_for_an_unread_template_and_outlives_a_deleted_one),
        cmocka_unit_test(a_nodes_template_is_asked_for_only_when_a_tag_may_go_back_to_it),
        cmocka_unit_test(a_default_replaces_nobody_elses_value),
        cmocka_unit_test(on_a_node_a_default_gives_way_to_the_template),
        cmocka_unit_test(a_launch_flag_never_lets_a_default_or_an_unfit_value_reach_a_node),
        cmocka_unit_test(a_hint_stays_while_the_user_data_is_not_understood),
        cmocka_unit_test(a_hold_stops_just_the_change_that_it_names),
        cmocka_unit_test(of_two_keys_with_one_hash_neither_is_removed),
        cmocka_unit_test(two_desired_keys_share_a_hash_unless_one_may_be_foreign),
        cmocka_unit_test(later_sources_and_then_later_keys_are_left_out),
        cmocka_unit_test(only_an_owned_tag_yields_its_room),
        cmocka_unit_test(a_plan_foresees_that_an_evicted_tag_stops_asking_for_room),
        cmocka_unit_test(nothing_is_written_that_may_have_to_yield_to_an_undecided_key),
        cmocka_unit_test(nothing_yields_or_changes_until_the_template_shows_what_can_yield),
        cmocka_unit_test(where_the_marker_has_no_room_nothing_is_written),
        cmocka_unit_test(removals_come_first_then_the_marker_with_the_rest),
        cmocka_unit_test(each_call_carries_the_marker_that_is_true_after_it),
        cmocka_unit_test(the_marker_has_the_launch_flag_only_with_a_launch_tag),
        cmocka_unit_test(a_new_instance_gets_at_most_50_tags),
        cmocka_unit_test(the_marker_is_removed_last_and_alone),
        cmocka_unit_test(an_adoption_writes_only_the_marker),
        cmocka_unit_test(after_a_failure_calls_are_smaller),
        cmocka_unit_test(a_call_carries_25_tags_with_the_marker),
        cmocka_unit_test(one_call_serves_two_resources_only_if_it_does_the_same_to_both),
        cmocka_unit_test(a_tag_that_a_mapping_reads_is_not_taken_but_is_kept),
        cmocka_unit_test(a_tag_that_a_mapping_passes_over_is_taken_unless_it_hides_another_value),
        cmocka_unit_test(format_1_is_rewritten_though_someone_gave_it_the_launch_flag),
        cmocka_unit_test(a_hint_goes_once_the_user_data_is_understood),
        cmocka_unit_test(a_tag_waits_for_room_while_its_twin_keeps_their_hash),
        cmocka_unit_test(equal_calls_are_not_shared_if_they_would_be_reported_differently),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
