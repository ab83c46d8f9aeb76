#include "ekstagd/base/text.h"
#include "ekstagd/core/audit_checks.h"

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

bool audit_predates(const struct audit_input *input, unsigned minor)
{
    return input->autoscaler_minor != 0 && input->autoscaler_minor < minor;
}

static const char *real_os(const struct audit_input *input)
{
    const char *ami_type = input->nodegroup ? input->nodegroup->ami_type : NULL;
    if (ami_type && !str_eq(ami_type, "CUSTOM"))
        return str_after(ami_type, "WINDOWS") ? "windows" : "linux";
    return input->userdata && input->userdata->family == OS_WINDOWS ? "windows" : NULL;
}

const char *audit_real_label(const struct audit_input *input, const char *name)
{
    const struct nodegroup *nodegroup = input->nodegroup;
    const char *value = str_eq(name, OS_LABEL) ? real_os(input) : NULL;
    if (!value && nodegroup)
        value = str_eq(name, NODEGROUP_LABEL)  ? input->name
                : str_eq(name, CAPACITY_LABEL) ? nodegroup->capacity_type
                                               : tagset_value(&nodegroup->labels, name);
    return value || !input->userdata ? value : tagset_value(&input->userdata->labels, name);
}

const struct taint *audit_real_taint(const struct audit_input *input, size_t index)
{
    size_t of_nodegroup = input->nodegroup ? input->nodegroup->taints.len : 0;
    if (index < of_nodegroup)
        return &input->nodegroup->taints.items[index];
    index -= of_nodegroup;
    return input->userdata && index < input->userdata->taints.len ? &input->userdata->taints.items[index] : NULL;
}

const struct taint *audit_strongest_taint(const struct audit_input *input, const char *key)
{
    const struct taint *strongest = NULL, *taint;
    for (size_t i = 0; (taint = audit_real_taint(input, i)); i++)
        if (str_eq(taint->key, key) && taint->effect > (strongest ? strongest->effect : EFFECT_UNKNOWN))
            strongest = taint;
    return strongest;
}

char *audit_taint_value(const struct taint *taint)
{
    return xasprintf("%s:%s", taint->value ? taint->value : "", taint_effect_name(taint->effect));
}

void audit_judge(const struct audit_input *input, struct flaws *flaws)
{
    audit_tags_present(input, flaws);
    audit_tags_missing(input, flaws);
}
