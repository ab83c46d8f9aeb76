#include "ekstagd/cli/options.h"
#include "ekstagd/cli/options_table.h"

#include <ctype.h>
#include <setjmp.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

#define OUTCOME CLEANUP(outcome_done) struct outcome

struct outcome {
    struct strvec words;
    struct options options;
    bool runs;
    enum exit_status status;
    char printed[8192]; /* on either stream */
};

static void outcome_done(struct outcome *outcome)
{
    options_done(&outcome->options);
    strvec_done(&outcome->words);
}

static void parse_capturing(struct outcome *outcome)
{
    FILE *capture = tmpfile();
    assert_non_null(capture);
    fflush(stdout);
    int out = dup(STDOUT_FILENO), err = dup(STDERR_FILENO);
    dup2(fileno(capture), STDOUT_FILENO);
    dup2(fileno(capture), STDERR_FILENO);
    outcome->runs = options_parse((int)outcome->words.len, outcome->words.items, &outcome->options, &outcome->status);
    dup2(out, STDOUT_FILENO);
    dup2(err, STDERR_FILENO);
    close(out);
    close(err);
    assert_true(pread(fileno(capture), outcome->printed, sizeof outcome->printed - 1, 0) >= 0);
    fclose(capture);
}

/* `line` is as in a shell, without quoting: variables, and then the arguments. */
static struct outcome parse(const char *line)
{
    struct outcome outcome = {0};
    AUTO_FREE char *copy = xstrdup(line);
    for (enum flag flag = 0; flag < FLAG_COUNT; flag++)
        if (flag_specs[flag].variable)
            unsetenv(flag_specs[flag].variable);
    strvec_add(&outcome.words, "ekstagd");
    for (char *word = strtok(copy, " "); word; word = strtok(NULL, " ")) {
        if (strncmp(word, "EKSTAGD_", 8) == 0) {
            const char *name = strsep(&word, "=");
            setenv(name, word, 1);
        } else {
            strvec_add(&outcome.words, word);
        }
    }
    parse_capturing(&outcome);
    return outcome;
}

static void assert_stops(const char *line, enum exit_status status, const char *expected)
{
    OUTCOME outcome = parse(line);
    if (outcome.runs || outcome.status != status || !strstr(outcome.printed, expected))
        fail_msg("%s\ngave %d: %s\nwanted: %s", line, outcome.status, outcome.printed, expected);
}

static void flags_go_before_or_after_the_command(UNUSED void **state)
{
    OUTCOME outcome = parse("-c f.yaml --cluster a --owner=plan run --cluster=b,c --propagate=labels,taints --dry-run "
                            "--region r --profile p --label-prefix= --taint-prefix=--x=y --interval 1s --refresh 2s "
                            "--listen h:1 --log-format journal --log-level debug");
    const struct options *options = &outcome.options;
    const struct overrides *flags = &options->overrides;
    assert_true(outcome.runs && options->command == COMMAND_RUN && options->dry_run);
    assert_int_equal(flags->clusters.len, 3);
    assert_string_equal(flags->clusters.items[2], "c");
    AUTO_FREE char *values =
        xasprintf("%s|%s|%s|%s|%s|%s|%s|%s|%s|%s", flags->file.value, flags->owner.value, flags->propagate.value,
                  flags->region.value, flags->profile.value, flags->label_prefix.value, flags->taint_prefix.value,
                  flags->interval.value, flags->refresh.value, flags->listen.value);
    assert_string_equal(values, "f.yaml|plan|labels,taints|r|p||--x=y|1s|2s|h:1");
    assert_true(options->log_format_given && options->log_format == LOG_FORMAT_JOURNAL);
    assert_true(options->log_level_given && options->log_level == LEVEL_DEBUG);
}

static void a_variable_counts_unless_it_is_empty_or_its_flag_is_given(UNUSED void **state)
{
    OUTCOME outcome =
        parse("EKSTAGD_CLUSTER=a,b EKSTAGD_OWNER=blue EKSTAGD_REGION=r EKSTAGD_LOG_LEVEL= EKSTAGD_KEEP_TAGS=1 "
              "EKSTAGD_DRY_RUN=true EKSTAGD_OUTPUT=json purge --owner green --dry-run=false");
    const struct options *options = &outcome.options;
    assert_true(outcome.runs && options->keep_tags && options->json_output);
    assert_false(options->dry_run || options->log_level_given || options->log_format_given);
    assert_int_equal(options->overrides.clusters.len, 2);
    assert_string_equal(options->overrides.owner.value, "green");
    assert_string_equal(options->overrides.region.origin, "EKSTAGD_REGION");

    OUTCOME replaced = parse("EKSTAGD_CLUSTER=a,b plan --cluster c");
    assert_int_equal(replaced.options.overrides.clusters.len, 1);
    assert_string_equal(replaced.options.overrides.clusters.items[0], "c");
}

static void each_variable_is_named_after_its_flag(UNUSED void **state)
{
    for (enum flag flag = 0; flag < FLAG_HELP; flag++) {
        AUTO_FREE char *name = xasprintf("EKSTAGD_%s", flag_specs[flag].name + 2);
        for (char *c = name; *c; c++)
            *c = (char)(*c == '-' ? '_' : toupper(*c));
        assert_string_equal(flag_specs[flag].variable, name);
    }
}

static void a_variable_of_another_command_is_ignored_only_when_harmless(UNUSED void **state)
{
    OUTCOME plan = parse("EKSTAGD_DRY_RUN=true EKSTAGD_KEEP_TAGS=true EKSTAGD_LISTEN=nonsense plan");
    assert_true(plan.runs);
    assert_null(plan.options.overrides.listen.value);
    OUTCOME apply = parse("EKSTAGD_DRY_RUN=false EKSTAGD_DETAILED_EXITCODE=true apply -c f");
    assert_true(apply.runs && !apply.options.detailed_exitcode);

    assert_stops("EKSTAGD_DRY_RUN=true apply -c f", STATUS_USAGE, "EKSTAGD_DRY_RUN does not apply to apply");
    assert_stops("EKSTAGD_DRY_RUN=ture apply -c f", STATUS_USAGE, "EKSTAGD_DRY_RUN: expected true or false");
    assert_stops("EKSTAGD_KEEP_TAGS=true run -c f", STATUS_USAGE, "upsert-only");
}

static void bad_usage_is_explained(UNUSED void **state)
{
    static const char *const cases[][2] = {
        {"", "Usage: ekstagd COMMAND"},
        {"paln", "unknown command \"paln\"; did you mean \"plan\"?"},
        {"check", "did you mean \"check-config\"?"},
        {"plan --clutser a", "did you mean \"--cluster\"?"},
        {"purge --dry", "did you mean \"--dry-run\"?"},
        {"plan --\033[2J", "unknown flag \"--\\u001b[2J\"\n"},
        {"plan stray", "unexpected argument \"stray\"\nTry \"ekstagd plan --help\""},
        {"plan -- --help", "unexpected argument"},
        {"plan --region", "--region needs a value"},
        {"run -c f --label-prefix --dry-run", "--label-prefix needs a value"},
        {"apply --propagate labels --propagate taints", "only once"},
        {"apply -c f --dry-run", "\"ekstagd plan\" shows the changes"},
        {"purge --propagate labels", "--propagate does not apply to purge"},
        {"run -c f --output json", "--output does not apply to run"},
        {"apply --cluster a", "--propagate none"},
        {"EKSTAGD_PROPAGATE= run --cluster a", "run needs --config or --propagate"},
        {"EKSTAGD_DRY_RUN=maybe run -c f", "expected true or false"},
        {"plan --log-level warn", "did you mean \"warning\"?"},
        {"plan --output cloudformation", "--output: unknown value"},
        {"iam-policy --output text", "--output: unknown value"},
        {"plan --output xml", "--output: unknown value \"xml\""},
        {"audit --autoscaler-version 30", "is not a version"},
        {"audit --autoscaler-version 1.0", "is not a version"},
        {"audit --autoscaler-version 1.30.", "is not a version"},
        {"explain", "needs CLUSTER/GROUP"},
        {"explain prod/", "needs CLUSTER/GROUP"},
        {"explain */web", "not a glob"},
        {"explain a.b/web", "is not a cluster name"},
        {"explain a/b c/d", "unexpected argument"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_stops(cases[i][0], STATUS_USAGE, cases[i][1]);
}

static void explain_names_its_own_cluster_unless_a_file_does(UNUSED void **state)
{
    OUTCOME alone = parse("EKSTAGD_CLUSTER=a,b explain prod/team/web");
    assert_string_equal(alone.options.explain_cluster, "prod");
    assert_string_equal(alone.options.explain_group, "team/web");
    assert_int_equal(alone.options.overrides.clusters.len, 1);
    assert_string_equal(alone.options.overrides.clusters.items[0], "prod");

    OUTCOME with_file = parse("explain prod/web -c f");
    assert_true(with_file.runs && with_file.options.overrides.clusters.len == 0);
}

static void audit_takes_a_version_and_iam_policy_a_dry_run(UNUSED void **state)
{
    OUTCOME minor = parse("audit --autoscaler-version 1.30 --detailed-exitcode");
    assert_true(minor.runs && minor.options.detailed_exitcode && minor.options.autoscaler_minor == 30);
    OUTCOME tag = parse("audit --autoscaler-version v1.9.12");
    assert_true(tag.runs && tag.options.autoscaler_minor == 9);
    OUTCOME policy = parse("EKSTAGD_OUTPUT=text iam-policy --dry-run");
    assert_true(policy.runs && policy.options.dry_run);
}

static void each_command_has_help_with_an_example_that_parses(UNUSED void **state)
{
    for (enum command command = 0; command < COMMAND_COUNT; command++) {
        const struct command_spec *spec = &command_specs[command];
        AUTO_FREE char *example = xasprintf("%s %.*s", spec->name, (int)strcspn(spec->example, ">"), spec->example);
        AUTO_FREE char *by_flag = xasprintf("%s --help", spec->name);
        AUTO_FREE char *by_word = xasprintf("help %s", spec->name);
        assert_stops(by_flag, STATUS_OK, example);
        assert_stops(by_word, STATUS_OK, example);
        assert_stops("-h", STATUS_OK, spec->summary);
        OUTCOME outcome = parse(example);
        assert_true(outcome.runs && outcome.options.command == command);
    }
    OUTCOME help = parse("apply --help");
    assert_null(strstr(help.printed, "--dry-run"));
    assert_stops("--version", STATUS_OK, "ekstagd " EKSTAGD_VERSION "\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(flags_go_before_or_after_the_command),
        cmocka_unit_test(a_variable_counts_unless_it_is_empty_or_its_flag_is_given),
        cmocka_unit_test(each_variable_is_named_after_its_flag),
        cmocka_unit_test(a_variable_of_another_command_is_ignored_only_when_harmless),
        cmocka_unit_test(bad_usage_is_explained),
        cmocka_unit_test(explain_names_its_own_cluster_unless_a_file_does),
        cmocka_unit_test(audit_takes_a_version_and_iam_policy_a_dry_run),
        cmocka_unit_test(each_command_has_help_with_an_example_that_parses),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
