#include "ekstagd/reconcile/losses/token.h"

#include "ekstagd/base/text.h"
#include "ekstagd/config/digest.h"
#include "ekstagd/core/removal_cause.h"
#include "ekstagd/reconcile/planning.h"

#include <openssl/sha.h>
#include <string.h>

/* Any other cause is a mapped key. No key is empty, and none holds a control character. */
#define THE_RULES ""
#define COPIED_KEYS "\n"

static const char *cause_of(const struct group *group, const struct change *loss)
{
    const struct desired_tag *wanted = desired_find(&group->sources.desired, loss->key);
    if (wanted && wanted->source == SOURCE_EXTRA_TAGS)
        return THE_RULES;
    if (policy_maps_key(&group->policy, loss->key))
        return loss->key;
    return wanted || policy_could_copy(&group->policy, loss->key) ? COPIED_KEYS : THE_RULES;
}

/* A group is named only for what its own description gives, so that pools may come and go. */
static void add_fact(const struct group *group, const struct desired_tag *tag, bool with_value, struct strvec *facts)
{
    bool is_groups_own =
        tag->from ? str_after(tag->from, "tag:") || str_after(tag->from, "label:") : tag->source != SOURCE_CLUSTER_TAGS;
    AUTO_FREE char *fact = xasprintf("%s\n%s\n%s\n%s", group->cluster->name, is_groups_own ? group->name : "", tag->key,
                                     with_value ? tag->value : "");
    strvec_add(facts, fact);
}

/* The values that each namespace or pool is to have, so that claims and nodes may come and go. */
static void add_facts_of_objects(const struct group *group, const char *key, struct strvec *facts)
{
    const struct mapped_tag *tag = policy_mapped_tag(&group->policy, key);
    if (!group->sources.objects || !tag || !(mapped_tag_reads(tag) & (FROM_KUBERNETES | FROM_BIT(FROM_KEY))))
        return;
    for (enum resource_type type = 0; type < RESOURCE_TYPE_COUNT; type++) {
        VEC_EACH (member, group_members(group, type)) {
            const struct desired *desired =
                planning_is_possible(group, *member) ? planning_desired_unheld(group, *member) : NULL;
            if (!desired || tagset_find(&desired->undecided, key))
                continue;
            const struct desired_tag *wanted = desired_find(desired, key);
            const char *namespace = (*member)->role.namespace;
            *VEC_PUSH(facts) = xasprintf("%s\n%s\n%s\n%s", group->cluster->name, group->name,
                                         namespace ? namespace : "", wanted ? wanted->value : "");
        }
    }
}

static void add_facts(const struct group *group, const char *cause, struct strvec *facts)
{
    add_facts_of_objects(group, cause, facts);
    bool labels_are_free = group->env->config->max_removals.form == LIMIT_AUTO;
    VEC_EACH (tag, &group->sources.desired.tags) {
        if (str_eq(tag->key, cause))
            add_fact(group, tag, true, facts);
        else if (str_eq(cause, COPIED_KEYS) && tag->source > SOURCE_MAPPED_TAGS &&
                 !(labels_are_free && str_after(tag->key, NODE_TEMPLATE_PREFIX)))
            add_fact(group, tag, false, facts);
    }
}

/* What the rules alone cause has one word in every account and region. */
static void describe(const struct fleet *fleet, const char *cause, struct buf *out)
{
    const struct env *env = fleet->inventory->env;
    buf_printf(out, "%s\n%s\n", config_rules_digest(env->config).text, cause);
    if (str_eq(cause, THE_RULES))
        return;
    CLEANUP(strvec_done) struct strvec facts = {0};
    EACH_GROUP (group, fleet)
        add_facts(*group, cause, &facts);
    strvec_sort_unique(&facts);
    buf_printf(out, "%s\n%s\n", env->account ? env->account : "", env->region);
    VEC_EACH (fact, &facts)
        buf_printf(out, "%s\n", *fact);
}

const char *token_word(struct token_words *words, const struct group *group, const struct change *loss)
{
    const char *cause = cause_of(group, loss), *known = tagset_value(&words->known, cause);
    if (known)
        return known;
    CLEANUP(buf_done) struct buf text = {0};
    describe(words->fleet, cause, &text);
    unsigned char hash[SHA256_DIGEST_LENGTH];
    SHA256((const unsigned char *)text.data, text.len, hash);

    /* Letters alone, so that no YAML reader takes a token for a number. */
    char word[TOKEN_WORD_LENGTH + 1] = {0};
    for (size_t i = 0; i < TOKEN_WORD_LENGTH; i++)
        word[i] = (char)('a' + hash[i] % 26);
    return tagset_put(&words->known, cause, word, false)->value;
}

bool token_word_is_approved(const char *word, const struct strvec *tokens)
{
    VEC_EACH (token, tokens)
        for (const char *at = *token; *at && strlen(at) % TOKEN_WORD_LENGTH == 0; at += TOKEN_WORD_LENGTH)
            if (str_after(at, word))
                return true;
    return false;
}

void token_words_done(struct token_words *words)
{
    tagset_done(&words->known);
}
