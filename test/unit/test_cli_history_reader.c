#include "ekstagd/base/text.h"
#include "ekstagd/cli/history_reader.h"

#include <setjmp.h>
#include <string.h>

#include <cmocka.h>

/* Here, ' stands for ". */
#define PLACE "'account':'1','region':'r','cluster':'c','group':'g','kind':'managed'"
#define AT(second) "'time':'2026-03-02T09:14:" second "Z',"
#define EVENT(second, name, rest) "{" AT(second) "'event':'tag." name "'," PLACE "," rest "}\n"
#define ON_A "'resource':'a','key':'k',"
#define NOW "'owner':'me','propagate_at_launch':false,"
#define WAS_THEIRS "'old_propagate_at_launch':true,'old_owned':false"
#define WAS_OURS "'old_propagate_at_launch':false,'old_owned':true"
#define OVERWRITTEN EVENT("07.100", "updated", ON_A NOW "'old':'1','new':'2'," WAS_THEIRS)
#define REMOVED EVENT("07.200", "removed", ON_A NOW "'old':'2'," WAS_OURS)
#define JOURNAL_PLACE                                                                                                  \
    "{'__REALTIME_TIMESTAMP':'1772442847100000','EKSTAGD_ACCOUNT':'1','EKSTAGD_REGION':'r','EKSTAGD_CLUSTER':'c',"     \
    "'EKSTAGD_GROUP':'g','EKSTAGD_KIND':'managed','EKSTAGD_OWNER':'me','EKSTAGD_KEY':'k',"
#define SECOND_7 1772442847.0

static void print_state(struct buf *out, const struct tag_state *state)
{
    buf_printf(out, "%s%s%s", state->value ? state->value : "-", state->launch ? "!" : "", state->owned ? "*" : "");
}

/* Each reversal as "resource/key:before>after", and then each gap as "name@line". Or the error. */
static char *read_stream(FILE *input, double since)
{
    struct history_reading reading = {.owner = "me", .since = since, .change_limit = 4};
    struct error error;
    struct buf out = {0};
    if (!history_read(input, &reading, &error))
        buf_puts(&out, error.message);
    VEC_EACH (resource, &reading.history.resources) {
        VEC_EACH (reversal, &resource->reversals) {
            buf_printf(&out, "%s%s/%s:", out.len ? " " : "", resource->place.resource, reversal->key);
            print_state(&out, &reversal->before);
            buf_putc(&out, '>');
            print_state(&out, &reversal->after);
        }
    }
    for (enum gap gap = 0; gap < GAP_COUNT; gap++)
        if (reading.gaps[gap].records)
            buf_printf(&out, "%s%s@%zu", out.len ? " " : "", gap_name(gap), reading.gaps[gap].first_line);
    history_done(&reading.history);
    fclose(input);
    return buf_take(&out);
}

static char *read_text(const char *text, double since)
{
    AUTO_FREE char *json = xstrdup(text);
    for (char *quote = json; (quote = strchr(quote, '\''));)
        *quote = '"';
    return read_stream(fmemopen(json, strlen(json), "r"), since);
}

#define EXPECT_SINCE(since, expected, text)                                                                            \
    do {                                                                                                               \
        AUTO_FREE char *found = read_text(text, since);                                                                \
        assert_string_equal(found, expected);                                                                          \
    } while (0)
#define EXPECT(expected, text) EXPECT_SINCE(0, expected, text)

static void changes_are_summed_up_by_their_time(UNUSED void **state)
{
    EXPECT("a/k:1!>2*", OVERWRITTEN);
    EXPECT("a/k:1!>-", OVERWRITTEN REMOVED);
    EXPECT("a/k:1!>-", REMOVED OVERWRITTEN REMOVED OVERWRITTEN);
    EXPECT("", EVENT("07.1", "added", ON_A NOW "'new':'2'") REMOVED);
    EXPECT("a/k:2*>2", EVENT("07", "released", ON_A NOW "'old':'2'," WAS_OURS));
    EXPECT("a/k:->* b/k:->*", EVENT("07", "added", NOW "'key':'k','new':'','count':2,'resources':['b','a']"));
}

static void the_span_begins_at_its_time(UNUSED void **state)
{
    EXPECT_SINCE(SECOND_7 + 0.15, "a/k:2*>-", "{" AT("06") "'event':'log.dropped'}\n" OVERWRITTEN REMOVED);
    EXPECT_SINCE(SECOND_7 + 1, "", OVERWRITTEN REMOVED);
}

static void other_lines_are_passed_over(UNUSED void **state)
{
    EXPECT("a/k:1!>-",
           "\xef\xbb\xbf" OVERWRITTEN "\r\n-- Boot --\n{\n[1]\n{'event':7}\n{'action':'add'}\n  " REMOVED "}");
    EXPECT("a/k:1!>2*",
           "{" AT("07") "'event':'tag.updated'," PLACE "," ON_A NOW "'old':'1','new':'2'," WAS_THEIRS "}\r");
}

static void a_record_within_a_line_of_text_is_not_believed(UNUSED void **state)
{
    EXPECT("unreadable@1", "2026-03-02T09:14:07.802Z info tag.added: c/g: note=" OVERWRITTEN);
}

static void the_journal_is_read_in_each_of_its_forms(UNUSED void **state)
{
    EXPECT("a/k:->1\n!* b/k:->1\n!*",
           JOURNAL_PLACE "'EKSTAGD_EVENT':'tag.added','EKSTAGD_NEW':[49,10],'EKSTAGD_PROPAGATE_AT_LAUNCH':'true',"
                         "'EKSTAGD_COUNT':'2','EKSTAGD_RESOURCES':['a','b']}\n");
    EXPECT_SINCE(SECOND_7 + 0.2, "", JOURNAL_PLACE "'EKSTAGD_EVENT':'tag.added','EKSTAGD_NEW':'1'}\n");
    EXPECT("dropped@1", "{'__REALTIME_TIMESTAMP':'1','MESSAGE':'{\\'time\\':\\'2026-03-02T09:14:07Z\\',"
                        "\\'event\\':\\'log.dropped\\'}'}\n");
    EXPECT("dropped@1", "{'__REALTIME_TIMESTAMP':'1','MESSAGE':'Suppressed 9 messages','N_DROPPED':'9'}\n");
    EXPECT("unreadable@1", "{'__REALTIME_TIMESTAMP':'1','MESSAGE':null}\n");
}

#define ADDITION "'action':'add'," PLACE "," ON_A NOW "'new':'1'"

#define APPLIED "'applied_at': '2026-03-02T09:14:07Z',"

static void the_output_of_a_command_is_read_however_it_is_laid_out(UNUSED void **state)
{
    EXPECT_SINCE(1, "a/k:->1*", "{\n  " APPLIED "\n  'changes': [\r\n    {" ADDITION "}\n  ],\n  'skipped': []\n}\n");
    EXPECT_SINCE(1, "a/k:->1*", "{\n  " APPLIED "\n  'changes': [\n    {\n      " ADDITION "\n    },\n    {\n");
    EXPECT_SINCE(1, "a/k:->1*", "{" APPLIED "'changes':[{" ADDITION "}],'skipped':[]}");
    EXPECT_SINCE(SECOND_7 + 1, "", "{" APPLIED "'changes':[{" ADDITION "}],'skipped':[]}");
    EXPECT("a/k:->1*", "{" ADDITION "}");
    EXPECT("", "{\n  'version': 1,\n  'changes': [],\n  'skipped': [\n    {'key': 'k'}\n  ]\n}\n");
    EXPECT("a/k:->2*", "{" APPLIED "'changes':[{'action':'update'," PLACE "," ON_A NOW "'old':'1','new':'2'," WAS_OURS
                       "},{" ADDITION "}]}");
}

static void what_an_older_release_left_out_is_a_gap(UNUSED void **state)
{
    EXPECT("a/k:->1* no_ids@2",
           EVENT("07", "added", ON_A "'new':'1'") EVENT("07", "added", "'key':'k','new':'1','count':9"));
    EXPECT("a/k:1>2* no_detail@1", EVENT("07", "updated", ON_A "'old':'1','new':'2'"));
    EXPECT("a/k:1*>- no_detail@1", EVENT("07", "removed", ON_A "'old':'1'"));
    EXPECT("a/k:1!*>-", "{'action':'remove'," PLACE "," ON_A "'old':'1','propagate_at_launch':true}");
    EXPECT_SINCE(1, "no_time@1", "{'action':'remove'," PLACE "," ON_A "'old':'1','propagate_at_launch':true}");
}

static void damage_is_a_gap_and_the_rest_is_used(UNUSED void **state)
{
    EXPECT("a/k:2*>- unreadable@1", "{" AT("07") "'event':'tag.updated','ke\n" REMOVED);
    EXPECT("a/k:2*>- unreadable@1", EVENT("07", "updated", ON_A NOW "'new':'2'") REMOVED);
    EXPECT("a/k:2*>- dropped@2", REMOVED "{" AT("08") "'event':'log.dropped'}");
    EXPECT("other_owner@1", EVENT("07", "added", ON_A "'owner':'you','new':'1'"));
}

static void input_with_nothing_to_go_by_is_refused(UNUSED void **state)
{
    AUTO_FREE char *text = read_text("2026-03-02T09:14:07.802Z info tag.added: c/g: k=1 on a\n", 0);
    assert_non_null(strstr(text, "has no JSON log"));
    AUTO_FREE char *plan = read_text("{\n'changes': [\n{" ADDITION "}\n]\n}", 0);
    assert_non_null(strstr(plan, "were not made"));
}

static void an_endless_line_is_refused(UNUSED void **state)
{
    AUTO_FREE char *found = read_stream(fopen("/dev/zero", "re"), 0);
    assert_string_equal(found, "line 1 is longer than 16 MiB");
}

static void too_many_changes_are_refused(UNUSED void **state)
{
    EXPECT("it has more than 4 changes; narrow the span with --since", REMOVED REMOVED REMOVED REMOVED REMOVED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(changes_are_summed_up_by_their_time),
        cmocka_unit_test(the_span_begins_at_its_time),
        cmocka_unit_test(other_lines_are_passed_over),
        cmocka_unit_test(a_record_within_a_line_of_text_is_not_believed),
        cmocka_unit_test(the_journal_is_read_in_each_of_its_forms),
        cmocka_unit_test(the_output_of_a_command_is_read_however_it_is_laid_out),
        cmocka_unit_test(what_an_older_release_left_out_is_a_gap),
        cmocka_unit_test(damage_is_a_gap_and_the_rest_is_used),
        cmocka_unit_test(input_with_nothing_to_go_by_is_refused),
        cmocka_unit_test(an_endless_line_is_refused),
        cmocka_unit_test(too_many_changes_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
