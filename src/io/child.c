#include "ekstagd/io/child.h"

#include "ekstagd/io/small_file.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* A child runs for a moment, about once an hour. Polling it needs neither a SIGCHLD handler nor a particular loop. */
#define POLL_SECONDS 0.02

struct child {
    struct timer *timer;
    pid_t pid; /* 0 once reaped */
    int pipe;
    struct buf output;
    struct child_limits limits;
    double deadline;
    child_done_fn *done;
    void *context;
};

void child_cancel(struct child *child)
{
    if (!child)
        return;
    if (child->pid) {
        kill(-child->pid, SIGKILL);
        kill(child->pid, SIGKILL); /* in case it has left its group */
        TEMP_FAILURE_RETRY(waitpid(child->pid, NULL, 0));
    }
    close(child->pipe);
    loop_timer_free(child->timer);
    buf_done(&child->output);
    free(child);
}

static void finish(struct child *child, const struct error *error)
{
    CLEANUP(buf_done) struct buf output = TAKE(child->output);
    child_done_fn *done = child->done;
    void *context = child->context;
    child_cancel(child);
    done(context, error ? NULL : &output, error);
}

static bool check_status(int status, struct error *error)
{
    if (WIFSIGNALED(status))
        return error_set(error, "it was killed by signal %d", WTERMSIG(status));
    return WEXITSTATUS(status) == 0 || error_set(error, "it exited with status %d", WEXITSTATUS(status));
}

/* Its exit is the end, and not the pipe's, which a process that it left behind may hold open. */
static void poll_child(void *context)
{
    struct child *child = context;
    struct error error;
    int status = 0;
    if (waitpid(child->pid, &status, WNOHANG) != 0)
        child->pid = 0;

    if (descriptor_drain(child->pipe, child->limits.output, &child->output) == EFBIG) {
        error_set(&error, "it printed over %zu bytes", child->limits.output);
        finish(child, &error);
    } else if (!child->pid) {
        finish(child, check_status(status, &error) ? NULL : &error);
    } else if (loop_now(child->timer->loop) >= child->deadline) {
        error_set_coded(&error, ERROR_TRANSIENT, "Timeout", "it did not finish in %g s", child->limits.seconds);
        finish(child, &error);
    } else {
        loop_timer_start(child->timer, POLL_SECONDS);
    }
}

/* Gives an errno value. */
static int spawn(pid_t *pid, const struct strvec *words, int output)
{
    posix_spawn_file_actions_t files;
    require_memory(posix_spawn_file_actions_init(&files) == 0 &&
                   posix_spawn_file_actions_adddup2(&files, output, STDOUT_FILENO) == 0 &&
                   posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0) == 0 &&
                   posix_spawn_file_actions_addopen(&files, STDERR_FILENO, "/dev/null", O_WRONLY, 0) == 0 &&
                   posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1) == 0);

    posix_spawnattr_t attributes;
    sigset_t none, all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

    AUTO_FREE char **arguments = xcalloc(words->len + 1, sizeof *arguments);
    memcpy(arguments, words->items, words->len * sizeof *arguments);
    int problem = posix_spawnp(pid, arguments[0], &files, &attributes, arguments, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    return problem;
}

struct child *child_start(struct loop *loop, const struct strvec *words, struct child_limits limits,
                          child_done_fn *done, void *context, struct error *error)
{
    assert(words->len > 0);
    /* Had our own parent left this ignored, the exit status would be lost. */
    signal(SIGCHLD, SIG_DFL);
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0) {
        error_set(error, "cannot make a pipe: %s", strerror(errno));
        return NULL;
    }
    pid_t pid = 0;
    int problem = fcntl(ends[0], F_SETFL, O_NONBLOCK) < 0 ? errno : spawn(&pid, words, ends[1]);
    close(ends[1]);
    if (problem) {
        close(ends[0]);
        error_set(error, "cannot run %s: %s", words->items[0], strerror(problem));
        return NULL;
    }
    struct child *child = NEW(struct child);
    *child = (struct child){.timer = loop_timer_new(loop, poll_child, child),
                            .pid = pid,
                            .pipe = ends[0],
                            .limits = limits,
                            .deadline = loop_now(loop) + limits.seconds,
                            .done = done,
                            .context = context};
    loop_timer_start(child->timer, POLL_SECONDS);
    return child;
}
