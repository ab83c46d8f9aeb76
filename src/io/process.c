#include "ekstagd/io/process.h"

#include "ekstagd/io/wiping.h"

#include <fcntl.h>
#include <malloc.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

/* A limit of one byte is the kernel's way to say "no dump" even to a handler such as systemd-coredump. */
static void forbid_core_dumps(void)
{
    if (setrlimit(RLIMIT_CORE, &(struct rlimit){1, 1}) != 0)
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
}

/* Read-only, so that writing a result to a closed standard output is still an error. */
static void fill_standard_descriptors(void)
{
    for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        if (fcntl(descriptor, F_GETFD) < 0 && open("/", O_RDONLY) != descriptor)
            abort();
}

static void exit_on_signal(int number)
{
    _exit(128 + number);
}

/* The kernel gives PID 1, as in a container, no default action for a signal. */
static void stay_stoppable(void)
{
    if (getpid() != 1)
        return;
    signal(SIGTERM, exit_on_signal);
    signal(SIGINT, exit_on_signal);
}

/*
 * A page of a listing would otherwise get fresh memory from the kernel each time, and the fast bins would be merged at
 * each request, when curl asks for its buffers.
 */
static void tune_allocator(void)
{
    mallopt(M_MMAP_THRESHOLD, 2 << 20);
    mallopt(M_TRIM_THRESHOLD, 4 << 20);
    mallopt(M_MXFAST, 0);
}

void process_prepare(void)
{
    tune_allocator();
    forbid_core_dumps();
    wiping_install_in_openssl();
    fill_standard_descriptors();
    stay_stoppable();
}
