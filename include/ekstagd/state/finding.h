/* One thing worth saying about a tag or a failure. The log and the commands' output are both made from these. */
#pragma once

#include "ekstagd/base/error.h"
#include "ekstagd/base/log.h"
#include "ekstagd/core/plan.h"

enum finding_type {
    FINDING_WRITTEN, /* a change that was made */
    FINDING_PENDING, /* a change that is still to be made */
    FINDING_SKIPPED,
    FINDING_CONTESTED,
    FINDING_UNREADABLE_HINTS,
    FINDING_FAILURE,
    FINDING_WARNING, /* in a command's output alone; `detail` says it all */
};

enum certainty {
    CHANGE_CONFIRMED,
    CHANGE_UNCONFIRMED, /* its call may have been applied */
    CHANGE_ANNOUNCED,   /* its call is still to be sent */
};

/* Borrows its strings, unless it came from finding_copy. */
struct finding {
    enum finding_type type;
    const char *fields[FIELD_COUNT];
    const char *detail;         /* a failure's message, or more on a skip; may be NULL otherwise */
    const char *namespace;      /* that its resource serves; NULL if none, and in a change that was made */
    const char *made_for;       /* likewise, a snapshot's volume or a load balancer's IngressGroup */
    const char *subject;        /* static; of a failure, what could not be done: "list the clusters" */
    const char *fallback;       /* static; why a mapped value is not the resource's own; may be NULL */
    const char *listing_action; /* static; of a failure to look for resources, the IAM action; may be NULL */
    struct failed_call call;    /* of a failure */
    enum error_kind error_kind; /* likewise */
    enum resource_type resource_type;
    enum action action;
    enum skip_reason skipped;
    enum certainty certainty; /* of a change that was made */
    double time;              /* by the wall clock, of a change that was made */
    bool launch, old_launch, was_owned;
    bool is_former_disk; /* its resource is a persistent volume that was a node's */
    bool is_orphan;      /* the volume in `made_for` is not there */
    bool tampered;       /* pending because someone else changed our tag */
    bool paused;         /* pending because its group is */
    bool is_marker;      /* about the marker, which is not listed among changes */
};

typedef void finding_fn(void *context, const struct finding *finding);

/* Each gives a finding of its own, at the place that `where` names. */
struct finding finding_of_change(struct finding where, enum finding_type type, const struct change *change);
struct finding finding_of_error(struct finding where, const char *subject, const struct error *error);

/* Visits the failure, if there is an error. */
void finding_visit_error(finding_fn *visit, void *context, struct finding where, const char *subject,
                         const struct error *error);

/* One allocation, strings included; release it with free. */
struct finding *finding_copy(const struct finding *finding);

/* A clause for people. */
const char *finding_explain_skip(const struct finding *skip);

/* Appends a sentence, unescaped. `count` is how many resources of the finding's type it stands for. */
void finding_describe(struct buf *out, const struct finding *finding, size_t count);

#define CHANGE_DETAILS 7

/* What an undo needs to know of a change, beyond its fields. */
void finding_change_details(const struct finding *change, const char *owner, struct log_detail details[CHANGE_DETAILS]);

/* Logs a change to these resources. */
void finding_log_change(const struct finding *change, const char *owner, const char *const *ids, size_t count);

/* Logs the finding as the event `name`, with `lead` before its description. */
void finding_log(const struct finding *finding, enum log_level level, const char *name, const char *lead, size_t count);
