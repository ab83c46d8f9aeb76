#include "ekstagd/config/draft.h"

#include "ekstagd/base/text.h"
#include "ekstagd/config/values.h"
#include "ekstagd/core/advice.h"

#include <string.h>
#include <strings.h>

#define SHORTEST_ABBREVIATION 3
#define MOST_VALUES 200

/* The most particular comes first. A node may lack its Auto Scaling group's tag, and `key:` reaches that too. */
static const enum mapped_from source_order[] = {FROM_RESOURCE_TAG, FROM_PARENT_TAG, FROM_KEY,
                                                FROM_TAG,          FROM_LABEL,      FROM_CLUSTER_TAG};

void draft_init(struct draft *draft, const struct config *scope, const struct strvec *keys)
{
    *draft = (struct draft){.scope = scope};
    VEC_EACH (key, keys)
        VEC_PUSH(&draft->keys)->key = *key;
    VEC_EACH (key, &draft->keys) {
        draft->team_key = key->key == teams_key(keys) ? key : draft->team_key;
        draft->centre_key = key->key == teams_centre_key(keys) ? key : draft->centre_key;
    }
}

static bool is_required(const struct draft *draft, const char *name)
{
    VEC_EACH (key, &draft->keys)
        if (str_eq(key->key, name))
            return true;
    return false;
}

static bool is_abbreviation(const char *shorter, const char *longer)
{
    return strlen(shorter) >= SHORTEST_ABBREVIATION && strncasecmp(shorter, longer, strlen(shorter)) == 0;
}

static bool is_a_programs(const char *name)
{
    return str_after(name, "k8s.io/cluster-autoscaler/") ||
           key_is_reserved(&(struct protection){.cluster = "", .controlled = true}, name);
}

/* Such as example.com/team for Team, or env for Environment. */
static bool is_similar(const char *name, const char *key)
{
    const char *last = name + strlen(name);
    while (last > name && !strchr("/:", last[-1]))
        last--;
    if (last == name)
        return is_abbreviation(name, key) || is_abbreviation(key, name);
    return !is_a_programs(name) && keys_look_alike(last, key);
}

/* What ekstagd itself has set is no evidence. */
static bool is_in_use(const struct tag *tag)
{
    return *tag->value && !tag->remembered;
}

static bool is_placeholder(const char *value)
{
    static const char *const placeholders[] = {"tbd", "tbc", "todo", "n/a", "none", "null", "unknown", "changeme", "-"};
    for (size_t i = 0; i < COUNT_OF(placeholders); i++)
        if (strcasecmp(value, placeholders[i]) == 0)
            return true;
    return false;
}

static void note_value(struct draft_key *key, const char *value, const char *holder)
{
    if (key->values.len < MOST_VALUES)
        strvec_add_sorted(&key->values, value);
    if (is_placeholder(value) && !tagset_find(&key->placeholders, value))
        tagset_put(&key->placeholders, value, holder, false);
}

static void add_spelling(struct strvec *sources, enum mapped_from from, const char *name)
{
    AUTO_FREE char *source = xasprintf("%s%s", mapped_source_head(from), name);
    strvec_add_sorted(sources, source);
}

static void note_tags(struct draft *draft, enum mapped_from from, const struct tagset *tags, const char *holder)
{
    for (size_t i = 0; tags && i < tags->len; i++) {
        const char *name = tags->items[i].key;
        VEC_EACH (key, &draft->keys) {
            bool is_itself = str_eq(name, key->key);
            enum mapped_from where = from == FROM_KEY && is_itself ? FROM_RESOURCE_TAG : from;
            if (!is_in_use(&tags->items[i]) || (!is_itself && is_required(draft, name)))
                continue;
            if (is_itself || keys_look_alike(name, key->key)) {
                strvec_add_sorted(&key->spellings[where], name);
                note_value(key, tags->items[i].value, holder);
            } else if (is_similar(name, key->key)) {
                add_spelling(&key->similar, where, name);
                if (key->similar_values.len < MOST_VALUES)
                    strvec_add_sorted(&key->similar_values, tags->items[i].value);
            }
        }
    }
}

static bool may_mean(const char *name, const char *key)
{
    return str_eq(name, key) || keys_look_alike(name, key) || is_similar(name, key);
}

/* The first set that has a real value for the key gives it. One that only may mean the key comes after all others. */
static const char *value_in(const struct draft *draft, const struct draft_key *key, const struct tagset *const *sets,
                            size_t count)
{
    const char *doubtful = NULL;
    for (size_t i = 0; i < count; i++) {
        for (size_t k = 0; sets[i] && k < sets[i]->len; k++) {
            const struct tag *tag = &sets[i]->items[k];
            bool is_itself = str_eq(tag->key, key->key);
            if (!is_in_use(tag) || is_placeholder(tag->value) || (!is_itself && is_required(draft, tag->key)))
                continue;
            if (is_itself || keys_look_alike(tag->key, key->key))
                return tag->value;
            doubtful = !doubtful && is_similar(tag->key, key->key) ? tag->value : doubtful;
        }
    }
    return doubtful;
}

/* The sets are one holder's. */
static void note_team(struct draft *draft, const struct tagset *const *sets, size_t count, const char *holder)
{
    if (draft->team_key && draft->centre_key)
        teams_note(&draft->teams, value_in(draft, draft->team_key, sets, count),
                   value_in(draft, draft->centre_key, sets, count), holder);
}

/* A group that has no spelling of a key may have another word for it, which only a person can know. */
static void note_other_words(struct draft *draft, struct draft_key *key, const struct draft_group *group)
{
    const struct nodegroup *nodegroup = group->nodegroup;
    const struct tagset *sets[FROM_COUNT] = {[FROM_TAG] = nodegroup ? &nodegroup->tags : NULL,
                                             [FROM_LABEL] = nodegroup ? &nodegroup->labels : NULL,
                                             [FROM_RESOURCE_TAG] = group->template_tags,
                                             [FROM_KEY] = group->asg_tags};
    CLEANUP(strvec_done) struct strvec words = {0};
    for (enum mapped_from from = 0; from < FROM_COUNT; from++) {
        for (size_t i = 0; sets[from] && i < sets[from]->len; i++) {
            const struct tag *tag = &sets[from]->items[i];
            bool is_word = is_in_use(tag) && !is_a_programs(tag->key) &&
                           !(group->cluster_tags && str_eq(tagset_value(group->cluster_tags, tag->key), tag->value));
            if (is_in_use(tag) && may_mean(tag->key, key->key))
                return;
            VEC_EACH (other, &draft->keys)
                is_word &= !may_mean(tag->key, other->key);
            if (is_word)
                add_spelling(&words, from, tag->key);
        }
    }
    VEC_EACH (word, &words) {
        strvec_add_sorted(&key->others, *word);
        if (teams_are_synonyms(*word, key->key))
            tagset_put(&key->synonyms, *word, group->name, false);
    }
}

void draft_note_group(struct draft *draft, const struct draft_group *group)
{
    draft->kinds |= KIND_BIT(group->kind);
    note_tags(draft, FROM_CLUSTER_TAG, group->cluster_tags, group->cluster);
    note_tags(draft, FROM_KEY, group->asg_tags, group->name);
    note_tags(draft, FROM_RESOURCE_TAG, group->template_tags, group->name);
    VEC_EACH (key, &draft->keys)
        note_other_words(draft, key, group);

    const struct nodegroup *nodegroup = group->nodegroup;
    const struct tagset *const sets[] = {group->template_tags, group->asg_tags, nodegroup ? &nodegroup->tags : NULL,
                                         nodegroup ? &nodegroup->labels : NULL};
    note_team(draft, &group->cluster_tags, 1, group->cluster);
    note_team(draft, sets, COUNT_OF(sets), group->name);
    if (!nodegroup)
        return;
    note_tags(draft, FROM_TAG, &nodegroup->tags, group->name);
    note_tags(draft, FROM_LABEL, &nodegroup->labels, group->name);
    VEC_EACH (tag, &nodegroup->tags)
        draft->has_template_tags |= str_after(tag->key, NODE_TEMPLATE_PREFIX) != NULL;
}

void draft_note_resource(struct draft *draft, enum resource_type type, const char *id, const struct tagset *tags,
                         const char *namespace, bool by_attachment)
{
    draft->types |= RUNNING_BIT(type);
    draft->has_bare_volumes |= by_attachment;
    if (RUNNING_BIT(type) & DRAFT_TYPES_LEFT_OUT)
        return;
    note_tags(draft, FROM_RESOURCE_TAG, tags, id);
    note_team(draft, &tags, 1, id);
    VEC_EACH (key, &draft->keys) {
        bool has_own = type_takes_from_parent(type);
        VEC_EACH (name, &key->spellings[FROM_RESOURCE_TAG])
            has_own |= tagset_find(tags, *name) && is_in_use(tagset_find(tags, *name));
        if (namespace && !has_own)
            strvec_add_sorted(&key->namespaces, namespace);
    }
}

void draft_note_parent(struct draft *draft, const char *child, const struct tagset *tags)
{
    AUTO_FREE char *holder = xasprintf("the volume of %s", child);
    note_tags(draft, FROM_RESOURCE_TAG, tags, holder);
}

static void add_source(struct mapped_tag *mapping, enum mapped_from from, const char *name)
{
    AUTO_FREE char *spelling = xasprintf("%s%s", mapped_source_head(from), name);
    if (!mapped_tag_add_source(mapping, spelling))
        abort();
}

void draft_mapping(const struct draft_key *key, struct mapped_tag *mapping)
{
    mapping->key = xstrdup(key->key);
    for (size_t i = 0; i < COUNT_OF(source_order); i++) {
        enum mapped_from from = source_order[i];
        if (from == FROM_PARENT_TAG)
            add_source(mapping, from, "");
        if (strvec_has_sorted(&key->spellings[from], key->key) ||
            (from == FROM_CLUSTER_TAG && key->spellings[from].len == 0))
            add_source(mapping, from, key->key);
        VEC_EACH (name, &key->spellings[from])
            if (!str_eq(*name, key->key))
                add_source(mapping, from, *name);
    }
}

/*
 * What the mapping gives to the Auto Scaling group, and so to its new nodes; NULL if nothing. It is "", which is no
 * template's value, where the team may decide it.
 */
static const char *value_for_group(const struct draft *draft, const struct draft_key *key,
                                   const struct draft_group *group)
{
    CLEANUP(mapped_tag_done) struct mapped_tag mapping = {0};
    draft_mapping(key, &mapping);
    const struct nodegroup *nodegroup = group->nodegroup;
    const struct key_outcomes keys = {.tags = *group->asg_tags};
    const struct mapping_input input = {{nodegroup ? &nodegroup->tags : NULL, nodegroup ? &nodegroup->labels : NULL,
                                         group->cluster_tags, group->asg_tags},
                                        .keys = &keys};
    const struct mapping found = mapping_evaluate(&mapping, &input);
    bool is_own = found.source && !found.is_the_clusters;
    return !is_own && key == draft->centre_key && draft_offers_teams(draft) ? "" : found.value;
}

/* The spelling that the mapping would read among the template's tags, or NULL. */
static const char *spelling_in_template(const struct draft_key *key, const struct tagset *tags)
{
    const char *found = NULL;
    VEC_EACH (name, &key->spellings[FROM_RESOURCE_TAG]) {
        const struct tag *tag = tagset_find(tags, *name);
        if (tag && is_in_use(tag) && (!found || str_eq(*name, key->key)))
            found = *name;
    }
    return found;
}

static bool has_exception(const struct draft *draft, const struct draft_group *group, const struct draft_key *key)
{
    VEC_EACH (exception, &draft->exceptions)
        if (exception->key == key && exception->kind == group->kind && str_eq(exception->cluster, group->cluster) &&
            str_eq(exception->group, group->name))
            return true;
    return false;
}

void draft_note_exceptions(struct draft *draft, const struct draft_group *group)
{
    for (size_t i = 0; group->asg_tags && group->template_tags && i < draft->keys.len; i++) {
        const struct draft_key *key = &draft->keys.items[i];
        const char *spelling = spelling_in_template(key, group->template_tags);
        const char *mapped = value_for_group(draft, key, group);
        if (spelling && mapped && !str_eq(tagset_value(group->template_tags, spelling), mapped) &&
            !has_exception(draft, group, key))
            *VEC_PUSH(&draft->exceptions) =
                (struct draft_exception){group->kind, xstrdup(group->cluster), xstrdup(group->name), key, spelling};
    }
}

bool draft_is_literal(const char *text)
{
    struct error error;
    return !glob_has_wildcard(text) && !strchr(text, '$') && value_check_name(text, &error);
}

const char *draft_centre_of(const struct draft *draft, const char *team)
{
    const struct draft_key *key = draft->centre_key;
    const struct pairing *pairing = teams_find(&draft->teams, team);
    if (!pairing || teams_rival(&draft->teams, pairing) || !draft_is_literal(team) ||
        !draft_is_literal(pairing->centre))
        return NULL;

    /* `values` would translate the centre of that name too. */
    bool names_a_centre = strvec_has_sorted(&key->values, team) || strvec_has_sorted(&key->similar_values, team);
    return names_a_centre && !str_eq(team, pairing->centre) ? NULL : pairing->centre;
}

/* With one centre there is nothing to tell apart. With too many, some that contradict a pair may be unknown. */
bool draft_offers_teams(const struct draft *draft)
{
    if (draft->teams.len == 0 || draft->teams.is_incomplete)
        return false;
    const struct draft_key *key = draft->centre_key;
    size_t centres = key->values.len + key->similar_values.len;
    if (centres <= 1 + key->placeholders.len || centres >= MOST_VALUES)
        return false;
    VEC_EACH (pairing, &draft->teams)
        if (draft_centre_of(draft, pairing->team))
            return true;
    return false;
}

const char *draft_twin_of(const struct draft_key *key, const char *value)
{
    const char *twin = NULL;
    VEC_EACH (other, &key->values)
        if (strcmp(*other, value) > 0 && str_eq_in_any_case(*other, value))
            twin = *other;
    return twin;
}

void draft_done(struct draft *draft)
{
    VEC_EACH (key, &draft->keys) {
        for (enum mapped_from from = 0; from < FROM_COUNT; from++)
            strvec_done(&key->spellings[from]);
        strvec_done(&key->similar);
        strvec_done(&key->namespaces);
        strvec_done(&key->others);
        tagset_done(&key->synonyms);
        strvec_done(&key->values);
        strvec_done(&key->similar_values);
        tagset_done(&key->placeholders);
    }
    VEC_FREE(&draft->keys);
    teams_done(&draft->teams);
    VEC_EACH (exception, &draft->exceptions) {
        free(exception->cluster);
        free(exception->group);
    }
    VEC_FREE(&draft->exceptions);
    free(draft->region);
}
