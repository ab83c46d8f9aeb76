#include "ekstagd/targets/checkup/settings.h"

#include "ekstagd/aws/services/effective_policy.h"
#include "ekstagd/targets/checkup/reads.h"

struct inquiry {
    struct probe probe;
    struct finding place;
};

/* The file does not need this read, so its failure is no news. */
static bool judge_tag_policy(const struct probe *probe, void *result, UNUSED const struct error *error,
                             struct checks *checks)
{
    if (result && ((const struct tag_policy *)result)->len > 0)
        checks_add(
            checks, &((const struct inquiry *)probe)->place, "tag_policy", CHECK_UNPROVEN,
            "Set \"tag_policy: true\". A launch tag that breaks an enforced policy stops a group from launching.",
            "This account has a tag policy, and the file does not follow it.");
    return true;
}

void checkup_settings(const struct connection *connection, bool asks_for_tag_policy, struct checks *checks,
                      struct lane *lane)
{
    const struct target *target = connection->target;
    const struct finding place = checkup_place(connection);
    size_t paused = 0;
    VEC_EACH (groups, &target->fleet)
        VEC_EACH (group, *groups)
            paused += group_is_paused(*group);
    if (paused > 0)
        checks_add(checks, &place, "configuration", CHECK_UNPROVEN,
                   "When they are to be written, take them out of \"paused\", or remove the tag " PAUSE_KEY ".",
                   "Nothing is written to the groups that are paused: %zu.", paused);
    if (target->loss_limit.held > 0)
        checks_add(checks, &place, "configuration", CHECK_UNPROVEN, "See them with \"ekstagd plan\".",
                   "Some changes wait: %s.", target->loss_limit.advice);

    if (!asks_for_tag_policy || target->env.config->tag_policy)
        return;
    struct inquiry *inquiry = NEW(struct inquiry);
    *inquiry =
        (struct inquiry){{connection->client, &organizations_describe_tag_policy, .judge = judge_tag_policy}, place};
    *VEC_PUSH(&lane->probes) = &inquiry->probe;
}
