/* Something that carries tags, and what this process knows about them beyond what AWS last said. */
#pragma once

#include "ekstagd/base/log.h"
#include "ekstagd/core/footprint.h"
#include "ekstagd/state/losses.h"
#include "ekstagd/state/recent_writes.h"
#include "ekstagd/state/refusals.h"
#include "ekstagd/state/tamper.h"

#include <sys/queue.h>

struct group;

/* Written by inventory/ alone. */
struct resource_seen {
    const char *parent_id; /* a pair's key. As in struct listed, down to `deleting`, but for `found_at` */
    struct strvec attached;
    struct template_ref *template;
    double launched_at;
    double found_at; /* by this process, so whatever it was made for is older */
    struct footprint footprint;
    bool managed, ends_with_node, deleting;
    bool was_a_disk;                           /* of a node, as this process has seen or its marker says */
    unsigned children_wanted, children_unread; /* the types that are to be listed, and that could not be */
    unsigned children_known;                   /* that have been, at least once */

    /* Since the news was last taken. */
    bool is_news, is_new, changed, relisted, gone;
};

enum namespace_state {
    NAMESPACE_UNASKED,
    NAMESPACE_UNREAD,
    NAMESPACE_KNOWN, /* even if it is that there is none */
    NAMESPACE_LOST,  /* with the volume or the node that it came from */
};

/* Written by reconcile/members.c alone. */
struct resource_role {
    const char *namespace;     /* a pair's key */
    double original_missed_at; /* when it was first seen without the volume that it came from */
    enum namespace_state namespace_state;
    enum skip_reason left_alone; /* its group only reports it; SKIP_WAITING while a read may show it to be another's */
    bool is_bare;                /* as in struct membership */
    bool goes_with_original;     /* nothing else makes it its cluster's */
    bool in_scope;               /* some cluster in scope has it, whether or not its type is tagged */
};

/* Written by the comparison in reconcile/ alone. */
struct resource_work {
    double since;          /* when it was learnt of; 0 if there is nothing that could be written */
    double queued_at;      /* above 0 if a message led to it, until its first write */
    double doubted_at;     /* a list of Kubernetes objects that began before this may not be used for it */
    unsigned digest;       /* of its plan, so that resources which may share a call can be found without planning */
    bool differs;          /* its plan is not empty */
    bool drifted;          /* and is about more than the marker */
    unsigned char pending; /* changes, with those that wait for that count */
    unsigned char held;    /* changes, by max_removals */
    bool uses_gift;        /* its plan depends on its node's launch template */
    bool waits;            /* for a read or the limit; and so may the keys that its children take from it */
    bool sendable;         /* a call could be sent for it, given fresh sources and tags */
    bool quiet;            /* there is nothing else to say of it */
    bool judged;           /* for tampering, at least once */
};

/* Written by write_errors.c alone. */
struct resource_retry {
    struct backoff backoff;
    struct step_limits limits;
    unsigned batch_id;    /* resources share a call only if they have the same; above 0 while a call is being split */
    unsigned piece_size;  /* of a part of such a call that waits for its turn; the largest goes first */
    bool marker_proven;   /* it went alone since the last failure, so the fault lies with a tag */
    bool was_turned_away; /* its last call that failed; and the fault is still being looked for */
    bool failed_alone;    /* such resources share a call only with each other */
};

/* Written by reconcile/write/announcer.c, and spent by the call. */
struct resource_announcement {
    char *overwrites; /* those that were logged last, as one text; may be NULL */
    struct log_receipt receipt;
    bool is_awaited; /* they have not left the process, so every overwrite is held */
};

struct resource {
    enum resource_type type;
    struct marker_origin origin;
    char *id;            /* an Auto Scaling group's name */
    struct group *group; /* the one that it is assigned to, or NULL; opaque below reconcile/ */

    struct tagset tags;     /* as last read, with our own writes applied */
    double read_at;         /* when that read began */
    double reread_after;    /* above 0: only a read that begins after this will do, as when a write failed */
    bool marker_decides;    /* until that read, nothing is remembered as ours that the marker does not list */
    bool compared;          /* nothing about it has changed since */
    bool changed_by_others; /* since then */
    bool is_unsettled;      /* this and the link are for reconcile/part.c */
    TAILQ_ENTRY(resource) work_link;
    struct resource **slot; /* where the write in flight points at it; cleared when it is freed */

    struct recent_writes recent_writes;
    struct tamperings tamperings;
    struct refusals refusals;
    struct resource_retry retry;
    struct resource_seen seen;
    struct resource_role role;
    struct resource_work work;
    struct resource_losses losses;
    struct resource_announcement announcement;
};

struct resource *resource_new(enum resource_type type, const char *id);
void resource_free(struct resource *resource);

/* Takes the tags from a read that began at `began`, which is no older than the last. True if anything changed. */
bool resource_observe(struct resource *resource, const struct timing *timing, const char *owner, struct tagset *tags,
                      double began);

/* Someone may rightly have released its tags, so only the marker of a new read says what is ours. */
void resource_forget_ownership(struct resource *resource, const char *owner, const struct timing *timing);

/* `write` was made from `step`, which succeeded. */
void resource_note_write(struct resource *resource, const char *owner, const struct step *step,
                         struct past_write *write);

/* Borrowed, and sorted by id. Zero-initialise it, and free it with VEC_FREE. */
struct resources {
    VEC_FIELDS(struct resource *);
};

struct resource *resources_find(const struct resources *resources, const char *id);
void resources_add(struct resources *resources, struct resource *resource);
void resources_remove(struct resources *resources, const struct resource *resource);
