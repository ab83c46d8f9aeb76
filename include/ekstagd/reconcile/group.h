/*
 * A managed node group, a self-managed Auto Scaling group or an Auto Mode pool. It sleeps until something that it
 * depends on is read, and then goes through these stages on its own, so that a slow group holds up no other:
 *
 *   gather its sources -> review the cache -> no work: report, sleep
 *            ^                  |
 *            +-- work: read the sources again -> still work: join a pass -> review again
 */
#pragma once

#include "ekstagd/aws/eks.h"
#include "ekstagd/core/hints.h"
#include "ekstagd/reconcile/conditions.h"
#include "ekstagd/reconcile/heritage.h"
#include "ekstagd/reconcile/reading.h"
#include "ekstagd/reconcile/resource.h"

#include <sys/queue.h>

struct cluster;
struct pass;
struct template;

TAILQ_HEAD(group_queue, group);

enum group_state {
    GROUP_PENDING, /* not read yet, or without an Auto Scaling group */
    GROUP_SYNCED,
    GROUP_DRIFTED,
    GROUP_PAUSED,
    GROUP_DELETING,
    GROUP_FAILED,
    GROUP_STATE_COUNT,
};

struct group {
    struct target *target;
    struct cluster *cluster;
    enum group_kind kind;
    char *name;
    double born_at;
    struct policy policy;
    struct protection protection;

    /* Sources; see sources.h. */
    struct eks_names names;
    struct reading description;
    struct nodegroup nodegroup;
    struct group_queue *describe_queue; /* where it waits for its turn, if it does */
    TAILQ_ENTRY(group) describe_link;
    struct template *template;
    struct hints hints; /* empty unless its policy asks for them */
    bool sources_failed, desired_built;
    struct desired desired, running_desired;

    /* Resources. The Auto Scaling groups are borrowed from the target. */
    VEC(struct resource *) asgs;
    struct resources running;
    struct heritage heritage;
    bool running_due;            /* for its routine read */
    double running_read_at;      /* when the last good read of its instances began */
    unsigned running_asked;      /* the types that the read in flight covers */
    unsigned running_unread;     /* the types that the last read failed to list, */
    struct error *running_error; /* and why */
    struct setback read_setback; /* a pass could not read what it must before writing */

    /* How many resources of each type have been turned away on their own since a write to that type succeeded. */
    unsigned lone_failures[RESOURCE_TYPE_COUNT];

    /* Progress. */
    bool awake;
    double awake_since;
    bool wants_fresh_sources;
    double confirmed_at; /* above 0 while its sources are fresh enough to write from */
    struct pass *pass;   /* which it is in, or waits for */
    struct timer *retry_timer;

    /* By the last review. */
    enum group_state state;
    bool settled; /* it needs no other until something changes */
    size_t skipped[SKIP_REASON_COUNT];
    size_t free_slots; /* on its fullest Auto Scaling group */
    struct conditions conditions;
};

/* Adds it to the cluster, asleep. NULL if it is out of scope. */
struct group *group_new(struct cluster *cluster, enum group_kind kind, const char *name);

/* Takes it out of its cluster, and of any pass. */
void group_free(struct group *group);

/* Resolves its policy from the configuration in force. */
void group_configure(struct group *group);

/* Something was learnt at `since`: sources read before then are cache. */
void group_wake(struct group *group, double since);

/* Takes the next stage that it can. */
void group_advance(struct group *group);

void group_add_asg(struct group *group, struct resource *asg);
void group_remove_asg(struct group *group, struct resource *asg);

/* Its Auto Scaling groups and then its running resources; NULL past the last. */
struct resource *group_resource(const struct group *group, size_t index);

bool group_is_paused(const struct group *group);

/* Whether it would write a difference, given fresh sources. */
bool group_is_writable(const struct group *group);

/* Whether it may write now. */
bool group_is_confirmed(const struct group *group);

const char *group_state_name(enum group_state state);

/* A finding with only its place filled in. `resource` may be NULL. */
struct finding group_place(const struct group *group, const struct resource *resource);
