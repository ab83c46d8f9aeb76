#include "ekstagd/aws/xml.h"
#include "ekstagd/base/buf.h"
#include "support/aws_checks.h"

struct found {
    char *key;
    struct buf keys;
};

static bool end_item(void *context)
{
    struct found *found = context;
    buf_printf(&found->keys, "%s;", found->key);
    return strcmp(found->key, "bad") != 0;
}

static const struct xml_node in_item[] = {{"key", XML_TEXT(struct found, key), .required = true}, {0}};
static const struct xml_node in_list[] = {{"item", .children = in_item, .repeats = true, .end = end_item}, {0}};
static const struct xml_node in_root[] = {{"list", .children = in_list, .required = true}, {0}};
static const struct xml_node roots[] = {{"root", .children = in_root}, {0}};

/* `expected` is the keys found, or else part of the error. */
static void assert_reads(const char *document, bool valid, const char *expected)
{
    struct found found = {0};
    struct error error;
    bool accepted = xml_read(document, strlen(document), roots, &found, &error);
    if (valid) {
        assert_accepted(document, accepted, &error);
        assert_string_equal(buf_str(&found.keys), expected);
    } else {
        assert_refused(document, accepted, &error, expected);
    }
    free(found.key);
    buf_done(&found.keys);
}

#define LIST(items) "<root><list>" items "</list></root>"

static void text_is_decoded_and_kept_whole(UNUSED void **state)
{
    assert_reads("<?xml version='1.0'?>\n<root xmlns='urn:a'>\n <list/>\n</root>", true, "");
    assert_reads(LIST("<item><key> &lt;&#233;&#13;<![CDATA[&]]><!-- c --> </key></item><item><key/></item>"), true,
                 " <\xc3\xa9\r& ;;");
}

static void a_long_document_may_be_cut_inside_a_character_or_an_entity(UNUSED void **state)
{
    CLEANUP(buf_done) struct buf text = {0}, expected = {0};
    for (int i = 0; i < 70000; i++) {
        buf_puts(&text, "\xc3\xa9&amp;");
        buf_puts(&expected, "\xc3\xa9&");
    }
    buf_putc(&expected, ';');
    AUTO_FREE char *document = xasprintf(LIST("<item><key>%s</key></item>"), text.data);
    assert_reads(document, true, expected.data);
    document[100000] = '\1';
    assert_reads(document, false, "not XML");
}

static void an_element_matches_only_at_its_whole_path(UNUSED void **state)
{
    assert_reads(LIST("<item><other>text<key>no</key></other><key>yes</key></item>"), true, "yes;");
    assert_reads("<root><other><list/></other></root>", false, "no <list>");
}

static void a_document_of_another_shape_is_refused(UNUSED void **state)
{
    static const char *const cases[][2] = {
        {"", "not XML"},
        {"{}", "not XML"},
        {"<root><list>", "not XML"},
        {LIST("") "<root/>", "not XML"},
        {LIST("<item><key>\xff</key></item>"), "not XML"},
        {"<html/>", "the root is not <root>"},
        {"<root><list/><list/></root>", "more than one <list>"},
        {LIST("<item/>"), "no <key>"},
        {LIST("<member/>"), "a stray element in <list>"},
        {LIST("<item><key>a<b/></key></item>"), "a stray element in <key>"},
        {LIST("none"), "stray text in <list>"},
        {LIST("<item><key>bad</key></item>"), "a malformed <item>"},
        {"<!DOCTYPE root [<!ENTITY a 'b'>]>" LIST(""), "a forbidden <!DOCTYPE>"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_reads(cases[i][0], false, cases[i][1]);
}

static void assert_nests(int levels, bool valid, const char *expected)
{
    CLEANUP(buf_done) struct buf document = {0};
    buf_puts(&document, "<root><list/>");
    for (int i = 2; i < 2 * levels; i++)
        buf_puts(&document, i <= levels ? "<a>" : "</a>");
    buf_puts(&document, "</root>");
    assert_reads(document.data, valid, expected);
}

static void nesting_ends_at_32_levels(UNUSED void **state)
{
    assert_nests(32, true, "");
    assert_nests(33, false, "nesting too deep");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(text_is_decoded_and_kept_whole),
        cmocka_unit_test(a_long_document_may_be_cut_inside_a_character_or_an_entity),
        cmocka_unit_test(an_element_matches_only_at_its_whole_path),
        cmocka_unit_test(a_document_of_another_shape_is_refused),
        cmocka_unit_test(nesting_ends_at_32_levels),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
