#include "ekstagd/core/advice.h"

#include "ekstagd/base/text.h"

#include <ctype.h>
#include <string.h>

/* Tagging these could do harm, for all that is known, so it is never advised. */
#define UNCONFIRMED_TYPES RUNNING_BIT(RESOURCE_AUTO_MODE_BALANCER)

#define SHORTEST_WITH_A_SLIP 6

PRINTF_LIKE(2, 3)
static bool advise(struct strvec *advice, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    *VEC_PUSH(advice) = xvasprintf(format, arguments);
    va_end(arguments);
    return true;
}

static char *running_list(unsigned types)
{
    CLEANUP(strvec_done) struct strvec names = type_names(types);
    struct buf list = {0};
    VEC_EACH (name, &names)
        buf_printf(&list, "%s%s", list.len ? ", " : "", *name);
    return buf_take(&list);
}

static char *letters_of(const char *key)
{
    char *letters = xstrdup(key), *end = letters;
    for (const unsigned char *at = (const unsigned char *)key; *at; at++)
        if (*at >= 0x80 || isalnum(*at))
            *end++ = (char)tolower(*at);
    *end = '\0';
    return letters;
}

bool keys_look_alike(const char *left, const char *right)
{
    AUTO_FREE char *first = letters_of(left);
    AUTO_FREE char *second = letters_of(right);
    const char *a = first, *b = second;
    for (; *a && *a == *b; a++)
        b++;
    if (!*a && !*b)
        return *first;
    if (strlen(first) < SHORTEST_WITH_A_SLIP || strlen(second) < SHORTEST_WITH_A_SLIP)
        return false;
    bool are_swapped = *a && *b && a[0] == b[1] && a[1] == b[0] && str_eq(a + 2, b + 2);
    return are_swapped || (*a && str_eq(a + 1, b)) || (*b && str_eq(a, b + 1)) || (*a && *b && str_eq(a + 1, b + 1));
}

static bool reads_already(const struct mapped_tag *mapped, enum mapped_from from, const char *key)
{
    for (size_t i = 0; mapped && i < mapped->sources.len; i++)
        if (mapped->sources.items[i].from == from && mapped_source_names(mapped, &mapped->sources.items[i], key))
            return true;
    return false;
}

/* Each of these says whether it had anything to say. */
static bool advise_on_spelling(const struct gap_facts *gap, struct strvec *advice)
{
    static const struct {
        enum mapped_from from;
        const char *holder;
    } places[] = {{FROM_RESOURCE_TAG, "They have the tag"},
                  {FROM_TAG, "Their node group has the tag"},
                  {FROM_LABEL, "Their node group has the label"},
                  {FROM_CLUSTER_TAG, "Their cluster has the tag"}};
    const struct mapped_tag *mapped = policy_mapped_tag(gap->policy, gap->key);
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        VEC_EACH (tag, gap->sources->tags[places[i].from]) {
            bool is_itself = places[i].from == FROM_RESOURCE_TAG && (tag->remembered || str_eq(tag->key, gap->key));
            if (*tag->value && !is_itself && keys_look_alike(tag->key, gap->key) &&
                !reads_already(mapped, places[i].from, tag->key))
                return advise(advice, "%s %s. If that is meant for %s, put \"%s%s\" in its \"from\" %s %s.",
                              places[i].holder, tag->key, gap->key, mapped_source_head(places[i].from), tag->key,
                              mapped ? "at" : "in", mapped ? mapped->origin : "mapped_tags");
        }
    }
    return false;
}

static bool advise_on_parent(const struct gap_facts *gap, struct strvec *advice)
{
    const struct mapped_tag *mapped = policy_mapped_tag(gap->policy, gap->key);
    const char *value = gap->sources->parent_tags ? tagset_value(gap->sources->parent_tags, gap->key) : NULL;
    if (!mapped || !value || !*value || (mapped_tag_reads(mapped) & FROM_PARENT))
        return false;
    return advise(advice, "Their %s has %s. Put \"parent\" in its \"from\" at %s.",
                  gap->type == RESOURCE_SNAPSHOT ? "volume" : "node", gap->key, mapped->origin);
}

static bool advise_on_reach(const struct gap_facts *gap, struct strvec *advice)
{
    const struct policy *policy = gap->policy;
    const char *kind = group_kind_name(gap->kind);
    bool is_reached = !gap->needs_rule && (policy->running & RUNNING_BIT(gap->type));
    AUTO_FREE char *list =
        is_reached ? NULL : running_list(policy->running | (gap->types_with_gaps & ~UNCONFIRMED_TYPES));
    if (gap->needs_rule)
        advise(advice, "To groups, add \"{match: {kind: %s}, running: [%s]}\".", kind, list);
    else if (!is_reached)
        advise(advice, "For kind %s, set \"running: [%s]\".", kind, list);
    if (gap->by_attachment && !policy->attached_volumes)
        return advise(advice, "For kind cluster, set \"attached_volumes: true\": some volumes have no cluster tag.");
    return !is_reached;
}

static bool advise_on_skip(const char *key, enum skip_reason reason, struct strvec *advice)
{
    return advise(advice, "%s is skipped as %s: %s.", key, skip_reason_name(reason), skip_reason_meaning(reason));
}

static bool advise_on_conflict(const struct gap_facts *gap, const struct change *skip, struct strvec *advice)
{
    if (skip->rival)
        return advise(advice, "The deployment whose owner is %s has %s. Correct it there.", skip->rival, gap->key);
    if (str_eq(tagset_value(gap->sources->tags[FROM_RESOURCE_TAG], gap->key), ""))
        return advise(advice, "Someone else has set %s with no value. Delete that tag, or correct it where it is set.",
                      gap->key);
    bool may_overwrite = policy_on_conflict(gap->policy, gap->key) != CONFLICT_OVERWRITE && !skip->new->is_source;
    return advise(advice, "Someone else has set %s. Correct it where it is set%s.", gap->key,
                  may_overwrite ? ", or give that key \"on_conflict: overwrite\"" : "");
}

static const char *key_like(const struct desired_tag *tags, size_t count, const char *key)
{
    for (size_t i = 0; i < count; i++)
        if (tags[i].source <= SOURCE_MAPPED_TAGS && !str_eq(tags[i].key, key) && keys_look_alike(tags[i].key, key))
            return tags[i].key;
    return NULL;
}

static bool is_someone_elses_mistake(const struct gap_facts *gap)
{
    return gap->shortfall == SHORT_INVALID && !tagset_find(gap->sources->tags[FROM_RESOURCE_TAG], gap->key)->remembered;
}

static bool advise_on_source(const struct gap_facts *gap, struct strvec *advice)
{
    const char *key = gap->key;
    VEC_EACH (skip, &gap->desired->skipped)
        if (str_eq(skip->key, key) && skip->skipped != SKIP_SHADOWED)
            return advise_on_skip(key, skip->skipped, advice);
    if (is_someone_elses_mistake(gap))
        return advise(advice, "Someone else has given %s a value that is not allowed. Correct it where it is set.",
                      key);
    const struct desired *desired = gap->desired;
    const char *misspelt = key_like(desired->tags.items, desired->tags.len, key);
    misspelt = misspelt ? misspelt : key_like(desired->skipped.items, desired->skipped.len, key);
    if (misspelt && !policy_maps_key(gap->policy, key))
        return advise(advice, "The file has the key %s. If that is meant for %s, spell it so.", misspelt, key);
    if (advise_on_parent(gap, advice) || advise_on_spelling(gap, advice))
        return true;
    const struct mapped_tag *mapped = policy_mapped_tag(gap->policy, key);
    AUTO_FREE char *sources = mapped ? mapped_tag_describe(mapped) : NULL;
    const struct mapped_source *broadest = mapped ? mapped_tag_source(mapped, FROM_CLUSTER_TAG) : NULL;
    if (broadest && !tagset_find(gap->sources->tags[FROM_CLUSTER_TAG], broadest->key))
        advise(advice, "Give their cluster the tag %s, if they are the cluster's to pay for.", broadest->key);
    if (mapped)
        return advise(
            advice,
            "None of the sources of %s has a good value for them: %s. Set one of those, or add to its \"from\".", key,
            sources);
    return advise(advice, "Add %s to mapped_tags or extra_tags, with \"propagate_at_launch: true\".", key);
}

static bool advise_on_key(const struct gap_facts *gap, struct strvec *advice)
{
    const char *key = gap->key;
    const struct desired_tag *tag = desired_find(gap->desired, key);
    if (tagset_find(&gap->desired->undecided, key) && !is_someone_elses_mistake(gap))
        return advise(advice,
                      "%s comes from Kubernetes, which the report does not read. Label their namespace or object as "
                      "its \"from\" says; if that is done, \"ekstagd explain\" on one of them says what is in the way.",
                      key);
    bool is_as_desired = tag && str_eq(tag->value, tagset_value(gap->sources->tags[FROM_RESOURCE_TAG], key));
    if (!tag ||
        (tag->is_default ? gap->shortfall != SHORT_MISSING : is_as_desired && gap->shortfall == SHORT_DEFAULTED))
        return advise_on_source(gap, advice);
    if (!*tag->value || is_as_desired)
        return advise(advice, "Give %s a value: that of %s is %s.", key, source_name(tag->source),
                      *tag->value ? "not allowed" : "empty");
    if (kind_has_asg(gap->kind) && !tag->launch)
        return advise(advice, "Give %s \"propagate_at_launch: true\" in %s.", key, source_name(tag->source));
    VEC_EACH (skip, &gap->plan->skipped)
        if (str_eq(skip->key, key))
            return skip->skipped == SKIP_CONFLICT ? advise_on_conflict(gap, skip, advice)
                                                  : advise_on_skip(key, skip->skipped, advice);
    if (gap->plan->read_only)
        advise(advice, "Upgrade ekstagd: a later release has tagged them.");
    return gap->plan->read_only;
}

void advice_for_gap(const struct gap_facts *gap, struct strvec *advice)
{
    if (key_is_protected(gap->protection, gap->key)) {
        advise(advice, "%s is a protected key, which ekstagd never writes. Set it where the resources are made.",
               gap->key);
        return;
    }
    if (RUNNING_BIT(gap->type) & UNCONFIRMED_TYPES & ~gap->policy->running) {
        advise(advice, ADVICE_FOR_AUTO_MODE_BALANCERS);
        return;
    }
    bool lacks_setting = advise_on_key(gap, advice);
    lacks_setting |= advise_on_reach(gap, advice);
    if (!lacks_setting && gap->paused)
        advise(advice, "End the pause: the settings are there.");
    else if (!lacks_setting)
        advise(advice, "The settings are there, so \"ekstagd apply\" would set this. If it or the daemon has run, "
                       "their log says why AWS did not take it.");
}

const char *advice_for_outsider(enum standing standing)
{
    static const char *const sentences[STANDING_UNREAD + 1] = {
        [STANDING_NO_GROUP] = "Tag these nodes and their disks where they are launched: they are in no group or pool, "
                              "so no rule reaches them.",
        [STANDING_SHARED] = "Tag by hand what is shared, or mend its cluster tags: ekstagd leaves it alone.",
        [STANDING_TWO_CLUSTERS] =
            "Tag by hand what two clusters claim, or mend its cluster tags: ekstagd leaves it alone.",
    };
    return sentences[standing];
}
