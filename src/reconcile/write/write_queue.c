#include "ekstagd/reconcile/write/write_queue.h"

#include "ekstagd/aws/channel.h"
#include "ekstagd/aws/tag_apis.h"
#include "ekstagd/reconcile/planning.h"
#include "ekstagd/reconcile/write/announcer.h"
#include "ekstagd/reconcile/write/batch.h"
#include "ekstagd/reconcile/write/pause_reads.h"

#include <math.h>

/* Tags in place may be written against for this long after their read began. */
#define TAG_SHELF_LIFE 5.0

/* That of the volume by which a snapshot is the cluster's. The listing of a large region can take longer. */
#define ORIGINAL_SHELF_LIFE 100.0

/* Reads that are slower than that must still leave time to write. */
#define SHORTEST_WRITING_TIME 2.5

/* The shelf life of the tags that can pause a write; less, to leave time for sending it again. */
#define PAUSE_SHELF_LIFE 3.0

/* For how long the queue waits for those; and how many node groups it reads at once, which is within EKS's burst. */
#define PAUSE_WAIT 1.0
#define MOST_PAUSE_READS 16

/* Keeps `name` at the oldest work of a part. Looking no further keeps a call's cost the same at any size. */
#define LOOK_AHEAD 4000
#define EACH_WORK(name, part)                                                                                          \
    for (size_t left_ = LOOK_AHEAD; left_ > 0; left_ = 0)                                                              \
        for (struct resource * (name) = TAILQ_FIRST(&(part)->work); (name) && left_-- > 0;                             \
             (name) = TAILQ_NEXT(name, work_link))

struct group_list {
    VEC_FIELDS(struct group *);
};

struct write_queue {
    struct inventory *inventory;
    struct env *env;
    enum resource_type type;
    unsigned *last_batch_id;
    struct group_list groups;

    struct channel *channel;
    struct ticket turn;
    double turn_asked_at, turn_came_at;

    struct fetch *reread;         /* in flight */
    struct group_list reread_for; /* of that one, or of the last if it succeeded */
    double reads_began, reads_ended;
    double last_read_began; /* of its calls for the queue's own type */
    bool has_read;          /* for the next write, and without a failure */
    bool was_kept_waiting;  /* for its turn after that, until the tags had gone stale */

    bool has_read_pauses; /* for the next write */
    double pauses_awaited_until;
    struct timer *pause_timer;

    struct batch *batch;
};

static struct part *part_of(const struct write_queue *queue, const struct group *group)
{
    return group->parts[queue->type];
}

static void take_out(struct group_list *list, const struct group *group)
{
    for (size_t i = list->len; i-- > 0;)
        if (list->items[i] == group)
            VEC_REMOVE(list, i);
}

void write_queue_add(struct write_queue *queue, struct group *group)
{
    size_t index = queue->groups.len;
    while (index > 0 &&
           part_of(queue, queue->groups.items[index - 1])->waiting_since > part_of(queue, group)->waiting_since)
        index--;
    *VEC_INSERT(&queue->groups, index) = group;
}

void write_queue_remove(struct write_queue *queue, const struct group *group)
{
    take_out(&queue->groups, group);
}

void write_queue_forget(struct write_queue *queue, const struct group *group)
{
    take_out(&queue->groups, group);
    take_out(&queue->reread_for, group);
}

static bool is_ready(const struct group *group, const struct resource *resource)
{
    return resource->work.sendable && resource->compared && !resource->slot &&
           group_is_confirmed(group, resource->work.since);
}

static bool was_reread_for(const struct write_queue *queue, const struct group *group)
{
    VEC_EACH (each, &queue->reread_for)
        if (*each == group)
            return true;
    return false;
}

/* The time that a slow read took excuses only the groups that it was for, and not what its earlier calls read. */
static bool was_read_lately(const struct write_queue *queue, const struct resource *resource)
{
    double now = env_now(queue->env);
    double began = resource->type == queue->type ? queue->last_read_began : queue->reads_began;
    return now - resource->read_at <= TAG_SHELF_LIFE ||
           (resource->read_at >= began && now - queue->reads_ended <= SHORTEST_WRITING_TIME &&
            was_reread_for(queue, resource->group));
}

/* Where both are slow, a read that was fresh when the reread began serves as long as that does. */
static bool has_fresh_pause(const struct write_queue *queue, const struct group *group)
{
    double now = env_now(queue->env);
    return pause_is_fresh(group, now, PAUSE_SHELF_LIFE) ||
           (now - queue->reads_ended <= SHORTEST_WRITING_TIME && was_reread_for(queue, group) &&
            pause_is_slow(group, PAUSE_WAIT) && pause_is_fresh(group, queue->reads_began, PAUSE_SHELF_LIFE / 2));
}

static bool awaits_pause(const struct write_queue *queue, const struct group *group)
{
    return pause_is_being_read(group) && !has_fresh_pause(queue, group);
}

/* One whose node group is slow to answer is passed over meanwhile. */
static bool may_serve(const struct write_queue *queue, const struct group *group, bool fresh_only)
{
    return !group_is_paused(group) && (fresh_only ? has_fresh_pause(queue, group) : !awaits_pause(queue, group));
}

/* The volume that a snapshot goes with or takes values from, if that was read more than `age` ago. */
static const struct resource *stale_original(const struct write_queue *queue, const struct resource *resource,
                                             double age)
{
    bool takes_values =
        resource_kind(resource->type)->is_copy && (resource->group->policy.mapped_reads & FROM_BIT(FROM_PARENT_TAG));
    const struct resource *original =
        resource->role.goes_with_original || takes_values ? store_parent(&queue->inventory->store, resource) : NULL;
    return original && env_now(queue->env) - original->read_at > age ? original : NULL;
}

/* Its Auto Scaling groups count too, since they can pause it. */
static bool is_fresh(const struct write_queue *queue, const struct resource *resource)
{
    const struct resource *original = stale_original(queue, resource, ORIGINAL_SHELF_LIFE);
    if (original && !was_read_lately(queue, original))
        return false;
    VEC_EACH (asg, group_members(resource->group, RESOURCE_ASG))
        if (!was_read_lately(queue, *asg))
            return false;
    return resource->reread_after == 0 && was_read_lately(queue, resource);
}

/* The oldest. If that is in a call that is being split, the largest part of such a call; see write_errors.h. */
static struct resource *choose_in_group(const struct write_queue *queue, const struct group *group, bool fresh_only)
{
    struct resource *chosen = NULL;
    EACH_WORK (member, part_of(queue, group)) {
        if (!is_ready(group, member) || (fresh_only && !is_fresh(queue, member)) ||
            (chosen && member->retry.batch_id == 0))
            continue;
        if (member->retry.piece_size == 0)
            return member;
        if (!chosen || member->retry.piece_size > chosen->retry.piece_size)
            chosen = member;
    }
    return chosen;
}

/* The resource that the next call is made for, or NULL. A group whose comparison no longer holds is marked. */
static struct resource *choose_first(const struct write_queue *queue, bool fresh_only)
{
    VEC_EACH (group, &queue->groups) {
        if (!group_is_confirmed(*group, 0) || group_is_paused(*group)) {
            group_mark(*group);
            continue;
        }
        struct resource *chosen =
            may_serve(queue, *group, fresh_only) ? choose_in_group(queue, *group, fresh_only) : NULL;
        if (chosen)
            return chosen;
    }
    return NULL;
}

static size_t ids_per_write(const struct write_queue *queue)
{
    return resource_kind(queue->type)->is_written_alone ? 1 : MOST_IDS_PER_WRITE;
}

static void choose_alike_in_group(const struct write_queue *queue, const struct group *group, bool fresh_only,
                                  struct resources *chosen)
{
    const struct resource *first = chosen->items[0];
    EACH_WORK (member, part_of(queue, group)) {
        if (chosen->len == ids_per_write(queue))
            return;
        if (member != first && member->work.digest == first->work.digest &&
            member->retry.batch_id == first->retry.batch_id &&
            member->retry.failed_alone == first->retry.failed_alone && is_ready(group, member) &&
            (!fresh_only || is_fresh(queue, member)))
            *VEC_PUSH(chosen) = member;
    }
}

/* It, and all that may share its call, group by group. */
static struct resources choose_alike(const struct write_queue *queue, struct resource *first, bool fresh_only)
{
    struct resources chosen = {0};
    *VEC_PUSH(&chosen) = first;
    choose_alike_in_group(queue, first->group, fresh_only, &chosen);
    VEC_EACH (group, &queue->groups)
        if (*group != first->group && chosen.len < ids_per_write(queue) && may_serve(queue, *group, fresh_only))
            choose_alike_in_group(queue, *group, fresh_only, &chosen);
    return chosen;
}

static void start_afresh(struct write_queue *queue)
{
    queue->has_read = queue->has_read_pauses = queue->was_kept_waiting = false;
}

static void note_reread(struct write_queue *queue, enum resource_type type)
{
    const struct error *error = fetch_error(queue->reread, type);
    const struct timing timing = env_timing(queue->env);
    bool is_original = type != queue->type && type != RESOURCE_ASG;
    CLEANUP(failure_release) struct failure *failure = error ? failure_new(error, loop_random(queue->env->loop)) : NULL;
    if (error)
        start_afresh(queue);
    VEC_EACH (group, &queue->reread_for) {
        struct part *part = (*group)->parts[is_original ? queue->type : type];
        if (!part || (!failure && (is_original || !part->read_backoff.failure)))
            continue;
        if (failure)
            backoff_note(&part->read_backoff, &timing, failure, BACKOFF_LONGEST_WAIT);
        else
            backoff_clear(&part->read_backoff);
        group_mark(*group);
    }
}

static void on_reread(void *context)
{
    struct write_queue *queue = context;
    bool failed = false;
    /* Parents last, so that a failure to read one is not cleared by the success of its copy. */
    for (enum resource_type type = RESOURCE_TYPE_COUNT; type-- > 0;) {
        if (fetch_covers(queue->reread, type))
            note_reread(queue, type);
        failed |= fetch_error(queue->reread, type) != NULL;
    }
    queue->last_read_began = fmax(queue->reads_began, fetch_last_began(queue->reread, queue->type));
    fetch_free(TAKE(queue->reread));
    if (failed)
        VEC_FREE(&queue->reread_for);
    queue->reads_ended = env_now(queue->env);
    queue->pauses_awaited_until = queue->reads_ended + PAUSE_WAIT;
    env_changed(queue->env);
}

/* At first, what will still be fresh after a quick read is spared. If that has not been enough, nothing is. */
static bool is_worth_reading(const struct write_queue *queue, const struct resource *resource)
{
    return queue->has_read || resource->reread_after > 0 ||
           env_now(queue->env) - resource->read_at > TAG_SHELF_LIFE / 2;
}

static void read_for(struct write_queue *queue, const struct resource *resource)
{
    struct group *group = resource->group;
    if (is_worth_reading(queue, resource))
        fetch_add_resource(queue->reread, resource);
    const struct resource *original = stale_original(queue, resource, ORIGINAL_SHELF_LIFE - 2 * TAG_SHELF_LIFE);
    if (original)
        fetch_add_resource(queue->reread, original);
    if (queue->reread_for.len > 0 && queue->reread_for.items[queue->reread_for.len - 1] == group)
        return;
    take_out(&queue->reread_for, group);
    *VEC_PUSH(&queue->reread_for) = group;
    VEC_EACH (asg, group_members(group, RESOURCE_ASG))
        if (is_worth_reading(queue, *asg))
            fetch_add_resource(queue->reread, *asg);
}

/* Those that are next in the queue come along, as far as they cost no further call. */
static void fill_reread(struct write_queue *queue)
{
    enum resource_type filled = fetch_covers(queue->reread, queue->type) ? queue->type : RESOURCE_ASG;
    VEC_EACH (group, &queue->groups) {
        EACH_WORK (member, part_of(queue, *group)) {
            if (!fetch_has_room(queue->reread, filled))
                return;
            if (is_ready(*group, member) && (filled == queue->type || !is_worth_reading(queue, member)))
                read_for(queue, member);
        }
    }
}

static void start_reread(struct write_queue *queue, const struct resources *chosen)
{
    queue->was_kept_waiting |=
        queue->has_read && queue->turn_came_at - queue->turn_asked_at > SHORTEST_WRITING_TIME / 2;
    queue->reread = fetch_new(&queue->inventory->store, AWS_URGENT, on_reread, queue);
    VEC_FREE(&queue->reread_for);
    VEC_EACH (resource, chosen)
        read_for(queue, *resource);
    fill_reread(queue);
    queue->reads_began = env_now(queue->env);
    queue->has_read = true;
    fetch_start(queue->reread);

    /* Others write meanwhile; unless their writes are so slow that it would never get the turn back in time. */
    if (!queue->was_kept_waiting)
        limiter_step_aside(queue->channel->limiter, &queue->turn);
}

/* Auto Scaling groups take a call each, so those that will be written in the next seconds come along. */
static void read_pauses(struct write_queue *queue, const struct resources *chosen)
{
    size_t reads = 0;
    for (size_t i = 0; i < chosen->len && reads < MOST_PAUSE_READS; i++)
        reads += pause_read(chosen->items[i]->group, PAUSE_SHELF_LIFE / 2);
    double next =
        queue->type == RESOURCE_ASG ? queue->env->config->rates[SERVICE_AUTOSCALING] * PAUSE_SHELF_LIFE / 2 : 0;
    for (size_t i = 0; reads > 0 && i < queue->groups.len && (double)i < next && reads < MOST_PAUSE_READS; i++)
        reads += pause_read(queue->groups.items[i], PAUSE_SHELF_LIFE / 2);
    queue->has_read_pauses = true;
    queue->pauses_awaited_until = env_now(queue->env) + PAUSE_WAIT;
    env_changed(queue->env);
}

/* They most often come at once, and then more can share the call. The timer also ends a cluster's PATIENCE. */
static bool waits_for_pauses(struct write_queue *queue)
{
    double left = queue->pauses_awaited_until - env_now(queue->env);
    VEC_EACH (group, &queue->groups) {
        if (awaits_pause(queue, *group)) {
            loop_timer_start(queue->pause_timer, left > TIMER_SLACK ? left : PAUSE_WAIT);
            return queue->has_read_pauses && left > TIMER_SLACK;
        }
    }
    return false;
}

/* Plans afresh, and puts the resource's next step in the batch if it fits there. */
static void offer(struct write_queue *queue, struct resource *resource, struct announcer *announcer)
{
    const struct timing timing = env_timing(queue->env);
    CLEANUP(plan_done) struct plan plan = {0};
    struct step step;
    planning_make(resource->group, resource, &plan);
    if (!step_next(&plan, resource->retry.limits, &step) ||
        (step.has_marker && write_errors_defer_marker(resource, &timing, plan.marker))) {
        group_note_change(resource);
        return;
    }
    if (!step.deletes && !announcer_admits(announcer, resource, &plan))
        return;
    if (!queue->batch)
        queue->batch = batch_new(queue->env, queue->type, &step, queue->last_batch_id);
    batch_add(queue->batch, resource, &step);
}

static void send(struct write_queue *queue, const struct resources *chosen)
{
    struct group *group = chosen->items[0]->group;
    size_t served = 0;
    struct announcer announcer = {0};
    VEC_EACH (resource, chosen) {
        offer(queue, *resource, &announcer);
        served += (*resource)->group == group;
    }
    while (announcer.resources.len > 0) {
        struct resources announced = announcer_finish(&announcer);
        VEC_EACH (resource, &announced)
            offer(queue, *resource, &announcer);
        VEC_FREE(&announced);
    }
    if (!queue->batch)
        return;
    batch_send(queue->batch, queue->channel, &queue->turn);
    start_afresh(queue);

    /* A group with more resources than one call takes goes to the back, so that the small ones have their turns. */
    if (part_of(queue, group)->totals.sendable > served) {
        part_of(queue, group)->waiting_since = env_now(queue->env);
        write_queue_remove(queue, group);
        write_queue_add(queue, group);
    }
}

static void use_turn(struct write_queue *queue, struct resource *first)
{
    /* What has just been read is written, even if others have come before it since: slow progress, never none. */
    struct resource *fresh = queue->has_read || queue->has_read_pauses ? choose_first(queue, true) : NULL;
    struct resources chosen = choose_alike(queue, fresh ? fresh : first, fresh != NULL);
    bool tags_fresh = true, pauses_fresh = true;
    VEC_EACH (resource, &chosen) {
        tags_fresh &= is_fresh(queue, *resource);
        pauses_fresh &= has_fresh_pause(queue, (*resource)->group);
    }
    if (tags_fresh && pauses_fresh)
        send(queue, &chosen);
    else
        read_pauses(queue, &chosen);
    if (!tags_fresh)
        start_reread(queue, &chosen);
    VEC_FREE(&chosen);
}

void write_queue_advance(struct write_queue *queue)
{
    if (queue->batch && !batch_is_in_flight(queue->batch))
        batch_free(TAKE(queue->batch));
    if (queue->batch || queue->reread || (queue->turn.state == TICKET_WAITING && queue->groups.len > 0))
        return;

    if (waits_for_pauses(queue))
        return;

    struct resource *first = choose_first(queue, false);
    if (!first) {
        limiter_leave(queue->channel->limiter, &queue->turn);
        start_afresh(queue);
    } else if (queue->turn.state == TICKET_IDLE) {
        queue->turn_asked_at = env_now(queue->env);
        limiter_enter(queue->channel->limiter, &queue->turn, false);
    } else {
        use_turn(queue, first);
    }
}

static void on_pause_timer(void *context)
{
    env_changed(context);
}

static void on_turn(void *context)
{
    struct write_queue *queue = context;
    queue->turn_came_at = env_now(queue->env);
    env_changed(queue->env);
}

struct write_queue *write_queue_new(struct inventory *inventory, enum resource_type type, enum aws_priority priority,
                                    unsigned *last_batch_id)
{
    struct env *env = inventory->env;
    struct write_queue *queue = NEW(struct write_queue);
    *queue =
        (struct write_queue){.inventory = inventory,
                             .env = env,
                             .type = type,
                             .last_batch_id = last_batch_id,
                             .channel = aws_client_channel(env->client, tag_api(type)->set->service),
                             .turn = {.priority = priority, .is_write = true, .granted = on_turn, .context = queue},
                             .pause_timer = loop_timer_new(env->loop, on_pause_timer, env)};
    return queue;
}

void write_queue_free(struct write_queue *queue)
{
    if (!queue)
        return;
    batch_free(queue->batch);
    fetch_free(queue->reread);
    limiter_leave(queue->channel->limiter, &queue->turn);
    loop_timer_free(queue->pause_timer);
    VEC_FREE(&queue->reread_for);
    VEC_FREE(&queue->groups);
    free(queue);
}

size_t write_queue_length(const struct write_queue *queue)
{
    return queue->groups.len;
}

bool write_queue_is_idle(const struct write_queue *queue)
{
    return queue->groups.len == 0 && !queue->batch && !queue->reread;
}
