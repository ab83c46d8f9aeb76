#include "ekstagd/autoscaler/hints.h"

#include "ekstagd/autoscaler/image.h"
#include "ekstagd/base/text.h"
#include "ekstagd/core/autoscaler.h"

#define LABEL NODE_TEMPLATE_PREFIX "label/"
#define TAINT NODE_TEMPLATE_PREFIX "taint/"
#define NO_STORAGE "no ephemeral-storage hint: "

/*
 * The file system takes up to 2% of the disk, the kubelet keeps 10% of the rest free, and EKS reserves 1 GiB. An image
 * that is not EKS's may also have other partitions. Below SMALLEST_DISK_GIB the first share would be under the second.
 * Users report 17.0 GiB allocatable of 20 on Amazon Linux, and 16.7 on Bottlerocket.
 */
#define EKS_IMAGE_PERCENT 85
#define RESERVED_MIB 1024
#define OTHER_IMAGE_PERCENT 75
#define SMALLEST_DISK_GIB 10

#define GPU_LABEL_SINCE 35U /* the Kubernetes version from which nodeadm sets it */

static const struct userdata no_userdata;

static PRINTF_LIKE(2, 3) void note(struct hints *hints, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    *VEC_PUSH(&hints->notes) = xvasprintf(format, arguments);
    va_end(arguments);
}

static const char *kubelet_device(struct image image, const struct template_facts *template)
{
    if (image.family == OS_BOTTLEROCKET)
        return "/dev/xvdb";
    /* Other Linux images have their root on either. */
    bool maps_sda1 = template->disks.len == 1 && str_eq(template->disks.items[0].device, "/dev/sda1");
    return image.family == OS_WINDOWS || (!image.is_eks && maps_sda1) ? "/dev/sda1" : "/dev/xvda";
}

/* In GiB; 0, with a note, if it is uncertain. */
static unsigned size_from_template(struct hints *hints, struct image image, const struct template_facts *template)
{
    const char *device = kubelet_device(image, template);
    if (template->userdata.changes_storage) {
        note(hints, NO_STORAGE "the user data moves the kubelet's directory, or changes what is reserved there");
    } else if (!image.is_eks && template->userdata.unreadable) {
        note(hints, NO_STORAGE "neither the AMI type nor the user data shows which disk the kubelet uses");
    } else if (!image.is_eks && image.family != OS_BOTTLEROCKET && template->disks.len > 1) {
        note(hints, NO_STORAGE "the launch template has several disks, and the kubelet of a custom AMI may use any");
    } else {
        VEC_EACH (disk, &template->disks)
            if (str_eq(disk->device, device) && disk->gib > 0)
                return disk->gib;
        note(hints, NO_STORAGE "the launch template gives no size for %s", device);
    }
    return 0;
}

static void add_storage(struct hints *hints, struct image image, unsigned gib)
{
    if (gib < SMALLEST_DISK_GIB) {
        note(hints, NO_STORAGE "a disk of %u GiB is too small for a safe estimate", gib);
        return;
    }
    unsigned long long mib = gib * 1024ULL;
    mib = image.is_eks ? mib * EKS_IMAGE_PERCENT / 100 - RESERVED_MIB : mib * OTHER_IMAGE_PERCENT / 100;
    AUTO_FREE char *quantity = mib % 1024 ? xasprintf("%lluMi", mib) : xasprintf("%lluGi", mib / 1024);
    tagset_put(&hints->tags, STORAGE_KEY, quantity, false);
}

static void add_label(struct hints *hints, const char *name, const char *value)
{
    AUTO_FREE char *key = xasprintf(LABEL "%s", name);
    tagset_put(&hints->tags, key, value, false);
}

/* For a label that the image sets, unless the node group or the user data has its own say. */
static void add_image_label(struct hints *hints, const struct nodegroup *nodegroup, const char *key, const char *value)
{
    if (!tagset_find(&hints->tags, key) && !tagset_find(&nodegroup->labels, str_after(key, LABEL)))
        tagset_put(&hints->tags, key, value, false);
}

static void add_count(struct hints *hints, const char *key, unsigned count)
{
    AUTO_FREE char *text = xasprintf("%u", count);
    if (count > 0)
        tagset_put(&hints->tags, key, text, false);
}

static void add_windows_build(struct hints *hints, const struct nodegroup *nodegroup)
{
    static const char *const builds[][2] = {
        {"WINDOWS_*_2019_*", "10.0.17763"}, {"WINDOWS_*_2022_*", "10.0.20348"}, {"WINDOWS_*_2025_*", "10.0.26100"}};
    for (size_t i = 0; nodegroup->ami_type && i < COUNT_OF(builds); i++)
        if (glob_match(builds[i][0], nodegroup->ami_type))
            add_image_label(hints, nodegroup, WINDOWS_BUILD_KEY, builds[i][1]);
}

/* A limit that may be out of date is worse than none, so unlike a label it does not stay while it is uncertain. */
static void add_pods(struct hints *hints, const struct kubelet *kubelet, const struct userdata *userdata)
{
    if (kubelet->max_pods > 0 && !userdata->may_limit_pods)
        add_count(hints, PODS_KEY, kubelet->max_pods);
    else if (kubelet->limits_pods || userdata->may_limit_pods)
        note(hints, "no pods hint: the limit in the user data is not one literal number");
}

/* A tag holds one taint: the strongest, and of equals the first. */
static bool is_outranked(const struct taint *taint, const struct taints *taints)
{
    VEC_EACH (other, taints)
        if (str_eq(other->key, taint->key) &&
            (other->effect > taint->effect || (other->effect == taint->effect && other < taint)))
            return true;
    return false;
}

/* A key that the node group has is left to the `labels` and `taints` sources, and to the autoscaler's own lookup. */
static void add_from_userdata(struct hints *hints, const struct kubelet *kubelet, const struct nodegroup *nodegroup)
{
    VEC_EACH (label, &kubelet->labels) {
        if (tagset_find(&nodegroup->labels, label->key))
            note(hints, "no hint for the label %s: the node group has it too", label->key);
        else
            add_label(hints, label->key, label->value);
    }
    VEC_EACH (taint, &kubelet->taints) {
        if (is_outranked(taint, &kubelet->taints))
            continue;
        AUTO_FREE char *key = xasprintf(TAINT "%s", taint->key);
        AUTO_FREE char *value = xasprintf("%s:%s", taint->value, taint_effect_name(taint->effect));
        if (taints_have_key(&nodegroup->taints, taint->key))
            note(hints, "no hint for the taint %s: the node group has it too", taint->key);
        else
            tagset_put(&hints->tags, key, value, false);
    }
}

static void note_unread(struct hints *hints, struct image image, const struct userdata *userdata)
{
    hints->unreadable = userdata->unreadable;
    if (userdata->unreadable)
        note(hints, "no hints from the user data: %s", userdata->unreadable);
    else if (image.unseen)
        note(hints, "the user data or the image may set more labels or taints: %s", image.unseen);
    if (image.ignores_format)
        note(hints, "no hints from a part of the user data: its format is not the one that this AMI type reads");
}

static void note_unread_keys(struct hints *hints, struct image image, const struct userdata *userdata)
{
    VEC_EACH (glob, &image.kubelet->left_out)
        *VEC_PUSH(&hints->unread) = xasprintf(NODE_TEMPLATE_PREFIX "%s", *glob);
    bool is_unread = userdata->unreadable || userdata->incomplete;
    if (is_unread) {
        strvec_add(&hints->unread, LABEL "*");
        strvec_add(&hints->unread, TAINT "*");
    }

    if (userdata->unreadable)
        strvec_add(&hints->unread, PODS_KEY);

    /* Only the user data shows which system a custom image has. */
    if (is_unread && !image.is_eks && image.family == OS_UNKNOWN) {
        strvec_add(&hints->unread, STORAGE_KEY);
        strvec_add(&hints->unread, ADDRESS_KEY);
    }
}

void hints_build(const char *group_name, const struct nodegroup *nodegroup, const struct template_facts *template,
                 struct hints *hints)
{
    static const struct nodegroup no_nodegroup;
    const struct nodegroup *described = nodegroup ? nodegroup : &no_nodegroup;
    const struct userdata *userdata = template ? &template->userdata : &no_userdata;
    struct image image = image_identify(nodegroup, userdata);

    add_from_userdata(hints, image.kubelet, described);
    note_unread(hints, image, userdata);
    note_unread_keys(hints, image, userdata);
    add_pods(hints, image.kubelet, userdata);
    add_windows_build(hints, described);
    if (image.family == OS_WINDOWS)
        add_label(hints, "kubernetes.io/os", "windows");
    else if (template)
        add_count(hints, EFA_KEY, template->efa_interfaces);
    if (nodegroup)
        add_label(hints, "eks.amazonaws.com/nodegroup", group_name);
    if (described->capacity_type)
        add_label(hints, "eks.amazonaws.com/capacityType", described->capacity_type);

    unsigned gib = template ? size_from_template(hints, image, template) : described->disk_gib;
    if (gib > 0)
        add_storage(hints, image, gib);
    else if (!template)
        note(hints, NO_STORAGE "the group has neither a disk size nor a launch template");
}

/* Only the AMI type shows that an image has the driver. */
const char *const *hints_keys_of_hardware(const struct nodegroup *nodegroup, const struct template_facts *template)
{
    static const char *const windows[] = {ADDRESS_KEY, NULL}, *const neuron[] = {NEURON_KEY, NEURON_CORE_KEY, NULL};
    static const char *const nvidia[] = {GPU_PRESENT_KEY, NULL}, *const none[] = {NULL};
    if (image_identify(nodegroup, template ? &template->userdata : &no_userdata).family == OS_WINDOWS)
        return windows;
    if (!nodegroup || !nodegroup->ami_type)
        return none;
    if (glob_match("*_NEURON", nodegroup->ami_type))
        return neuron;
    return glob_match("AL2023_*_NVIDIA", nodegroup->ami_type) && nodegroup->minor >= GPU_LABEL_SINCE ? nvidia : none;
}

struct strvec hints_instance_types(const struct template_ref *ref, const struct template_facts *template)
{
    if (ref && ref->instance_types.len > 0)
        return strvec_contains(&ref->instance_types, ANY_INSTANCE_TYPE) ? (struct strvec){0} : ref->instance_types;
    if (template && template->instance_type && *template->instance_type)
        return (struct strvec){.items = (char **)&template->instance_type, .len = 1};
    return (struct strvec){0};
}

/* Windows pods get addresses from the first interface only, and the node keeps one. */
static unsigned amount_of(const struct hardware *hardware, const char *key)
{
    return str_eq(key, ADDRESS_KEY)       ? hardware->addresses - 1
           : str_eq(key, NEURON_KEY)      ? hardware->neuron_devices
           : str_eq(key, NEURON_CORE_KEY) ? hardware->neuron_cores
                                          : hardware->has_nvidia_gpu;
}

void hints_add_hardware(const struct nodegroup *nodegroup, const struct template_facts *template,
                        const struct hardware *least, struct hints *hints)
{
    hints->has_hardware = least != NULL;
    if (least)
        hints->hardware = *least;
    for (const char *const *key = hints_keys_of_hardware(nodegroup, template); *key; key++) {
        const char *name;
        enum autoscaler_section section = autoscaler_read_key(*key, &name);
        if (!least)
            note(hints, "no %s hint: the group does not name its instance types, or they could not be read", name);
        else if (amount_of(least, *key) == 0)
            note(hints, "no %s hint: one of the group's instance types has no such device", name);
        else if (section == SECTION_LABEL)
            add_image_label(hints, nodegroup, *key, "true");
        else
            add_count(hints, *key, amount_of(least, *key));
    }
}

void hints_drop_counts(struct hints *hints)
{
    tagset_remove(&hints->tags, EFA_KEY);
    tagset_remove(&hints->tags, PODS_KEY);
    note(hints, "no hint for EFA or pods: some instance types have a launch template of their own");
}

void hints_done(struct hints *hints)
{
    tagset_done(&hints->tags);
    strvec_done(&hints->notes);
    strvec_done(&hints->unread);
    *hints = (struct hints){0};
}
