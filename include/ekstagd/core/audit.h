/* Judges one Auto Scaling group's tags, whoever wrote them, as cluster-autoscaler would at zero nodes. */
#pragma once

#include "ekstagd/core/policy.h"
#include "ekstagd/core/userdata.h"

enum flaw_reason {
    FLAW_TAINT_DROPPED,
    FLAW_TAINT_INERT,
    FLAW_NEAR_MISS,
    FLAW_BAD_QUANTITY,
    FLAW_BAD_OPTION,
    FLAW_LABEL_MISMATCH,
    FLAW_TAINT_MISMATCH,
    FLAW_TAINT_STALE,
    FLAW_TAINT_UNTAGGED,
    FLAW_WINDOWS_OS,
    FLAW_NODEGROUP_ONLY,
    FLAW_USER_DATA_ONLY,
    FLAW_OLD_AUTOSCALER,
    FLAW_REASON_COUNT,
};

const char *flaw_reason_name(enum flaw_reason reason);

/* Owns its strings. The message and the fix are whole sentences, unescaped. */
struct flaw {
    enum flaw_reason reason;
    char *key;
    char *value; /* NULL if the tag is missing */
    char *message, *fix;
};

struct flaws {
    VEC_FIELDS(struct flaw);
};

struct audit_input {
    const char *name;                  /* the group's */
    const struct tagset *tags;         /* the Auto Scaling group's */
    const struct nodegroup *nodegroup; /* NULL for a self-managed group */
    const struct userdata *userdata;   /* NULL if it is not known */
    const struct policy *policy;       /* its extra tags count as a source */
    unsigned autoscaler_minor;         /* Y of release 1.Y; 0 is a current one */
};

/* Fills an empty list, sorted by key. */
void audit_judge(const struct audit_input *input, struct flaws *flaws);
void flaws_done(struct flaws *flaws);
