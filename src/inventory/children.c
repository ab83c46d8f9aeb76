#include "ekstagd/inventory/children.h"

#include "ekstagd/aws/tag_apis.h"
#include "ekstagd/base/text.h"
#include "ekstagd/inventory/poll.h"

#include <math.h>
#include <string.h>

static struct resource *find_parent(const struct children *children, const char *id)
{
    return store_find(children->store, resource_kind(children->calls.type)->parent, id);
}

static void note_outcome(struct children *children, struct resource *parent, bool failed)
{
    unsigned bit = RUNNING_BIT(children->calls.type), *unread = &parent->listing.children_unread;
    if (!failed && !(*unread & bit))
        return;
    *unread = failed ? *unread | bit : *unread & ~bit;
    parent->listing.changed = true;
    store_note(children->store, parent);
}

static int compare_listed(const void *left, const void *right)
{
    return strcmp(((const struct listed *)left)->id, ((const struct listed *)right)->id);
}

/* The parent says which are its own: a listing also holds volumes that outlive their instance. */
static void absorb_child(struct children *children, const struct resource *parent, char *id, struct listing *found,
                         double began)
{
    struct resource *known = store_find(children->store, children->calls.type, id);
    size_t index;
    struct listed *listed =
        VEC_SEARCH(found, &(struct listed){.id = id}, compare_listed, &index) ? &found->items[index] : NULL;
    if (listed && !listed->parent_id)
        listed->parent_id = xstrdup(parent->id);
    if (listed && str_eq(listed->parent_id, parent->id)) {
        if (!known || known->read_at != began)
            store_take_listed(children->store, children->calls.type, listed, began);
    } else if (known && str_eq(known->listing.parent_id, parent->id)) {
        store_remove(children->store, known, began);
    }
}

void children_absorb(struct children *children, const struct strvec *parent_ids, struct listing *found, double began)
{
    VEC_SORT(found, compare_listed);
    VEC_EACH (parent_id, parent_ids) {
        struct resource *parent = find_parent(children, *parent_id);
        if (!parent)
            continue;
        VEC_EACH (id, &parent->listing.children)
            absorb_child(children, parent, *id, found, began);
        note_outcome(children, parent, false);
    }
}

static void on_listed(void *context, const struct listing_call *call, struct listing *found, const struct error *error)
{
    struct children *children = context;
    if (found) {
        children_absorb(children, &call->filter.values, found, call->began);
        return;
    }
    error_store(&children->error, error);
    VEC_EACH (parent_id, &call->filter.values) {
        struct resource *parent = find_parent(children, *parent_id);
        if (parent)
            note_outcome(children, parent, true);
    }
}

void children_want(struct children *children, struct resource *parent)
{
    unsigned bit = RUNNING_BIT(children->calls.type);
    if (!(parent->listing.children_wanted & bit) && parent->listing.children.len > 0) {
        parent->listing.children_wanted |= bit;
        double queued_at = children->store->env->queued_at;
        children->queued_at = earliest(children->queued_at, queued_at);
        strvec_add(queued_at > 0 ? &children->urgent : &children->wanted, parent->id);
    }
}

bool children_are_catching_up(const struct children *children)
{
    return children->wanted.len > tag_api(children->calls.type)->ids_per_read &&
           children->calls.counts[AWS_ROUTINE] <= 1;
}

bool children_are_idle(const struct children *children)
{
    return children->wanted.len == 0 && LIST_EMPTY(&children->calls.in_flight);
}

/* Takes up to `room` ids from the queue, and drops those whose parent is gone or no longer wants them. */
static struct strvec take_wanted(struct children *children, struct strvec *wanted, size_t room)
{
    unsigned bit = RUNNING_BIT(children->calls.type);
    struct strvec taken = {0};
    size_t kept = 0;
    VEC_EACH (id, wanted) {
        struct resource *parent = find_parent(children, *id);
        if (!parent || !(parent->listing.children_wanted & bit)) {
            free(*id);
        } else if (taken.len < room) {
            parent->listing.children_wanted &= ~bit;
            *VEC_PUSH(&taken) = *id;
        } else {
            wanted->items[kept++] = *id;
        }
    }
    wanted->len = kept;
    return taken;
}

static double send_wanted(struct children *children, struct strvec *wanted, enum aws_priority priority,
                          bool writes_wait)
{
    const struct tag_api *api = tag_api(children->calls.type);
    double now = env_now(children->store->env) + TIMER_SLACK;
    while (wanted->len > 0) {
        double next = listing_calls_next_at(&children->calls, priority, writes_wait);
        if (next > now) {
            /* While the calls hang, the ids of nodes that have come and gone would pile up. */
            if (wanted->len > 2 * children->store->tables[resource_kind(children->calls.type)->parent].len)
                take_wanted(children, wanted, 0);
            return next;
        }
        struct strvec parent_ids = take_wanted(children, wanted, api->ids_per_read);
        if (parent_ids.len > 0)
            listing_calls_start(&children->calls, api->id_filter, &parent_ids, priority)->queued_at =
                priority == AWS_URGENT ? TAKE(children->queued_at) : 0;
    }
    return INFINITY;
}

double children_send(struct children *children, bool writes_wait)
{
    double urgent = send_wanted(children, &children->urgent, AWS_URGENT, writes_wait);
    if (children->urgent.len == 0)
        children->queued_at = 0;
    return fmin(urgent, send_wanted(children, &children->wanted, AWS_ROUTINE, writes_wait));
}

void children_init(struct children *children, struct store *store, enum resource_type type)
{
    *children = (struct children){.store = store,
                                  .calls = {.env = store->env, .type = type, .done = on_listed, .context = children}};
}

void children_done(struct children *children)
{
    listing_calls_done(&children->calls);
    strvec_done(&children->wanted);
    strvec_done(&children->urgent);
    free(children->error);
}
