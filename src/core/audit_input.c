#include "ekstagd/core/audit_input.h"

#include "ekstagd/base/text.h"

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
    return value || !input->userdata ? value : tagset_value(&input->userdata->kubelets[OS_UNKNOWN].labels, name);
}

const struct taint *audit_real_taint(const struct audit_input *input, size_t index)
{
    size_t of_nodegroup = input->nodegroup ? input->nodegroup->taints.len : 0;
    if (index < of_nodegroup)
        return &input->nodegroup->taints.items[index];
    index -= of_nodegroup;
    return input->userdata && index < input->userdata->kubelets[OS_UNKNOWN].taints.len
               ? &input->userdata->kubelets[OS_UNKNOWN].taints.items[index]
               : NULL;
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
