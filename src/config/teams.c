#include "ekstagd/config/teams.h"

#include "ekstagd/base/text.h"

#include <string.h>

#define MOST_PAIRINGS 200

/* The likeliest first. */
static const char *const team_words[] = {"team", "squad", "tribe", "department", "project", "owner", NULL};
static const char *const centre_words[] = {"cost", "billing", "budget", NULL};

static bool has_a_word(const char *name, const char *const *words)
{
    for (; *words; words++)
        if (strcasestr(name, *words))
            return true;
    return false;
}

const char *teams_centre_key(const struct strvec *keys)
{
    VEC_EACH (key, keys)
        if (has_a_word(*key, centre_words))
            return *key;
    return NULL;
}

const char *teams_key(const struct strvec *keys)
{
    for (const char *const *word = team_words; *word; word++)
        VEC_EACH (key, keys)
            if (strcasestr(*key, *word) && !has_a_word(*key, centre_words))
                return *key;
    return NULL;
}

bool teams_are_synonyms(const char *name, const char *key)
{
    const char *const *words = has_a_word(key, centre_words) ? centre_words : team_words;
    return has_a_word(key, words) && has_a_word(name, words);
}

static int compare_pairings(const void *left, const void *right)
{
    const struct pairing *a = left, *b = right;
    int order = strcmp(a->team, b->team);
    return order ? order : strcmp(a->centre, b->centre);
}

void teams_note(struct teams *teams, const char *team, const char *centre, const char *holder)
{
    const struct pairing wanted = {(char *)team, (char *)centre, NULL};
    size_t index;
    if (!team || !centre || VEC_SEARCH(teams, &wanted, compare_pairings, &index))
        return;
    teams->is_incomplete = teams->len == MOST_PAIRINGS;
    if (!teams->is_incomplete)
        *VEC_INSERT(teams, index) = (struct pairing){xstrdup(team), xstrdup(centre), xstrdup(holder)};
}

const struct pairing *teams_find(const struct teams *teams, const char *team)
{
    VEC_EACH (pairing, teams)
        if (str_eq_in_any_case(pairing->team, team))
            return pairing;
    return NULL;
}

const struct pairing *teams_rival(const struct teams *teams, const struct pairing *pairing)
{
    VEC_EACH (other, teams)
        if (str_eq_in_any_case(other->team, pairing->team) && !str_eq_in_any_case(other->centre, pairing->centre))
            return other;
    return NULL;
}

void teams_done(struct teams *teams)
{
    VEC_EACH (pairing, teams) {
        free(pairing->team);
        free(pairing->centre);
        free(pairing->holder);
    }
    VEC_FREE(teams);
}
