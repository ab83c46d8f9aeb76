#include "ekstagd/reconcile/template.h"

#include "ekstagd/aws/ec2.h"
#include "ekstagd/base/text.h"
#include "ekstagd/reconcile/target.h"

static int compare_ref(const void *key, const void *item)
{
    const struct template_ref *left = key, *right = &(*(struct template *const *)item)->ref;
    int order = str_order(left->id, right->id);
    if (order == 0)
        order = str_order(left->name, right->name);
    return order ? order : str_order(left->version, right->version);
}

static bool is_numbered(const struct template *template)
{
    return template->ref.version && template->ref.version[0] != '$';
}

static void on_read(void *context, void *result, const struct error *error)
{
    struct template *template = context;
    double refresh = template->reading.target->fleet->config->refresh, began = template->reading.began;
    reading_finish(&template->reading, error, is_numbered(template) ? 0 : refresh);
    if (result) {
        template_facts_done(&template->facts);
        template->facts = TAKE(*(struct template_facts *)result);
    }

    /* A copy, since a group that is woken may leave the template, and the last to leave frees it. */
    VEC(struct group *) users = {0};
    VEC_EACH (user, &template->users)
        *VEC_PUSH(&users) = *user;
    VEC_EACH (user, &users) {
        (*user)->desired_built = false;
        group_wake(*user, began);
    }
    VEC_FREE(&users);
}

static void start_reading(void *context)
{
    struct template *template = context;
    reading_start(&template->reading, &ec2_describe_template_version, &template->ref, AWS_URGENT, on_read, template);
}

enum reading_state template_gather(struct template *template, double since)
{
    enum reading_state state = reading_state(&template->reading, is_numbered(template) ? 0 : since);
    if (state == READING_WANTED)
        start_reading(template);
    return state;
}

static struct template *find_or_add(struct target *target, const struct template_ref *ref)
{
    size_t index;
    if (!VEC_SEARCH(&target->templates, ref, compare_ref, &index)) {
        struct template *template = NEW(struct template);
        template->ref =
            (struct template_ref){.id = xstrdup(ref->id), .name = xstrdup(ref->name), .version = xstrdup(ref->version)};
        reading_init(&template->reading, target, start_reading, template);
        *VEC_INSERT(&target->templates, index) = template;
    }
    return target->templates.items[index];
}

static void leave(struct template *template, const struct group *group)
{
    for (size_t i = template->users.len; i-- > 0;)
        if (template->users.items[i] == group)
            VEC_REMOVE(&template->users, i);
    if (template->users.len > 0)
        return;

    size_t index;
    VEC_SEARCH(&group->target->templates, &template->ref, compare_ref, &index);
    VEC_REMOVE(&group->target->templates, index);
    reading_done(&template->reading);
    template_ref_done(&template->ref);
    template_facts_done(&template->facts);
    VEC_FREE(&template->users);
    free(template);
}

void template_attach(struct group *group, const struct template_ref *ref)
{
    struct template *template = ref && (ref->id || ref->name) ? find_or_add(group->target, ref) : NULL;
    if (template == group->template)
        return;
    if (template)
        *VEC_PUSH(&template->users) = group;
    if (group->template)
        leave(group->template, group);
    group->template = template;
    group->desired_built = false;
}
