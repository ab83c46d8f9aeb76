#include "ekstagd/inventory/spot_checks.h"

#include <math.h>
#include <string.h>

#define MOST_CHECKS 2000

/* Longer than the pauses between the repeats of a wake-up. */
#define KEPT_OPEN 10.0

static int compare_id(const void *id, const void *check)
{
    return strcmp(id, ((const struct spot_check *)check)->id);
}

static void close_checks(struct spot_checks *checks)
{
    double now = env_now(checks->inventory->env);
    size_t kept = 0;
    VEC_EACH (check, checks) {
        if (check->queued_at > 0 || check->reading_for > 0 || now < check->ended + KEPT_OPEN)
            checks->items[kept++] = *check;
        else
            free(check->id);
    }
    checks->len = kept;
}

void spot_checks_want(struct spot_checks *checks, const char *id, double queued_at, bool with_children)
{
    size_t index;
    if (checks->len == MOST_CHECKS)
        close_checks(checks);
    if (!VEC_SEARCH(checks, id, compare_id, &index)) {
        if (checks->len == MOST_CHECKS)
            return;
        VEC_INSERT(checks, index)->id = xstrdup(id);
    }
    struct spot_check *check = &checks->items[index];
    checks->waiting += check->queued_at == 0;
    check->queued_at = earliest(check->queued_at, queued_at);
    check->with_children |= with_children;
    env_changed(checks->inventory->env);
}

bool spot_checks_is_open(const struct spot_checks *checks, const char *id)
{
    size_t index;
    return VEC_SEARCH(checks, id, compare_id, &index);
}

/* The store has just taken one call's reply, and its news has not been taken yet. */
static void on_reply(void *context, const struct strvec *ids)
{
    struct spot_checks *checks = context;
    struct store *store = &checks->inventory->store;
    VEC_EACH (check, checks) {
        if (check->reading_for == 0)
            continue;
        struct resource *resource = store_find(store, checks->type, check->id);
        bool is_listed = strvec_has_sorted(ids, check->id);
        if (resource && is_listed && check->with_children) {
            resource->listing.relisted = true;
            store_note(store, resource);
        }
        if (resource ? resource->listing.is_news : is_listed) {
            env_note_cause(store->env, TAKE(check->reading_for));
            check->ended = -INFINITY;
        }
    }
}

static void on_read(void *context)
{
    struct spot_checks *checks = context;
    struct env *env = checks->inventory->env;
    VEC_EACH (check, checks)
        if (TAKE(check->reading_for) > 0)
            check->ended = env_now(env);
    close_checks(checks);
    reread_free(TAKE(checks->reread));
    env_changed(env);
}

void spot_checks_send(struct spot_checks *checks)
{
    if (checks->reread || TAKE(checks->waiting) == 0)
        return;
    checks->reread = reread_new(checks->inventory, on_read, checks);
    reread_watch_replies(checks->reread, on_reply);
    VEC_EACH (check, checks) {
        check->reading_for = TAKE(check->queued_at);
        if (check->reading_for == 0)
            continue;
        const struct resource *known = store_find(&checks->inventory->store, checks->type, check->id);
        if (known)
            reread_add(checks->reread, known);
        else
            reread_add_unknown(checks->reread, checks->type, check->id);
    }
    reread_start(checks->reread);
}

void spot_checks_done(struct spot_checks *checks)
{
    reread_free(checks->reread);
    VEC_EACH (check, checks)
        free(check->id);
    VEC_FREE(checks);
}
