#include "ekstagd/io/child.h"
#include "ekstagd/io/runtime.h"
#include "support/aws_checks.h"

#include <errno.h>
#include <signal.h>
#include <sys/wait.h>

#define AMPLE 120

struct run {
    struct runtime runtime;
    char *outcome;
};

static void on_done(void *context, const struct buf *output, const struct error *error)
{
    struct run *run = context;
    run->outcome = xstrdup(output ? buf_str(output) : error->message);
    runtime_stop(&run->runtime);
}

/* `expected` is the output, or else the error. */
static void assert_outcome(const char *script, struct child_limits limits, const char *expected)
{
    char *words[] = {"sh", "-c", (char *)script};
    struct run run = {0};
    struct error error;
    assert_true(runtime_open(&run.runtime, &error));
    assert_non_null(child_start(run.runtime.loop, &(struct strvec){words, 3, 3}, limits, on_done, &run, &error));
    runtime_run(&run.runtime);
    runtime_close(&run.runtime);
    assert_string_equal(run.outcome, expected);
    free(run.outcome);
    assert_true(waitpid(-1, NULL, WNOHANG) < 0 && errno == ECHILD);
}

static void output_counts_only_after_a_clean_exit(UNUSED void **state)
{
    struct child_limits limits = {100, AMPLE};
    signal(SIGCHLD, SIG_IGN);
    assert_outcome("cat; echo aside >&2; printf a; sleep 0.05; printf b", limits, "ab");
    assert_outcome("echo a; exit 3", limits, "it exited with status 3");
    assert_outcome("echo a; kill -PIPE $$", limits, "it was killed by signal 13");
}

static void output_past_the_limit_ends_it(UNUSED void **state)
{
    struct child_limits limits = {4, AMPLE};
    assert_outcome("printf 1234", limits, "1234");
    assert_outcome("printf 12345", limits, "it printed over 4 bytes");
    assert_outcome("exec yes", limits, "it printed over 4 bytes");
}

static void time_past_the_limit_ends_it(UNUSED void **state)
{
    assert_outcome("trap '' TERM; exec sleep 600", (struct child_limits){100, 0.1}, "it did not finish in 0.1 s");
}

/* What it leaves behind writes to the pipe, and so ends when that is closed. */
static void what_it_leaves_behind_is_not_waited_for(UNUSED void **state)
{
    assert_outcome("(while sleep 0.2; do echo; done) & exit 4", (struct child_limits){1000, AMPLE},
                   "it exited with status 4");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(output_counts_only_after_a_clean_exit),
        cmocka_unit_test(output_past_the_limit_ends_it),
        cmocka_unit_test(time_past_the_limit_ends_it),
        cmocka_unit_test(what_it_leaves_behind_is_not_waited_for),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
