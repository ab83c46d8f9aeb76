#include "sim/promises.h"

#include "sim/clock.h"
#include "sim/settings.h"

#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* The windows that docs/assurance.md states, in seconds: with no recent fault, and under any faults. */
#define CALM_TAG_WINDOW 8.0
#define CALM_SOURCE_WINDOW 8.0
#define TAG_WINDOW 100.0
#define SOURCE_WINDOW 200.0

/* A tag that appears this soon after a failed call, with the very value that it carried, passes for its work. */
#define DOUBT_WINDOW 90.0

/* A fault leaves retries and a lowered rate behind it for this long. */
#define AFTERMATH 600.0

struct measures measures;

static struct {
    char farewell[128]; /* made beforehand, so that a signal handler may print it */
    bool tracing;
    double fault_at;
    double wanted_at[GROUP_COUNT][2][KEY_COUNT][VALUE_COUNT]; /* last, on the group and on its running resources */
} run;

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
    UNUSED ssize_t written = write(STDOUT_FILENO, run.farewell, strlen(run.farewell));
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
    if (run.tracing)
        print_line(format, arguments);
    va_end(arguments);
}

static void on_crash(UNUSED int signal_number)
{
    static const char crash[] = "            crash\n";
    UNUSED ssize_t written = write(STDOUT_FILENO, crash, sizeof crash - 1);
    fail();
}

void promises_begin(unsigned long seed, bool tracing)
{
    signal(SIGABRT, on_crash);
#ifndef __SANITIZE_ADDRESS__
    signal(SIGSEGV, on_crash);
#endif
    memset(&run, 0, sizeof run);
    snprintf(run.farewell, sizeof run.farewell, "Seed %lu failed. To replay it, add: --first %lu --seeds 1 --trace\n",
             seed, seed);
    run.tracing = tracing;
}

/* If reads fail until the doubt has lapsed, a tag that came without its marker could by then be anyone's. */
static void excuse_unseen_writes(void)
{
    EACH_GROUP (group) {
        EACH_THING (thing, group) {
            for (enum key key = 0; key < KEY_COUNT; key++) {
                struct history *history = &thing->keys[key];
                double age = clock_now() - history->partly_applied_at;
                if (history->provenance == LOOSE && age > DOUBT_WINDOW / 3 && age < DOUBT_WINDOW)
                    history->writer = 0;
            }
        }
    }
}

void promises_note_fault(bool of_read)
{
    run.fault_at = clock_now();
    measures.faults++;
    if (of_read)
        excuse_unseen_writes();
}

static bool is_calm(void)
{
    return clock_now() - run.fault_at > AFTERMATH;
}

void promises_remember_wishes(void)
{
    EACH_GROUP (group) {
        for (enum thing_type type = THING_ASG; type <= THING_INSTANCE; type++) {
            struct tags wanted = settings_want(group, type);
            for (enum key key = 0; key < KEY_COUNT; key++)
                run.wanted_at[group - cloud.groups][type][key][wanted.values[key]] = clock_now();
        }
    }
}

static double since_wanted(const struct thing *thing, enum key key, enum value value)
{
    return clock_now() - run.wanted_at[thing->group - cloud.groups][thing->type != THING_ASG][key][value];
}

static double since_any_wanted(const struct thing *thing, enum key key)
{
    double least = INFINITY;
    for (enum value value = ABSENT + 1; value <= SOURCE_VALUES; value++)
        least = fmin(least, since_wanted(thing, key, value));
    return least;
}

static double source_window(void)
{
    return is_calm() ? CALM_SOURCE_WINDOW : SOURCE_WINDOW;
}

static double tag_window(void)
{
    return (is_calm() ? CALM_TAG_WINDOW : TAG_WINDOW) + cloud.read_lag;
}

static void widen(double *any, double *calm, double seconds)
{
    *any = fmax(*any, seconds);
    if (is_calm())
        *calm = fmax(*calm, seconds);
}

/* Promises 1 and 3: a write is what the true sources asked for, a moment ago at most. */
static void check_wanted(const struct thing *thing, enum key key, enum value value)
{
    double staleness = since_wanted(thing, key, value);
    if (staleness > source_window() || (value == ABSENT && settings.upsert_only))
        broken("unwanted write: %s on %s was made %s, which no source has asked for in %.1f s", key_name(key),
               thing->id, value_name(key, value), staleness);
    widen(&measures.source_window, &measures.calm_source_window, staleness);
}

static bool may_take(const struct thing *thing, enum key key)
{
    if (thing->keys[key].provenance == INHERITED && thing->group->things[0].keys[key].ever_claimed)
        return true;
    if (thing->attempted_at[key][thing->tags.values[key]] > thing->keys[key].appeared_at - DOUBT_WINDOW)
        return true;
    if (settings.on_conflict == CONFLICT_OVERWRITE)
        return since_any_wanted(thing, key) <= source_window();
    return settings.on_conflict == CONFLICT_ADOPT &&
           since_wanted(thing, key, thing->tags.values[key]) <= source_window();
}

/* Promise 2: someone else's tag is taken only if the operator allows it, or it came too late to be seen. */
static void check_owned(const struct thing *thing, enum key key)
{
    const struct history *history = &thing->keys[key];
    if (!thing->tags.values[key] || history->provenance == OURS || history->provenance == LOOSE || may_take(thing, key))
        return;
    double age = clock_now() - history->appeared_at;
    if (age > tag_window() || history->provenance == INHERITED)
        broken("not owned: %s on %s was taken, and someone else had set it %.1f s before", key_name(key), thing->id,
               age);
    widen(&measures.overwrite_window, &measures.calm_overwrite_window, fmax(0, age - cloud.read_lag));
}

static void check_pause(const struct thing *thing)
{
    const struct thing *asg = &thing->group->things[0];
    if (asg->exists && asg->tags.paused && clock_now() - asg->paused_at > tag_window())
        broken("paused: %s was written %.1f s into a pause", thing->id, clock_now() - asg->paused_at);
}

static void check_key(struct thing *thing, const struct write *write, enum key key)
{
    struct history *history = &thing->keys[key];
    bool listed = tags_list(&write->after, key), claims = listed && !tags_list(&thing->tags, key);
    if (write->keys[key] || claims)
        check_owned(thing, key);
    if (write->keys[key])
        check_wanted(thing, key, write->after.values[key]);
    else if (claims && !history->ever_claimed && !thing->tags.values[key] &&
             since_any_wanted(thing, key) > source_window())
        broken("unwanted write: %s on %s was claimed, and no source asks for it", key_name(key), thing->id);

    if (write->keys[key])
        history->writer = write->process;
    if (write->keys[key] || listed) {
        history->provenance = OURS;
        history->ever_claimed = true;
    }

    /* Promise 4: whenever a process is killed, the marker lists every tag of ours. */
    if (write->after.values[key] && history->provenance == OURS && !listed) {
        if (clock_now() - thing->disturbed_at > tag_window())
            broken("orphan: %s is on %s, and the marker does not list it", key_name(key), thing->id);
        history->provenance = LOOSE;
        if (write->partial && write->keys[key])
            history->partly_applied_at = clock_now();
    }
}

void promises_check_write(struct thing *thing, const struct write *write)
{
    /* With no conditional write, two processes can each overwrite the other's marker. */
    if (write->partial)
        thing->disturbed_at = clock_now();
    else if (thing->writer != write->process)
        thing->disturbed_at = fmax(thing->disturbed_at, thing->written_at);
    thing->writer = write->process;
    thing->written_at = clock_now();

    promises_remember_wishes();
    check_pause(thing);
    for (enum key key = 0; key < KEY_COUNT; key++)
        check_key(thing, write, key);
    thing_change(thing, &write->after);
}

static bool is_as_wanted(const struct thing *thing, const struct tags *wanted, enum key key, unsigned oldest_process)
{
    const struct tags *tags = &thing->tags;
    const struct history *history = &thing->keys[key];
    bool listed = tags_list(tags, key);
    if (!tags->values[key])
        return !wanted->values[key] && !listed;

    /* A process puts back into the marker what it wrote itself. */
    bool must_be_listed = wanted->values[key] && settings.on_conflict == CONFLICT_OVERWRITE;
    if (!listed)
        return !must_be_listed && (history->provenance != LOOSE || history->writer < oldest_process);
    if (!wanted->values[key])
        return settings.upsert_only;
    return tags->values[key] == wanted->values[key] && tags->launch[key] == wanted->launch[key];
}

const char *promises_find_difference(unsigned oldest_process)
{
    static char difference[256];
    EACH_GROUP (group) {
        EACH_THING (thing, group) {
            struct tags wanted = settings_want(group, thing->type);
            bool owns_any = false;
            for (enum key key = 0; key < KEY_COUNT; key++) {
                owns_any |= tags_list(&thing->tags, key);
                if (is_as_wanted(thing, &wanted, key, oldest_process))
                    continue;
                snprintf(difference, sizeof difference, "%s on %s is %s and %s, and should be %s", key_name(key),
                         thing->id, value_name(key, thing->tags.values[key]),
                         tags_list(&thing->tags, key) ? "listed" : "not listed", value_name(key, wanted.values[key]));
                return difference;
            }
            if (*thing->tags.marker && !owns_any) {
                snprintf(difference, sizeof difference, "%s has a marker that lists nothing", thing->id);
                return difference;
            }
        }
    }
    return NULL;
}

void promises_count_orphans(void)
{
    EACH_GROUP (group)
        EACH_THING (thing, group)
            for (enum key key = 0; key < KEY_COUNT; key++)
                measures.orphans += thing->tags.values[key] && thing->keys[key].provenance == LOOSE;
}
