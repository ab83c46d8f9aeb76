#include "ekstagd/reconcile/guard.h"

#include "ekstagd/reconcile/census.h"

#include <string.h>
#include <sys/param.h>

#define HOUR 3600.0

/* Reading every group ahead of its time adds at most two calls a second, however often a loss is seen. */
#define REREAD_PAUSE_PER_GROUP 0.5

struct count {
    size_t groups, owned;
    size_t cleared, waiting;
};

static struct env *env_of(const struct guard *guard)
{
    return guard->rosters->inventory->env;
}

static struct count count_pairs(const struct guard *guard)
{
    struct count count = {0};
    EACH_GROUP (group, guard->rosters) {
        const struct losses *losses = &(*group)->losses;
        count.groups++;
        count.owned += losses->owned;
        *(losses->cleared ? &count.cleared : &count.waiting) += losses->keys.len;
    }
    return count;
}

static void log_pairs(const struct guard *guard, enum log_level level, const char *name, size_t pairs, char *message)
{
    AUTO_FREE char *text = message, *number = xasprintf("%zu", pairs);
    const struct log_detail details[] = {{"removals", number, true}, {0}};
    struct event event = {.level = level, .name = name, .message = text, .details = details};
    memcpy(event.fields, env_place(env_of(guard)).fields, sizeof event.fields);
    log_event(&event);
}

static void warn_of_many(struct guard *guard)
{
    struct env *env = env_of(guard);
    if (guard->warned_of_many || env->ledger.noted <= FEW_REMOVALS)
        return;
    guard->warned_of_many = true;
    guard->many_at = loop_wall(env->loop);
    log_pairs(guard, LEVEL_WARNING, "removals.many", env->ledger.noted,
              xasprintf("this configuration removes or overwrites at least %zu tags of groups, and no max_removals "
                        "holds them back",
                        env->ledger.noted));
}

static void hold(struct guard *guard, size_t pairs, size_t allowed)
{
    struct env *env = env_of(guard);
    bool begins = guard->held == 0;
    guard->held = pairs;
    guard->allowed = allowed;
    env->ledger.wait = SKIP_HELD;
    if (begins || env_now(env) - guard->logged_at >= HOUR) {
        guard->logged_at = env_now(env);
        log_pairs(guard, LEVEL_ERROR, "removals.held", pairs,
                  xasprintf("%zu tags of groups would be removed or overwritten, and max_removals allows %zu%s, so all "
                            "are held; if that is meant, run \"ekstagd apply --max-removals none\"",
                            pairs, allowed, guard->spent ? " more" : ""));
    }
    EACH_GROUP (group, guard->rosters)
        if ((*group)->losses.keys.len > 0 && (TAKE((*group)->losses.cleared) || begins))
            group_mark(*group);
}

static void release(struct guard *guard, size_t pairs, const char *why)
{
    if (TAKE(guard->held))
        log_pairs(guard, LEVEL_INFO, "removals.released", pairs, xasprintf("no removal is held any more: %s", why));
    guard->allowed = 0;
}

/* Losses that were first seen during the count may be the start of more, so they wait for the next. */
static void clear(struct guard *guard, bool is_spent)
{
    struct env *env = env_of(guard);
    env->ledger.wait = SKIP_UNCOUNTED;
    if (guard->spent == 0)
        guard->spent_at = env_now(env);
    EACH_GROUP (group, guard->rosters) {
        struct losses *losses = &(*group)->losses;
        if (losses->cleared || losses->keys.len == 0)
            continue;
        losses->cleared = guard->counting_since == 0 || losses->since <= guard->counting_since;
        guard->spent += losses->cleared && is_spent ? losses->keys.len : 0;
        env->ledger.changed = true;
        group_mark(*group);
    }
}

static size_t pairs_allowed(const struct guard *guard, const struct count *count)
{
    size_t allowed = removal_limit_allows(env_of(guard)->config->max_removals, count->owned);
    size_t gone = guard->spent - MIN(guard->spent, count->cleared);
    return allowed - MIN(allowed, gone);
}

static void judge(struct guard *guard, bool is_spent)
{
    struct count count = count_pairs(guard);
    size_t pairs = count.cleared + count.waiting, allowed = pairs_allowed(guard, &count);
    guard->is_counting = false;
    if (pairs > allowed && count.waiting > 0) {
        hold(guard, pairs, allowed);
        return;
    }
    release(guard, pairs, pairs ? "they are within max_removals" : "none is called for");
    clear(guard, is_spent);
}

static void on_timer(void *context)
{
    env_changed(context);
}

/* Whether the groups may be read ahead of their time, for the count that is under way. */
static bool may_reread(struct guard *guard, size_t groups)
{
    struct env *env = env_of(guard);
    if (!guard->has_reread && env_now(env) + TIMER_SLACK < guard->reread_after) {
        if (!guard->timer)
            guard->timer = loop_timer_new(env->loop, on_timer, env);
        loop_timer_start(guard->timer, guard->reread_after - env_now(env));
        return false;
    }
    if (!guard->has_reread)
        guard->reread_after = env_now(env) + REREAD_PAUSE_PER_GROUP * (double)groups;
    return guard->has_reread = true;
}

/* A hold needs no fresh reads to go on, but it does to end in a removal. */
static void consider_counting(struct guard *guard)
{
    struct count count = count_pairs(guard);
    size_t allowed = pairs_allowed(guard, &count);
    if (guard->held && count.waiting > allowed) {
        hold(guard, count.waiting, allowed);
    } else if (guard->held || count.waiting > 0) {
        guard->is_counting = true;
        guard->counting_since = env_now(env_of(guard));
        guard->has_reread = false;
    }
}

static void go_on_counting(struct guard *guard)
{
    struct count count = guard->counting_since > 0 ? count_pairs(guard) : (struct count){0};
    bool needs_fresh = count.waiting > 0;
    enum census census = census_take(guard->rosters, needs_fresh ? guard->counting_since : 0,
                                     needs_fresh && may_reread(guard, count.groups));
    if (census != CENSUS_UNDER_WAY)
        judge(guard, census == CENSUS_WITH_GAPS);
}

static void advance_under_limit(struct guard *guard)
{
    struct env *env = env_of(guard);
    double now = env_now(env);
    bool is_reconsidered = TAKE(env->ledger.changed) || (guard->held && now - guard->logged_at >= HOUR);
    if (guard->spent > 0 && now - guard->spent_at >= HOUR) {
        guard->spent = 0;
        is_reconsidered = true;
    }
    if (is_reconsidered && !guard->is_counting)
        consider_counting(guard);
    if (guard->is_counting)
        go_on_counting(guard);

    bool was_judging = env->ledger.is_judging;
    env->ledger.is_judging = guard->is_counting || guard->held;
    if (was_judging && !env->ledger.is_judging)
        EACH_GROUP (group, guard->rosters)
            if (TAKE((*group)->losses.owned_frozen))
                group_mark(*group);
}

static void survey(struct guard *guard)
{
    const struct reconciler_options *options = env_of(guard)->options;
    if (!env_of(guard)->ledger.wait)
        warn_of_many(guard);
    guard->surveyed = census_take(guard->rosters, 0, false) != CENSUS_UNDER_WAY;
    if (guard->surveyed && options->surveyed)
        options->surveyed(options->context);
}

void guard_advance(struct guard *guard)
{
    struct env *env = env_of(guard);
    if (env->options->once) {
        guard->surveyed = true;
        if (env->ledger.wait && TAKE(env->ledger.changed))
            judge(guard, true);
        return;
    }
    if (!guard->surveyed)
        survey(guard);
    if (env->ledger.wait)
        advance_under_limit(guard);
}

void guard_configure(struct guard *guard)
{
    struct env *env = env_of(guard);
    const struct reconciler_mode *mode = &env->options->mode;
    bool is_limited = env->config->max_removals.form != LIMIT_NONE && !mode->purge && !mode->undo && !mode->only_group;
    bool is_first = guard->rosters->len == 0;
    if (!is_limited)
        release(guard, guard->held, "there is no max_removals");
    env->ledger = (struct loss_ledger){.wait = !is_limited   ? SKIP_NONE
                                               : guard->held ? SKIP_HELD
                                                             : SKIP_UNCOUNTED,
                                       .is_judging = is_limited};
    guard->surveyed = guard->warned_of_many = guard->has_reread = false;
    guard->is_counting = is_limited;
    guard->counting_since = is_first || env->options->once ? 0 : env_now(env);
    guard->reread_after = 0;
    guard->spent = 0;
}

void guard_retire(struct guard *guard)
{
    release(guard, 0, "the account and region are out of scope");
}

void guard_done(struct guard *guard)
{
    loop_timer_free(guard->timer);
}
