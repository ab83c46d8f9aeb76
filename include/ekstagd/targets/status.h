/*
 * Plain snapshots of the reconciler, for /metrics, systemd and the commands. They borrow their strings and tags, so
 * they hold only until the loop runs again or the configuration is replaced.
 */
#pragma once

#include "ekstagd/autoscaler/hints.h"
#include "ekstagd/aws/stats.h"
#include "ekstagd/queue/status.h"
#include "ekstagd/state/group_state.h"
#include "ekstagd/state/options.h"

/* Sums over a cluster's groups. */
struct cluster_status {
    const char *name;
    bool missing; /* it was named, and EKS says that there is none */
    size_t groups, groups_idle, groups_awaiting_asg;
    size_t differing; /* resources with anything to be written, in groups that are not paused */
    size_t states[GROUP_STATE_COUNT], skipped[SKIP_REASON_COUNT];
    size_t incomplete; /* groups that are synced but for a skip that is notable */
    size_t tampered, unsynced, contested;
    size_t pending;    /* changes still to be made, but for those that are held */
    size_t free_slots; /* on its fullest Auto Scaling group */
};

/* One identity and region; or an organization, or an account of one that cannot be entered, which have no region. */
struct target_status {
    unsigned long serial;         /* the same in every snapshot, and never used again */
    const char *account, *region; /* NULL while unknown */
    bool located;                 /* it knows where it leads */
    bool at_work;                 /* otherwise, once it is located, another that leads there does its work */
    bool dormant;                 /* a region of an organization that has never had a cluster in scope */
    bool failing;                 /* some read fails that concerns more than one group */
    double last_success;          /* wall time at which every group was last compared without a failure; 0 if never */
    const struct aws_stats *requests; /* NULL before it has made any */
    VEC(struct cluster_status) clusters;
    VEC(const struct finding *) failures; /* at any level */
    size_t held;                          /* losses that max_removals holds */
    const char *token, *advice;           /* of that hold, or NULL */
    double many_at;                       /* wall time of the last removals.many; 0 if there was none */
};

struct status {
    bool dry_run;
    struct write_counts counts;
    struct queue_status queue;
    VEC(struct target_status) targets;
};

void status_done(struct status *status);

struct resource_view {
    enum resource_type type;
    const char *id; /* NULL stands for the Auto Scaling group that the group does not have yet */
    const struct tagset *tags;
    struct marker_origin origin;
    bool deleting;
    const struct desired *desired; /* NULL, with an empty plan, if that is unknown or the resource is being deleted */
    struct plan plan;
};

struct group_view {
    struct finding place; /* only that is filled in */
    enum group_kind kind;
    const char *name, *cluster, *owner;
    const struct policy *policy;
    const struct protection *protection;
    bool paused, deleting, awaits_asg;

    bool sources_read;                 /* enough of them for there to be a desired set */
    bool sources_partial;              /* but not all */
    const struct nodegroup *nodegroup; /* NULL unless it is one */
    const struct tagset *cluster_tags;
    const struct tag_policy *tag_policy; /* NULL unless it is asked for, and has been read */
    const struct userdata *userdata;     /* empty if no template is read for it; NULL if that failed */
    const struct tagset *template_tags;  /* that its launch template gives to instances; NULL if none is read */
    const struct hints *hints;
    bool types_unread;

    VEC(struct resource_view) resources; /* those that it tags, sorted by type and id; never empty */
};

typedef void group_view_fn(void *context, const struct group_view *group);

/* For reconciler.c, which has the connections. */
struct discovery;
struct connection;
void status_add_discovery(struct status *status, const struct discovery *discovery);
void status_add_connection(struct status *status, const struct connection *connection);
void status_visit_groups(const struct connection *connection, group_view_fn *visit, void *context);
void status_visit_findings(const struct connection *connection, finding_fn *visit, void *context);
