/* Which cost centre each team has, going by what carries both. Pure. */
#pragma once

#include "ekstagd/base/vec.h"

struct pairing {
    char *team, *centre;
    char *holder; /* the first that was seen to have both */
};

/* Zero-initialise it. */
struct teams {
    VEC_FIELDS(struct pairing); /* sorted */
    bool is_incomplete;         /* there were too many to keep */
};

/* Each picks its key among the required ones by name, or gives NULL. */
const char *teams_key(const struct strvec *keys);
const char *teams_centre_key(const struct strvec *keys);

/* Whether both keys seem to name a team, or both a cost centre: squad and Team. */
bool teams_are_synonyms(const char *name, const char *key);

/* Does nothing if the team or the centre is NULL. */
void teams_note(struct teams *teams, const char *team, const char *centre, const char *holder);

/* The team's first pairing, or NULL. Letter case does not count, here or below. */
const struct pairing *teams_find(const struct teams *teams, const char *team);

/* One that gives the same team another centre, or NULL. */
const struct pairing *teams_rival(const struct teams *teams, const struct pairing *pairing);
void teams_done(struct teams *teams);
