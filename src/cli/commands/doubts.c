#include "ekstagd/cli/commands/doubts.h"

#include "ekstagd/base/text.h"
#include "ekstagd/cli/commands/uncovered.h"

#define MOST_NAMESPACES 12

struct review {
    const struct draft *draft;
    struct strvec teams; /* that have been judged; sorted */
};

static void warn_of_values(const struct draft_key *key)
{
    VEC_EACH (placeholder, &key->placeholders)
        log_message(LEVEL_WARNING, UNCOVERED_EVENT,
                    "%s has \"%s\" for %s. If that is no real value, correct it there, or it may go on the bill",
                    placeholder->value, placeholder->key, key->key);
    VEC_EACH (value, &key->values) {
        const char *twin = draft_twin_of(key, *value);
        if (twin) {
            log_message(LEVEL_WARNING, UNCOVERED_EVENT,
                        "%s has values that differ only in case, such as \"%s\" and \"%s\"; \"values\" merges those "
                        "that ekstagd writes",
                        key->key, *value, twin);
            return;
        }
    }
}

static void warn_of_sources(const struct draft_key *key)
{
    if (key->similar.len > 0)
        log_message(LEVEL_WARNING, UNCOVERED_EVENT,
                    "%s may mean %s, and is left out, so what has it gets another source's value; the file says "
                    "where to add it",
                    key->similar.items[0], key->key);
    VEC_EACH (word, &key->synonyms)
        log_message(LEVEL_WARNING, UNCOVERED_EVENT,
                    "%s may mean %s on %s, which has no other source of its own; if so, put it in \"from\" before the "
                    "cluster's tag",
                    word->key, key->key, word->value);
}

/* Where one namespace is named for its team, the others may be, and some will not. */
static void warn_of_namespaces(const struct draft *draft)
{
    const struct draft_key *team = draft->team_key;
    const char *named = NULL;
    CLEANUP(buf_done) struct buf others = {0};
    size_t count = 0;
    VEC_EACH (name, &team->namespaces) {
        if (strvec_has_sorted(&team->values, *name) || strvec_has_sorted(&team->similar_values, *name))
            named = named ? named : *name;
        else if (count++ < MOST_NAMESPACES)
            buf_printf(&others, "%s%s", others.len ? ", " : ". No team is known by these names: ", *name);
    }
    buf_puts(&others, count > MOST_NAMESPACES ? ", and more" : "");
    if (count > 0 && draft_offers_teams(draft))
        buf_printf(&others, ". Give each that is one its pair under %s", draft->centre_key->key);
    if (named)
        log_message(
            LEVEL_WARNING, UNCOVERED_EVENT,
            "the namespace \"%s\" has the name of a %s, and will not get that value. To give each namespace its "
            "name, put \"namespace\" in \"from\" before the cluster's tag, and translate with \"values\" any "
            "that is no %s, as in {kube-system: VALUE}%s",
            named, team->key, team->key, buf_str(&others));
}

static void warn_of_rivals(const struct draft *draft)
{
    VEC_EACH (pairing, &draft->teams) {
        const struct pairing *rival = teams_rival(&draft->teams, pairing);
        if (rival && pairing == teams_find(&draft->teams, pairing->team))
            log_message(LEVEL_WARNING, UNCOVERED_EVENT,
                        "the %s \"%s\" has the %s \"%s\" on %s, and \"%s\" on %s; if one is wrong, correct it there",
                        draft->team_key->key, pairing->team, draft->centre_key->key, pairing->centre, pairing->holder,
                        rival->centre, rival->holder);
    }
}

void doubts_log(const struct draft *draft)
{
    if (draft->tag_policy == TAG_POLICY_UNREAD)
        log_message(LEVEL_WARNING, UNCOVERED_EVENT,
                    "the account's tag policy is unknown; if it has one, set \"tag_policy: true\", since a tag that "
                    "breaks it can stop launches");
    VEC_EACH (key, &draft->keys) {
        warn_of_values(key);
        warn_of_sources(key);
    }
    if (!draft->team_key)
        return;
    warn_of_namespaces(draft);
    warn_of_rivals(draft);
}

/* NULL if it has none, or only the cluster's. */
static const char *own_team(const struct resource_view *resource, const char *key)
{
    const struct tag *in_place = tagset_find(resource->tags, key);
    if (in_place && !in_place->remembered)
        return *in_place->value ? in_place->value : NULL;
    const struct desired_tag *tag = desired_find(resource->desired, key);
    return tag && !tag->is_the_clusters ? tag->value : NULL;
}

static void warn_of_team(const struct draft *draft, const char *team, const char *id, const char *centre)
{
    const struct pairing *pairing = teams_find(&draft->teams, team);
    if (pairing && (teams_rival(&draft->teams, pairing) || str_eq_in_any_case(pairing->centre, centre)))
        return;
    AUTO_FREE char *advice =
        !pairing ? xstrdup("If it has its own, add that to the pairs that the file offers")
                 : xasprintf("On %s it has \"%s\"%s", pairing->holder, pairing->centre,
                             draft_centre_of(draft, team) ? "; the file shows how to give it that everywhere" : "");
    log_message(LEVEL_WARNING, UNCOVERED_EVENT, "the %s \"%s\" will get the cluster's %s, \"%s\", such as on %s. %s",
                draft->team_key->key, team, draft->centre_key->key, centre, id, advice);
}

static void review_teams(void *context, const struct group_view *group)
{
    struct review *review = context;
    const struct draft *draft = review->draft;
    VEC_EACH (resource, &group->resources) {
        VEC_EACH (change, &resource->plan.changes) {
            if (!resource->id || !change->new || !str_eq(change->key, draft->centre_key->key) ||
                !change->new->is_the_clusters)
                continue;
            const char *team = own_team(resource, draft->team_key->key);
            if (!team || tagset_find(&draft->team_key->placeholders, team) || strvec_has_sorted(&review->teams, team))
                continue;
            strvec_add_sorted(&review->teams, team);
            warn_of_team(draft, team, resource->id, change->new->value);
        }
    }
}

void doubts_log_teams(const struct draft *draft, const struct reconciler *reconciler)
{
    struct review review = {.draft = draft};
    if (draft_offers_teams(draft))
        reconciler_each_group(reconciler, review_teams, &review);
    strvec_done(&review.teams);
}
