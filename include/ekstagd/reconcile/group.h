/*
 * A managed node group, a self-managed Auto Scaling group, a pool of nodes or a cluster: its policy, its sources,
 * and the resources that are assigned to it. Each struct here names the one file that writes it.
 */
#pragma once

#include "ekstagd/reconcile/part.h"
#include "ekstagd/reconcile/sources.h"
#include "ekstagd/state/conditions.h"
#include "ekstagd/state/group_state.h"

enum group_stage {
    STAGE_IDLE,
    STAGE_DESCRIBING, /* it waits for its description, the first listing of Auto Scaling groups, or Kubernetes */
    STAGE_READING,    /* for another source; few groups may, so one that often hangs must not count here */
    STAGE_WRITING,    /* for a turn to write */
    STAGE_RETRYING,   /* for a back-off to end */
    STAGE_COUNT,
};

/* progress.c */
struct progress {
    enum group_stage stage;
    enum aws_priority priority; /* urgent or bulk, by what brought its work */
    double learnt_at;           /* of news that has not been compared yet */
    double confirming_since;    /* above 0 while its sources are being read again */
    double confirmed_since;     /* they have been read since then, */
    double confirmed_at;        /* and that was found so then */
    struct timer *timer;
};

/* compare.c */
struct comparison {
    enum group_state state;
    bool up_to_date; /* it needs no other until something changes */
    bool paused;
    unsigned builds; /* of the desired set that it was made with; 0 if there was none */
    size_t pending;  /* changes still to be made, but for those that are held */
    size_t skipped[SKIP_REASON_COUNT];
    size_t free_slots;  /* on its fullest Auto Scaling group */
    double newest_work; /* when that was learnt of; 0 if there is none */
    double retry_at;    /* INFINITY if nothing waits to be tried again */
    struct conditions conditions;
};

/* launch_trial.c */
struct launch_trial {
    struct tagset refused;  /* on an instance, and not taken by one since */
    struct tagset accepted; /* since then, which the marker may not say yet */
    double patient_until;   /* above 0 while a trial is under way */
    bool delays;
};

struct group {
    struct env *env;
    struct cluster *cluster;
    enum group_kind kind;
    char *name;
    double born_at;
    struct policy policy;
    struct protection protection;
    bool paused_by_config;
    struct sources sources;

    struct part *parts[RESOURCE_TYPE_COUNT]; /* NULL until it has had a member */
    struct subscriptions subscriptions;      /* to the listings that find its resources */
    struct watcher hosts_watcher;
    char *stripping_advice;         /* as stripping.c last logged it */
    struct strvec controllers_keys; /* that it has seen the Load Balancer Controller set; sorted */

    /* News, which progress.c takes. */
    struct mark mark;
    bool reconfigured, has_new_types, asg_changed;

    struct progress progress;
    struct comparison comparison;
    struct launch_trial launch_trial;
    VEC(struct watcher *) node_templates;
    struct group_losses losses;   /* noted by losses.c, and cleared by loss_limit.c */
    struct watcher cause_watcher; /* of the cluster's tags, while they may show that a removal was asked for */
};

/* It is marked. Borrows the inventory and the cluster. */
struct group *group_new(struct inventory *inventory, struct cluster *cluster, enum group_kind kind, const char *name,
                        enum aws_priority priority);

/* The writer must have dropped it. Its members are left unassigned. */
void group_free(struct group *group);

/* Resolves its policy from the configuration in force. */
void group_configure(struct group *group);

/* Has it looked at, for something that was learnt just now. */
void group_mark(struct group *group);

/* Has the resource planned again, and its group marked. It may have none. */
void group_note_change(struct resource *resource);

/* Moves a resource to a group, or to none if that is NULL. Both groups are marked. */
void group_assign(struct group *group, struct resource *resource);

/* Follows its description, its Auto Scaling groups and its policy, after any has changed. */
void group_subscribe(struct group *group);

/* Instances that were launched since the last listing have what has just been replaced, so they are listed again. */
void group_relist_instances(struct group *group);

void group_forget_node_templates(struct group *group);

/* An empty list if it has none. */
const struct resources *group_members(const struct group *group, enum resource_type type);

/* The types of which it takes members, and those of them that it tags. */
unsigned group_listed_types(const struct group *group);
bool group_tags_type(const struct group *group, enum resource_type type);

/* Whether it has a member of a type that it tags. */
bool group_has_resources(const struct group *group);

/* It is a node group that has been read, is not being deleted, and has no Auto Scaling group. */
bool group_awaits_asg(const struct group *group);

bool group_is_deleting(const struct group *group);
bool group_is_paused(const struct group *group);

/* Whether its sources are fresh enough to write from, for work that was learnt of at `since`. */
bool group_is_confirmed(const struct group *group, double since);

/* A finding with only its place filled in. `resource` may be NULL. */
struct finding group_place(const struct group *group, const struct resource *resource);

/* Whether one event can stand for both of these resources, which are of one type. */
bool group_place_is_shared(const struct resource *left, const struct resource *right);

/* Its nodes may follow the keys of its Auto Scaling group, whose tags have changed. */
void group_note_asg_change(struct group *group);
