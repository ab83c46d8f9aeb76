#include "ekstagd/cli/commands/uncovered.h"

#include "ekstagd/autoscaler/audit.h"
#include "ekstagd/base/text.h"
#include "ekstagd/cli/commands/audit.h"
#include "ekstagd/cli/output/prose.h"
#include "ekstagd/core/advice.h"
#include "ekstagd/core/controller_tags.h"

#define NO_SOURCE "No source gives a value that can be written. Give the mapping another source, or tag the cluster."

struct review {
    struct uncovered *uncovered;
    size_t losses;
};

/* The id, and what may tell a person whose it is. */
static char *describe(const struct bill_entry *entry)
{
    const char *id = entry->place.fields[FIELD_RESOURCE];
    enum object_kind kind;
    AUTO_FREE char *object = tags_object(entry->tags, &kind);
    if (object && kind != OBJECT_CLAIM)
        return xasprintf("%s of the %s %s", id, kind == OBJECT_INGRESS ? "Ingress" : "Service", object);
    if (tags_ingress_group(entry->tags))
        return xasprintf("%s of the IngressGroup %s", id, tags_ingress_group(entry->tags));
    return entry->namespace ? xasprintf("%s in the namespace %s", id, entry->namespace) : xstrdup(id);
}

void uncovered_note(struct uncovered *uncovered, const struct bill_entry *entry)
{
    const char *const *fields = entry->place.fields;
    struct lack lack = {.type = entry->place.resource_type, .standing = entry->standing};
    for (size_t i = 0; i < uncovered->keys->len; i++) {
        const char *key = uncovered->keys->items[i];
        if (coverage_value(&(struct coverage_row){.tags = entry->tags}, key))
            continue;
        lack.keys |= KEY_BIT(i);
        lack.is_blank |= tagset_find(entry->tags, key) != NULL;
    }
    if (lack.keys && entry->standing == STANDING_NO_CLUSTER && uncovered->strays++ == 0)
        uncovered->first_stray = describe(entry);
    if (!lack.keys || !fields[FIELD_CLUSTER])
        return;
    lack.id = xstrdup(fields[FIELD_RESOURCE]);
    lack.cluster = xstrdup(fields[FIELD_CLUSTER]);
    lack.description = describe(entry);
    *VEC_PUSH(&uncovered->lacks) = lack;
}

static int compare_ids(const void *left, const void *right)
{
    return str_order(((const struct lack *)left)->id, ((const struct lack *)right)->id);
}

static void strike_planned(struct uncovered *uncovered, const struct resource_view *resource)
{
    size_t index;
    if (!VEC_SEARCH(&uncovered->lacks, &(struct lack){.id = (char *)resource->id}, compare_ids, &index))
        return;
    VEC_EACH (change, &resource->plan.changes)
        for (size_t i = 0; change->new &&i < uncovered->keys->len; i++)
            if (str_eq(change->key, uncovered->keys->items[i]))
                uncovered->lacks.items[index].keys &= ~KEY_BIT(i);
    VEC_EACH (skip, &resource->plan.skipped)
        uncovered->lacks.items[index].is_full |=
            skip->skipped == SKIP_NO_ROOM && strvec_contains(uncovered->keys, skip->key);
}

/* `reason` may be NULL. */
static void warn_of_key(const struct group_view *group, const char *key, const char *reason, const char *message)
{
    struct finding finding = group->place;
    finding.type = FINDING_WARNING;
    finding.detail = message;
    finding.fields[FIELD_KEY] = key;
    finding.fields[FIELD_REASON] = reason;
    finding_log(&finding, LEVEL_WARNING, UNCOVERED_EVENT, "", 1);
}

static void warn_of_flaws(const struct group_view *group, const struct resource_view *asg)
{
    CLEANUP(tagset_done) struct tagset after = {0};
    VEC_EACH (tag, asg->tags)
        tagset_put(&after, tag->key, tag->value, tag->launch)->remembered = tag->remembered;
    VEC_EACH (change, &asg->plan.changes) {
        if (change->new)
            tagset_put(&after, change->key, change->new->value, change->new->launch)->remembered = true;
        else if (change->action == ACTION_REMOVE)
            tagset_remove(&after, change->key);
    }
    struct audit_input input = audit_input_of(group, asg, group->policy);
    input.tags = &after;
    CLEANUP(audit_result_done) struct audit_result result = {0};
    audit_judge(&input, &result);
    VEC_EACH (flaw, &result.flaws) {
        AUTO_FREE char *message =
            xasprintf("audit will still find fault with %s. %s Fix: %s", flaw->key, flaw->message, flaw->fix);
        warn_of_key(group, flaw->key, flaw_reason_name(flaw->reason), message);
    }
}

static bool has_a_spelling(const struct tagset *tags, const char *key)
{
    for (size_t i = 0; tags && i < tags->len; i++)
        if (*tags->items[i].value && keys_look_alike(tags->items[i].key, key))
            return true;
    return false;
}

/* A group at zero nodes has nothing that could lack a key yet. */
static void warn_of_new_nodes(const struct strvec *keys, const struct group_view *group,
                              const struct resource_view *asg)
{
    VEC_EACH (key, keys) {
        if (!asg->desired || desired_find(asg->desired, *key) || has_a_spelling(group->template_tags, *key))
            continue;
        AUTO_FREE char *message = xasprintf("Its nodes will lack %s, once it has any. " NO_SOURCE, *key);
        warn_of_key(group, *key, NULL, message);
    }
}

static void review_group(void *context, const struct group_view *group)
{
    struct review *review = context;
    VEC_EACH (resource, &group->resources) {
        if (audit_applies(group, resource))
            warn_of_flaws(group, resource);
        if (audit_applies(group, resource) && group->resources.items[group->resources.len - 1].type == RESOURCE_ASG)
            warn_of_new_nodes(review->uncovered->keys, group, resource);
        strike_planned(review->uncovered, resource);
        VEC_EACH (change, &resource->plan.changes)
            review->losses += change->was_owned && (change->action == ACTION_REMOVE || change->action == ACTION_UPDATE);
    }
}

static const char *reason_for(const struct lack *lack)
{
    if (lack->standing != STANDING_IN_GROUP)
        return advice_for_outsider(lack->standing);
    if (lack->type == RESOURCE_LOG_GROUP)
        return "The log group is left out, since Terraform usually manages it. Tag it there, or add log_groups to "
               "\"running\".";
    if (lack->type == RESOURCE_AUTO_MODE_BALANCER)
        return ADVICE_FOR_AUTO_MODE_BALANCERS;
    if (lack->is_full)
        return "The limit of 50 tags is reached, and the marker takes one. Delete some that nobody needs.";
    return lack->is_blank ? "Someone has set the key with no value. Delete that tag, and ekstagd will write its own."
                          : NO_SOURCE;
}

static int compare_causes(const struct lack *left, const struct lack *right)
{
    int order = str_order(left->cluster, right->cluster);
    order = order ? order : str_order(reason_for(left), reason_for(right));
    return order ? order : (left->keys > right->keys) - (left->keys < right->keys);
}

static int compare_lacks(const void *left, const void *right)
{
    int order = compare_causes(left, right);
    return order ? order : compare_ids(left, right);
}

/* No value is offered: pasted in, the cluster's would pass for the team's. */
static void put_annotation(const struct strvec *keys, uint64_t lacking, struct buf *text)
{
    const char *before = " The annotation takes ";
    for (size_t i = 0; i < keys->len; i++) {
        if (lacking & KEY_BIT(i)) {
            buf_printf(text, "%s%s=VALUE", before, keys->items[i]);
            before = ",";
        }
    }
    buf_puts(text, ", with the values of its team.");
}

static void warn_of_lacks(const struct strvec *keys, const struct lack *first, size_t count)
{
    CLEANUP(buf_done) struct buf text = {0};
    for (size_t i = 0; i < keys->len; i++)
        if (first->keys & KEY_BIT(i))
            buf_printf(&text, "%s%s", text.len ? ", " : "", keys->items[i]);
    buf_puts(&text, " will be missing from ");
    if (count > 1)
        buf_printf(&text, "%zu resources, such as ", count);
    buf_printf(&text, "%s. ", first->description);
    buf_puts(&text, reason_for(first));
    if (first->type == RESOURCE_AUTO_MODE_BALANCER && first->standing == STANDING_IN_GROUP)
        put_annotation(keys, first->keys, &text);
    log_event(&(struct event){LEVEL_WARNING, UNCOVERED_EVENT, text.data, .resources = count,
                              .fields = {[FIELD_CLUSTER] = first->cluster,
                                         [FIELD_RESOURCE] = count > 1 ? NULL : first->id,
                                         [FIELD_REASON] = standing_name(first->standing)}});
}

void uncovered_log(struct uncovered *uncovered, const struct reconciler *reconciler)
{
    struct review review = {.uncovered = uncovered};
    VEC_SORT(&uncovered->lacks, compare_ids);
    reconciler_each_group(reconciler, review_group, &review);

    VEC_SORT(&uncovered->lacks, compare_lacks);
    const struct lack *lacks = uncovered->lacks.items;
    for (size_t first = 0, end; first < uncovered->lacks.len; first = end) {
        for (end = first + 1; end < uncovered->lacks.len && compare_causes(&lacks[first], &lacks[end]) == 0;)
            end++;
        if (lacks[first].keys)
            warn_of_lacks(uncovered->keys, &lacks[first], end - first);
    }
    if (uncovered->strays > 0)
        log_message(LEVEL_WARNING, UNCOVERED_EVENT,
                    "no cluster claims %zu resource%s that Kubernetes made, such as %s; tag any that is this cluster's "
                    "with " CLUSTER_KEY_PREFIX "CLUSTER=owned",
                    uncovered->strays, prose_plural(uncovered->strays), uncovered->first_stray);
    if (uncovered->keys->len == 0)
        log_message(LEVEL_WARNING, UNCOVERED_EVENT,
                    "this file puts no tag on the bill; for that, give the keys, as in --require CostCenter,Team");
    if (review.losses > 0)
        log_message(LEVEL_WARNING, UNCOVERED_EVENT,
                    "ekstagd is at work here already, and this file would remove or change %zu tag%s that it owns; "
                    "compare it with the file in use",
                    review.losses, prose_plural(review.losses));
}

void uncovered_done(struct uncovered *uncovered)
{
    VEC_EACH (lack, &uncovered->lacks) {
        free(lack->id);
        free(lack->cluster);
        free(lack->description);
    }
    VEC_FREE(&uncovered->lacks);
    free(uncovered->first_stray);
}
