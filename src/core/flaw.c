#include "ekstagd/core/flaw.h"

#include <string.h>

const char *flaw_reason_name(enum flaw_reason reason)
{
    static const char *const names[FLAW_REASON_COUNT] = {
        [FLAW_TAINT_DROPPED] = "taint_dropped",   [FLAW_TAINT_INERT] = "taint_inert",
        [FLAW_NEAR_MISS] = "near_miss",           [FLAW_BAD_QUANTITY] = "bad_quantity",
        [FLAW_BAD_OPTION] = "bad_option",         [FLAW_LABEL_MISMATCH] = "label_mismatch",
        [FLAW_TAINT_MISMATCH] = "taint_mismatch", [FLAW_TAINT_STALE] = "taint_stale",
        [FLAW_TAINT_UNTAGGED] = "taint_untagged", [FLAW_WINDOWS_OS] = "windows_os",
        [FLAW_NODEGROUP_ONLY] = "nodegroup_only", [FLAW_USER_DATA_ONLY] = "user_data_only",
        [FLAW_OLD_AUTOSCALER] = "old_autoscaler",
    };
    return names[reason];
}

void flaws_add(struct flaws *flaws, enum flaw_reason reason, const struct tag *tag, char *message, char *fix)
{
    size_t index = flaws->len;
    while (index > 0 && strcmp(flaws->items[index - 1].key, tag->key) > 0)
        index--;
    *VEC_INSERT(flaws, index) = (struct flaw){reason, xstrdup(tag->key), xstrdup(tag->value), message, fix};
}

void flaws_done(struct flaws *flaws)
{
    VEC_EACH (flaw, flaws) {
        free(flaw->key);
        free(flaw->value);
        free(flaw->message);
        free(flaw->fix);
    }
    VEC_FREE(flaws);
}
