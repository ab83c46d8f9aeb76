#include "ekstagd/daemon/watch.h"

#include <setjmp.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cmocka.h>

/* A loop with one timer, which the test fires by hand: what the file holds at each look is then exact. */
static struct {
    struct loop loop;
    struct timer timer;
    timer_fn *fire;
    void *context;
    double delay; /* 0 while the timer is stopped */

    char directory[32];
    char *path;
    struct watch *watch;
    struct buf reports;
} rig;

static struct timer *timer_new(struct loop *loop, timer_fn *fire, void *context)
{
    rig.timer.loop = loop;
    rig.fire = fire;
    rig.context = context;
    return &rig.timer;
}

static void timer_start(UNUSED struct timer *timer, double delay)
{
    rig.delay = delay;
}

static void timer_stop(UNUSED struct timer *timer)
{
    rig.delay = 0;
}

static void on_changed(UNUSED void *context, const struct buf *content, const struct error *error)
{
    assert_true(!content != !error);
    buf_printf(&rig.reports, "[%s]", content ? buf_str(content) : "error");
}

static void save(const char *text)
{
    FILE *file = fopen(rig.path, "w");
    assert_non_null(file);
    fputs(text, file);
    assert_int_equal(fclose(file), 0);
}

/* Lets the watch look so many times, and checks what it has reported since the last check. */
static void expect_after(unsigned looks, const char *reports)
{
    while (looks--) {
        assert_true(TAKE(rig.delay) >= 1);
        rig.fire(rig.context);
    }
    assert_string_equal(buf_str(&rig.reports), reports);
    buf_clear(&rig.reports);
}

static int set_up(UNUSED void **state)
{
    rig.loop = (struct loop){.timer_new = timer_new, .timer_start = timer_start, .timer_free = timer_stop};
    snprintf(rig.directory, sizeof rig.directory, "/tmp/ekstagd-watch-XXXXXX");
    assert_non_null(mkdtemp(rig.directory));
    rig.path = xasprintf("%s/file", rig.directory);
    save("old");
    CLEANUP(buf_done) struct buf content = {0};
    buf_puts(&content, "old");
    rig.watch = watch_new(&rig.loop, rig.path, &content, on_changed, NULL);
    return 0;
}

static int tear_down(UNUSED void **state)
{
    watch_free(rig.watch);
    buf_done(&rig.reports);
    unlink(rig.path);
    free(rig.path);
    return rmdir(rig.directory);
}

static void saving_the_same_content_is_no_change(UNUSED void **state)
{
    expect_after(3, "");
    save("old");
    expect_after(3, "");
}

static void a_change_is_reported_once_at_the_second_look(UNUSED void **state)
{
    save("new");
    expect_after(1, "");
    expect_after(1, "[new]");
    expect_after(3, "");
    save("old");
    expect_after(2, "[old]");
}

static void a_half_written_file_is_not_taken(UNUSED void **state)
{
    static const char *const stages[] = {"", "clusters: [a]", "clusters: [a]\ndefaults:", "all of it"};
    for (size_t i = 0; i < COUNT_OF(stages); i++) {
        save(stages[i]);
        expect_after(1, "");
    }
    expect_after(1, "[all of it]");
}

static void a_file_that_is_gone_for_a_moment_is_no_error(UNUSED void **state)
{
    unlink(rig.path);
    expect_after(1, "");
    save("old");
    expect_after(3, "");
}

static void a_file_that_stays_away_is_one_error_and_its_return_is_a_change(UNUSED void **state)
{
    unlink(rig.path);
    expect_after(5, "[error]");
    save("");
    expect_after(5, "[]");
    save("old");
    expect_after(5, "[old]");
}

static void a_forced_look_reports_at_once_and_is_not_repeated(UNUSED void **state)
{
    watch_force(rig.watch);
    expect_after(0, "[old]");
    save("new");
    watch_force(rig.watch);
    expect_after(0, "[new]");
    expect_after(3, "");
}

static void a_pipe_in_its_place_is_never_opened(UNUSED void **state)
{
    unlink(rig.path);
    assert_int_equal(mkfifo(rig.path, 0600), 0);
    expect_after(3, "[error]");
}

#define TEST(function) cmocka_unit_test_setup_teardown(function, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(saving_the_same_content_is_no_change),
        TEST(a_change_is_reported_once_at_the_second_look),
        TEST(a_half_written_file_is_not_taken),
        TEST(a_file_that_is_gone_for_a_moment_is_no_error),
        TEST(a_file_that_stays_away_is_one_error_and_its_return_is_a_change),
        TEST(a_forced_look_reports_at_once_and_is_not_repeated),
        TEST(a_pipe_in_its_place_is_never_opened),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
