#include "ekstagd/config/tree.h"

#include <setjmp.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

static void describe(const struct node *node, struct buf *out)
{
    buf_puts(out, node->type == NODE_SCALAR ? node->text : node->type == NODE_LIST ? "[" : "{");
    VEC_EACH (item, &node->items) {
        describe(*item, out);
        buf_putc(out, ';');
    }
    VEC_EACH (pair, &node->pairs) {
        buf_printf(out, "%s=", pair->key->text);
        describe(pair->value, out);
        buf_putc(out, ';');
    }
    buf_puts(out, node->type == NODE_SCALAR ? "" : node->type == NODE_LIST ? "]" : "}");
}

/* `expected` is part of the tree's description, or else of the error. */
static void assert_parses(const char *text, bool valid, const char *expected)
{
    CLEANUP(buf_done) struct buf content = {0};
    CLEANUP(buf_done) struct buf result = {0};
    CLEANUP(tree_done) struct tree tree = {0};
    struct error error;
    buf_puts(&content, text);
    bool parsed = tree_parse("f", &content, &tree, &error);
    if (parsed)
        describe(tree.root, &result);
    else
        buf_puts(&result, error.message);
    if (parsed != valid || !strstr(buf_str(&result), expected))
        fail_msg("%.200s\ngave: %.300s\nwanted: %s", text, buf_str(&result), expected);
}

static void repeat(struct buf *out, const char *text, size_t count)
{
    while (count--)
        buf_puts(out, text);
}

static void spellings_of_one_document_agree(UNUSED void **state)
{
    static const char *const spellings[] = {
        "b: [x, 010]\na: 1.10\n",
        "\xef\xbb\xbf# note\r\na: 1.10  \r\nb:\r\n- x # note\r\n- '010'",
        "---\n{\n\t\"a\": \"1.10\",\n\t\"b\": [\"x\", !!str 010]\n}\n...\n",
        "---\n# heading\n---\na: 1.10\nb: [x, 010,]\n---\n",
    };
    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        assert_parses(spellings[i], true, "{a=1.10;b=[x;010;];}");
}

static void own_keys_beat_merged_ones_and_earlier_merges_beat_later(UNUSED void **state)
{
    assert_parses("- &a {x: a, y: a}\n- &b {y: b, z: b}\n- {<<: [*a, *b], x: own}", true, "{x=own;y=a;z=b;}");
    assert_parses("- &a {x: 1}\n- &b {<<: *a, y: 2}\n- {z: 3, <<: *b}", true, "{x=1;y=2;z=3;}");
    assert_parses("[&a 1, *a, &a 2, *a, {'<<': 3}]", true, "[1;1;2;2;{<<=3;};]");
}

static void faults_are_named_with_their_place(UNUSED void **state)
{
    static const char *const cases[][2] = {
        {"", "f:1:1: the file is empty"},
        {"# only a comment\n---\n", "f:1:1: the file is empty"},
        {"a: 1\nb: 2\n'a': 3\n", "f:3:1: the key \"a\" is repeated; it is first on line 1"},
        {"a: 1\n---\nb: 2\n", "f:2:1: a second document"},
        {"a: \"x\\0y\"", "f:1:4: text cannot hold a NUL"},
        {"a: 1\nb: caf\xe9 noir\n", "f:2:8: invalid trailing UTF-8 octet; the file must be UTF-8"},
        {"a:\n\tb: 1\n", "not tabs"},
        {"a: [*]", "put quotes around a glob"},
        {"a: *-prod", "f:1:4: the alias *-prod has no"},
        {"a: &loop [*loop]", "f:1:11: the alias *loop has no"},
        {"a: 1\nb:2\nc: 3", "an ordinary space"},
        {"a: b: c", "f:1:5: not valid YAML"},
        {"a: !Ref b", "f:1:4: the YAML tag \"!Ref\""},
        {"[a]: b", "f:1:1: a key must be text"},
        {"<<: text", "f:1:5: << takes a map"},
        {"<<: [[]]", "f:1:6: << takes a map"},
        {"<<: {}\n<<: {}", "f:2:1: the key \"<<\" is repeated"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_parses(cases[i][0], false, cases[i][1]);
}

static void depth_is_limited_through_aliases_too(UNUSED void **state)
{
    for (size_t levels = 32; levels <= 33; levels++) {
        CLEANUP(buf_done) struct buf text = {0};
        repeat(&text, "[", levels);
        repeat(&text, "]", levels);
        assert_parses(text.data, levels == 32, levels == 32 ? "[[]" : "more than 32 levels");

        buf_clear(&text);
        buf_puts(&text, "[&two {a: [x]}, ");
        repeat(&text, "[", levels - 3);
        buf_puts(&text, "*two");
        repeat(&text, "]", levels - 2);
        assert_parses(text.data, levels == 32, levels == 32 ? "[[{a=" : "more than 32 levels");
    }
}

static void nodes_are_limited_once_expanded(UNUSED void **state)
{
    for (size_t extra = 0; extra <= 1; extra++) {
        CLEANUP(buf_done) struct buf text = {0};
        buf_puts(&text, "[&nine [1,2,3,4,5,6,7,8]");
        repeat(&text, ",*nine", 11110);
        buf_puts(&text, extra ? ",x]" : "]");
        assert_parses(text.data, !extra, extra ? "more than 100000 nodes" : "[[1;2;");
    }

    CLEANUP(buf_done) struct buf doubling = {0};
    buf_puts(&doubling, "- &a {x: y}\n");
    repeat(&doubling, "- &a {<<: [*a, *a]}\n", 70);
    assert_parses(doubling.data, false, "more than 100000 nodes");
}

static void text_is_limited_once_expanded(UNUSED void **state)
{
    CLEANUP(buf_done) struct buf text = {0};
    buf_puts(&text, "- &long ");
    repeat(&text, "x", 100000);
    repeat(&text, "\n- *long", 200);
    assert_parses(text.data, false, "more than 16 MiB of text");
}

static void a_flood_of_directives_is_cut_short(UNUSED void **state)
{
    CLEANUP(buf_done) struct buf text = {0};
    for (unsigned i = 0; i < 10000; i++)
        buf_printf(&text, "%%TAG !%u! x\n", i);
    buf_puts(&text, "---\na: b");
    assert_parses(text.data, false, "too many %TAG directives");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spellings_of_one_document_agree),
        cmocka_unit_test(own_keys_beat_merged_ones_and_earlier_merges_beat_later),
        cmocka_unit_test(faults_are_named_with_their_place),
        cmocka_unit_test(depth_is_limited_through_aliases_too),
        cmocka_unit_test(nodes_are_limited_once_expanded),
        cmocka_unit_test(text_is_limited_once_expanded),
        cmocka_unit_test(a_flood_of_directives_is_cut_short),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
