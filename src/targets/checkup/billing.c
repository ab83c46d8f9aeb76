#include "ekstagd/targets/checkup/billing.h"

#include "ekstagd/aws/endpoint.h"
#include "ekstagd/aws/services/cost_explorer.h"
#include "ekstagd/base/text.h"
#include "ekstagd/targets/status.h"

#define ACTION "ce:ListCostAllocationTags"
#define WHERE "under Cost allocation tags in Billing, in the management account"

struct inquiry {
    struct probe probe;
    struct strvec named, copied; /* by the file, and from a source; both sorted */
    struct strvec keys;          /* that one call takes */
    bool has_groups;
};

/* Name is set for the console, and seldom for the bill. */
static void note_key(struct inquiry *inquiry, const struct desired_tag *tag)
{
    bool is_named = tag->source < FIRST_SWITCHED_SOURCE && !str_eq(tag->key, "Name");
    if (!str_after(tag->key, NODE_TEMPLATE_PREFIX))
        strvec_add_sorted(is_named ? &inquiry->named : &inquiry->copied, tag->key);
}

static void note_keys(void *context, const struct group_view *group)
{
    ((struct inquiry *)context)->has_groups |= group->sources_read;
    VEC_EACH (resource, &group->resources)
        for (size_t i = 0; resource->desired && i < resource->desired->tags.len; i++)
            if (resource_kind(resource->type)->is_billed || resource->desired->tags.items[i].launch)
                note_key(context, &resource->desired->tags.items[i]);
}

static void judge_key(const char *key, const char *status, bool is_named, struct checks *checks)
{
    const struct finding place = {.fields[FIELD_KEY] = key};
    if (str_eq(status, "Active"))
        checks_add(checks, &place, ACTION, CHECK_OK, NULL, "%s is activated in Billing.", key);
    else if (status)
        checks_add(checks, &place, ACTION, is_named ? CHECK_FAILED : CHECK_UNPROVEN,
                   "If it is meant for the bill, activate it " WHERE ".",
                   "%s is not activated, so the bill does not show it.", key);
    else
        checks_add(checks, &place, ACTION, CHECK_UNPROVEN,
                   "A key is listed up to a day after it is first set. Then activate it " WHERE ".",
                   "Billing does not list %s yet.", key);
}

static bool judge(const struct probe *probe, void *result, const struct error *error, struct checks *checks)
{
    const struct inquiry *inquiry = (const struct inquiry *)probe;
    if (error) {
        checks_add(
            checks, &(struct finding){0}, ACTION, CHECK_UNPROVEN,
            "Only the management account may ask, and the daemon never does. See that the keys are activated " WHERE
            ".",
            "It is unknown whether the keys are activated: %s", error->message);
        return true;
    }
    VEC_EACH (key, &inquiry->keys)
        judge_key(*key, tagset_value(result, *key), strvec_has_sorted(&inquiry->named, *key), checks);
    return true;
}

static void inquiry_done(struct probe *probe)
{
    struct inquiry *inquiry = (struct inquiry *)probe;
    strvec_done(&inquiry->named);
    strvec_done(&inquiry->copied);
    strvec_done(&inquiry->keys);
}

/* Says whether all of them had room. */
static bool take_keys(struct strvec *keys, const struct strvec *more)
{
    VEC_EACH (key, more) {
        if (keys->len == COST_KEYS_PER_CALL && !strvec_has_sorted(keys, *key))
            return false;
        strvec_add_sorted(keys, *key);
    }
    return true;
}

void checkup_billing(const struct connections *connections, struct aws_client *client, const char *region,
                     struct lane *lane)
{
    struct inquiry *inquiry = NEW(struct inquiry);
    inquiry->probe = (struct probe){client, &cost_explorer_list_keys, &inquiry->keys, judge, inquiry_done};
    VEC_EACH (connection, connections)
        status_visit_groups(*connection, note_keys, inquiry);

    const struct finding nowhere = {0};
    if (!take_keys(&inquiry->keys, &inquiry->named) || !take_keys(&inquiry->keys, &inquiry->copied))
        checks_add(lane->checks, &nowhere, ACTION, CHECK_UNPROVEN, "Look for the others " WHERE ".",
                   "Only %d of the keys are asked about.", COST_KEYS_PER_CALL);
    if (inquiry->keys.len > 0 && !str_eq(region_partition(region), "aws-us-gov")) {
        *VEC_PUSH(&lane->probes) = &inquiry->probe;
        return;
    }
    if (inquiry->keys.len > 0)
        checks_add(lane->checks, &nowhere, ACTION, CHECK_UNPROVEN, "See that the keys are activated " WHERE ".",
                   "GovCloud is billed through a standard account, which cannot be asked from here.");
    else if (inquiry->has_groups)
        checks_add(lane->checks, &nowhere, ACTION, CHECK_UNPROVEN,
                   "If you want cost tags, \"ekstagd init --require KEY\" drafts the rules.",
                   "With this file, no key reaches the bill.");
    inquiry_done(&inquiry->probe);
    free(inquiry);
}
