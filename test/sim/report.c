#include "sim/report.h"

#include "sim/clock.h"

#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

struct measures measures;

static char farewell[256]; /* made beforehand, so that a signal handler may print it */
static bool tracing;

static void print_line(const char *format, va_list arguments) PRINTF_LIKE(1, 0);

static void print_line(const char *format, va_list arguments)
{
    printf("%10.3f  ", clock_now());
    vprintf(format, arguments);
    putchar('\n');
    fflush(stdout);
}

static _Noreturn void fail(void)
{
    UNUSED ssize_t written = write(STDOUT_FILENO, farewell, strlen(farewell));
    _Exit(EXIT_FAILURE);
}

void broken(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_line(format, arguments);
    va_end(arguments);
    fail();
}

void trace(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (tracing)
        print_line(format, arguments);
    va_end(arguments);
}

bool is_tracing(void)
{
    return tracing;
}

static void on_crash(UNUSED int signal_number)
{
    static const char crash[] = "            crash\n";
    UNUSED ssize_t written = write(STDOUT_FILENO, crash, sizeof crash - 1);
    fail();
}

void report_begin(const char *name, const char *arguments)
{
    signal(SIGABRT, on_crash);
#ifndef __SANITIZE_ADDRESS__
    signal(SIGSEGV, on_crash);
#endif
    snprintf(farewell, sizeof farewell, "%s failed. To replay it: %s --trace\n", name, arguments);
}

void report_enable_trace(void)
{
    tracing = true;
}
