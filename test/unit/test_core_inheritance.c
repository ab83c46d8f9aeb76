/* What an undo owes to a node for the key "k" of its group. e2e/test_undo_nodes.py has whole histories. */
#include "ekstagd/core/inheritance.h"
#include "support/tag_text.h"

#include <setjmp.h>
#include <stdint.h>

#include <cmocka.h>

static const struct tag_state absent = {0}, good = {"good", true, true}, bad = {"bad", true, true};

struct node {
    struct tag_state group_before, group_after;
    const char *tags;
    enum marker_list listed;
    bool marker_is_inherited;
    struct template_gift gift;
    const struct reversals *own;
    double earlier; /* than 100 s after the change, it was launched */
};

/* `expected` has what the key goes back to, and then the flags that are set. */
static void expect(const char *expected, struct node node)
{
    TAGS tags = tags_from_text(node.tags);
    const struct marker_origin here = marker_origin("node", false);
    if (node.listed != LIST_NONE) {
        const char *value = tagset_value(&tags, "k");
        struct marker_entry entry = {marker_hash("k"), node.listed, value ? marker_check("k", value) : 0};
        char marker[MARKER_VALUE_SIZE];
        marker_format(node.marker_is_inherited ? marker_origin("web", true) : here, &entry, 1, marker);
        tagset_put(&tags, MARKER_KEY_PREFIX "me", marker, false);
    }
    struct reversal of_group = {"k", node.group_before, .since = 1000, .left = &node.group_after, .left_count = 1};
    const struct plan_input input = {.in_place = &tags,
                                     .reversals = node.own,
                                     .asg_reversals = &(struct reversals){&of_group, 1, 1},
                                     .launched_at = 1100 - node.earlier,
                                     .gift = node.gift};
    const struct markers markers = markers_read(&tags, "me", here);
    CLEANUP(inheritance_done) struct inheritance inheritance;
    inheritance_make(&input, &markers, &inheritance);

    CLEANUP(buf_done) struct buf text = {0};
    VEC_EACH (reversal, &inheritance.reversals)
        tag_to_text(&text, reversal->key, reversal->before.value, false);
    if (node.own && !inheritance.reversals.items->before.owned)
        tag_to_text(&text, "released", NULL, false);
    if (inheritance.uses_gift)
        tag_to_text(&text, "uses_gift", NULL, false);
    if (inheritance.marker_is_stale)
        tag_to_text(&text, "stale", NULL, false);
    assert_string_equal(buf_str(&text), expected);
}

static void a_node_that_was_launched_with_a_bad_value_gets_the_good_one(UNUSED void **state)
{
    expect("k=good", (struct node){good, bad, "k=bad", LIST_COVERING, .marker_is_inherited = true});
    expect("k=good", (struct node){good, bad, "k=bad", .listed = LIST_NONE});
    expect("k=good", (struct node){good, bad, "k=bad", LIST_COVERING, .marker_is_inherited = true, .earlier = 400});
    expect("", (struct node){good, bad, "k=bad", LIST_COVERING, .marker_is_inherited = true, .earlier = 401});
    expect("", (struct node){good, bad, "k=bad", LIST_COVERING, .earlier = 101});
    expect("", (struct node){good, bad, "k=other", .listed = LIST_NONE});
    expect("", (struct node){good, bad, "", .listed = LIST_NONE});
}

static void a_node_that_was_launched_without_the_tag_gets_it_unless_it_has_one_of_ours(UNUSED void **state)
{
    expect("k=good", (struct node){good, absent, "", .listed = LIST_NONE});
    expect("", (struct node){good, absent, "k=other", .listed = LIST_PLAIN});
}

static void the_template_matters_only_if_the_group_lacked_the_tag_at_some_time(UNUSED void **state)
{
    TAGS given = tags_from_text("k=given");
    const struct template_gift known = {GIFT_KNOWN, .tags = &given}, unread = {.state = GIFT_UNREAD};
    expect("k=good", (struct node){good, bad, "k=bad", LIST_NONE, .gift = unread});
    expect("uses_gift", (struct node){good, absent, "k=given", LIST_NONE, .gift = unread});
    expect("k=good uses_gift", (struct node){good, absent, "k=given", LIST_NONE, .gift = known});
    expect("k=given uses_gift", (struct node){absent, bad, "k=bad", LIST_NONE, .gift = known});
}

static void a_logged_change_decides_unless_the_value_before_it_was_passed_on(UNUSED void **state)
{
    const struct tag_state theirs = {"good", true, false};
    struct reversal logged = {"k", {"good", false, true}, .since = 1200, .left = &bad, .left_count = 1};
    const struct reversals own = {&logged, 1, 1};
    expect("k=good", (struct node){theirs, bad, "k=bad", LIST_COVERING, .own = &own});
    expect("k=good released", (struct node){theirs, good, "k=bad", LIST_COVERING, .own = &own});
}

static void a_marker_is_stale_if_it_speaks_for_a_key_that_has_gone(UNUSED void **state)
{
    expect("stale", (struct node){absent, bad, "", LIST_COVERING, .marker_is_inherited = true});
    expect("stale", (struct node){absent, bad, "", LIST_PLAIN, .marker_is_inherited = false});
    expect("", (struct node){absent, bad, "", LIST_PLAIN, .marker_is_inherited = true});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_logged_change_decides_unless_the_value_before_it_was_passed_on),
        cmocka_unit_test(a_node_that_was_launched_with_a_bad_value_gets_the_good_one),
        cmocka_unit_test(a_node_that_was_launched_without_the_tag_gets_it_unless_it_has_one_of_ours),
        cmocka_unit_test(the_template_matters_only_if_the_group_lacked_the_tag_at_some_time),
        cmocka_unit_test(a_marker_is_stale_if_it_speaks_for_a_key_that_has_gone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
