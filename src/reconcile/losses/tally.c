#include "ekstagd/reconcile/losses/tally.h"

#include "ekstagd/base/text.h"
#include "ekstagd/reconcile/losses/losses.h"
#include "ekstagd/reconcile/losses/token.h"
#include "ekstagd/reconcile/planning.h"

#include <string.h>

#define ANY_NUMBER 10000000

/* One key in one cluster. */
struct stake {
    const struct cluster_groups *groups;
    char *name;
    const char *key; /* the end of that */
    size_t losses, guesses, holders;
    bool is_blind; /* there may be any number more */
    struct strvec words;
    struct strvec rewrites;     /* the values that are to replace ours, each with its setting; sorted */
    VEC(struct group *) losers; /* that lose it */
};

struct stakes {
    VEC_FIELDS(struct stake);
};

static int compare_name(const void *name, const void *stake)
{
    return strcmp(name, ((const struct stake *)stake)->name);
}

static struct stake *stake_of(struct stakes *stakes, const struct cluster_groups *groups, const char *key)
{
    AUTO_FREE char *name = losses_name(groups->cluster, key);
    size_t index;
    if (!VEC_SEARCH(stakes, name, compare_name, &index)) {
        key = strchr(name, '/') + 1;
        *VEC_INSERT(stakes, index) = (struct stake){.groups = groups, .name = TAKE(name), .key = key};
    }
    return &stakes->items[index];
}

static void clear(struct tally *tally, struct group *group, const char *key)
{
    for (size_t i = tally->cleared.len; i-- > 0 && tally->cleared.items[i].group == group;)
        if (str_eq(tally->cleared.items[i].key, key))
            return;
    *VEC_PUSH(&tally->cleared) = (struct clearance){group, xstrdup(key)};
}

struct counting {
    const struct env *env;
    struct token_words words;
    struct stakes stakes;
    struct tally *tally;
};

static char *name_of_value(const struct desired_tag *tag)
{
    return xasprintf("%s\n%s", tag->origin ? tag->origin : "", tag->value);
}

static void add_losses(struct counting *counting, const struct cluster_groups *groups, const struct resource *resource)
{
    struct group *group = resource->group;
    CLEANUP(plan_done) struct plan plan = {0};
    planning_make_unheld(group, resource, &plan);
    VEC_EACH (change, &plan.changes) {
        if (!losses_count(group, resource, change))
            continue;
        const char *word = token_word(&counting->words, group, change);
        if (token_word_is_approved(word, &counting->env->config->approve)) {
            clear(counting->tally, group, change->key);
            continue;
        }
        struct stake *stake = stake_of(&counting->stakes, groups, change->key);
        stake->losses++;
        strvec_add_sorted(&stake->words, word);
        AUTO_FREE char *rewrite = change->loss >= LOSS_REWRITE ? name_of_value(change->new) : NULL;
        if (rewrite)
            strvec_add_sorted(&stake->rewrites, rewrite);
        if (stake->losers.len == 0 || stake->losers.items[stake->losers.len - 1] != group)
            *VEC_PUSH(&stake->losers) = group;
    }
}

static void add_known_losses(struct counting *counting, const struct cluster_groups *groups)
{
    VEC_EACH (group, groups)
        for (enum resource_type type = 0; (*group)->losses.count > 0 && type < RESOURCE_TYPE_COUNT; type++)
            VEC_EACH (member, group_members(*group, type))
                if ((*member)->losses.count > 0 && planning_is_possible(*group, *member))
                    add_losses(counting, groups, *member);

    /* An outage must not end a hold by hiding its losses. */
    VEC_EACH (name, &counting->env->loss_state.held) {
        const char *rest = str_after(*name, groups->cluster->name);
        if (rest && *rest == '/')
            stake_of(&counting->stakes, groups, rest + 1);
    }
}

/* A pool's new node gets the very value that is held, and must not thin out the share of those that would lose theirs.
 */
static bool has_only_the_new_value(const struct stake *stake, const struct group *group, const struct tag *tag,
                                   const struct desired_tag *wanted)
{
    if (!wanted || stake->rewrites.len == 0 || kind_has_asg(group->kind) || group->kind == KIND_CLUSTER ||
        (tag && !str_eq(tag->value, wanted->value)))
        return false;
    AUTO_FREE char *name = name_of_value(wanted);
    return strvec_has_sorted(&stake->rewrites, name);
}

/* What is to be added or adopted counts too, so that doing so cannot end a hold. What is unread is taken to lose. */
static void count_holder(struct stake *stake, const struct group *group, const struct resource *resource)
{
    const struct tag *tag = tagset_find(&resource->tags, stake->key);
    enum on_conflict on_conflict = policy_on_conflict(&group->policy, stake->key);
    bool may_change = !tag || tag->remembered || on_conflict == CONFLICT_OVERWRITE;
    bool lacks_a_list = group->sources.objects && group->sources.objects->unread;
    bool is_unread = !group->sources.built || sources_could_give(&group->sources, &group->policy, stake->key) ||
                     (lacks_a_list && tagset_find(&planning_desired_unheld(group, resource)->undecided, stake->key));
    if (is_unread) {
        stake->guesses += tag && may_change;
        stake->holders += tag && may_change;
    } else if (may_change || on_conflict == CONFLICT_ADOPT) {
        const struct desired_tag *wanted = desired_find(planning_desired_unheld(group, resource), stake->key);
        if (!may_change && !(wanted && str_eq(wanted->value, tag->value)))
            return;

        /* A removal that was asked for does not wait for the count, so the share must not depend on it. */
        bool stays_ours = wanted || (tag && tag->remembered && !losses_is_asked_for(group, stake->key, false));
        stake->holders += stays_ours && !has_only_the_new_value(stake, group, tag, wanted);
    }
}

/* An Auto Scaling group has no group until its node group has been described. */
static void count_undescribed(struct stake *stake, const struct inventory *inventory)
{
    const char *cluster = stake->groups->cluster->name;
    const struct placeholders place = env_placeholders(inventory->env, cluster, NULL);
    CLEANUP(policy_done) struct policy policy = {0};
    policy_resolve(&inventory->env->config->rules, KIND_MANAGED, &place, &policy);
    bool overwrites = policy_on_conflict(&policy, stake->key) == CONFLICT_OVERWRITE;
    VEC_EACH (each, &inventory->store.tables[RESOURCE_ASG]) {
        const struct tagset *tags = &(*each)->tags;
        const struct tag *tag = (*each)->group ? NULL : tagset_find(tags, stake->key);
        const char *nodegroup = tag && (tag->remembered || overwrites) ? tagset_value(tags, ASG_NODEGROUP_KEY) : NULL;
        bool is_unread = nodegroup && str_eq(tagset_value(tags, ASG_CLUSTER_KEY), cluster) &&
                         env_selects(inventory->env, cluster, nodegroup);
        stake->guesses += is_unread;
        stake->holders += is_unread;
    }
}

static void count_holders(struct stake *stake)
{
    VEC_EACH (group, stake->groups) {
        bool counts = !group_is_paused(*group) && !group_is_deleting(*group);
        for (enum resource_type type = 0; counts && type < RESOURCE_TYPE_COUNT; type++)
            if (group_tags_type(*group, type))
                VEC_EACH (member, group_members(*group, type))
                    count_holder(stake, *group, *member);
    }
}

/* New nodes that never had the key do not take it out of a hold. */
static bool is_at_risk(const struct env *env, const struct stake *stake)
{
    size_t losses = stake->losses + stake->guesses, unseen = stake->is_blind ? ANY_NUMBER : 0;
    return losses > 0 &&
           (strvec_has_sorted(&env->loss_state.held, stake->name) ||
            removal_limit_is_at_risk(env->config->max_removals, losses + unseen, stake->holders + unseen));
}

static size_t count_at_risk(struct counting *counting, const struct fleet *fleet, enum completeness completeness)
{
    size_t known = 0, at_risk = 0;
    VEC_EACH (stake, &counting->stakes)
        known += stake->losses;
    if (completeness == READS_COMPLETE && known <= removal_limit_allows(counting->env->config->max_removals))
        return 0;
    VEC_EACH (stake, &counting->stakes) {
        count_holders(stake);
        if (completeness != READS_COMPLETE)
            count_undescribed(stake, fleet->inventory);
        stake->is_blind = completeness == READS_BLIND && completeness_is_blind_to(fleet, stake->groups);
        at_risk += is_at_risk(counting->env, stake) ? stake->losses + stake->guesses : 0;
    }
    return at_risk;
}

void tally_make(const struct fleet *fleet, enum completeness completeness, struct tally *tally)
{
    const struct env *env = fleet->inventory->env;
    struct counting counting = {.env = env, .words.fleet = fleet, .tally = tally};
    VEC_EACH (groups, fleet)
        add_known_losses(&counting, *groups);
    bool is_over = count_at_risk(&counting, fleet, completeness) > removal_limit_allows(env->config->max_removals);

    CLEANUP(strvec_done) struct strvec words = {0};
    VEC_EACH (stake, &counting.stakes) {
        if ((is_over || stake->is_blind) && is_at_risk(env, stake)) {
            tally->losses += stake->losses + stake->guesses;
            strvec_add(&tally->held, stake->name);
            tally->is_guess |= stake->guesses > 0 || stake->is_blind;
            VEC_EACH (word, &stake->words)
                strvec_add_sorted(&words, *word);
        } else {
            VEC_EACH (group, &stake->losers)
                clear(tally, *group, stake->key);
        }
        free(stake->name);
        strvec_done(&stake->words);
        strvec_done(&stake->rewrites);
        VEC_FREE(&stake->losers);
    }
    struct buf token = {0};
    VEC_EACH (word, &words)
        buf_puts(&token, *word);
    tally->token = words.len > 0 ? buf_take(&token) : NULL;
    VEC_FREE(&counting.stakes);
    token_words_done(&counting.words);
}

void tally_done(struct tally *tally)
{
    VEC_EACH (clearance, &tally->cleared)
        free(clearance->key);
    VEC_FREE(&tally->cleared);
    strvec_done(&tally->held);
    free(tally->token);
}
