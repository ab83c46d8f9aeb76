#include "ekstagd/core/nodegroup.h"

#include <string.h>

const char *taint_effect_name(enum taint_effect effect)
{
    static const char *const names[] = {NULL, "PreferNoSchedule", "NoSchedule", "NoExecute"};
    return names[effect];
}

void taints_add(struct taints *taints, const char *key, const char *value, enum taint_effect effect)
{
    struct taint taint = {.key = xstrdup(key), .value = xstrdup(value), .effect = effect};
    *VEC_PUSH(taints) = taint;
}

bool taints_have_key(const struct taints *taints, const char *key)
{
    VEC_EACH (taint, taints)
        if (strcmp(taint->key, key) == 0)
            return true;
    return false;
}

void taints_done(struct taints *taints)
{
    VEC_EACH (taint, taints) {
        free(taint->key);
        free(taint->value);
    }
    VEC_FREE(taints);
}

void template_ref_done(struct template_ref *ref)
{
    free(TAKE(ref->id));
    free(TAKE(ref->name));
    free(TAKE(ref->version));
}

void nodegroup_done(struct nodegroup *nodegroup)
{
    free(nodegroup->account);
    free(nodegroup->ami_type);
    free(nodegroup->capacity_type);
    tagset_done(&nodegroup->labels);
    taints_done(&nodegroup->taints);
    tagset_done(&nodegroup->tags);
    strvec_done(&nodegroup->asg_names);
    template_ref_done(&nodegroup->template);
    *nodegroup = (struct nodegroup){0};
}
