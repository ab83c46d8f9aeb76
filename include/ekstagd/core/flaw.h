/* What an audit has to say about one tag. */
#pragma once

#include "ekstagd/core/tagset.h"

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

/* Copies the tag, and takes the message and the fix. */
void flaws_add(struct flaws *flaws, enum flaw_reason reason, const struct tag *tag, char *message, char *fix);
void flaws_done(struct flaws *flaws);
