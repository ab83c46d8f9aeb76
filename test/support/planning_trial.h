/* A drawn case while its calls are carried out, and whose each tag is by what really happened. */
#pragma once

#include "support/planning_case.h"

struct trial {
    const struct planning_case *drawn;
    struct protection protection;
    struct desired desired;
    struct tagset tags;  /* as the calls so far have left them */
    struct strvec ours;  /* the keys that were ours at first, and those that we have since had a right to take */
    struct tagset wrote; /* the last value that we wrote, or had a right to adopt */
    bool marked;         /* our marker has been written or removed */

    /* A call has changed what a copied marker proves of the other tags, which no plan foresees. */
    bool proof_moved;

    /* As the last whole call left them. They borrow from `tags`. */
    struct marker markers[OWNER_COUNT];
    uint64_t verified[OWNER_COUNT];
};

void trial_start(struct trial *trial, const struct planning_case *drawn);
void trial_done(struct trial *trial);
void trial_plan(const struct trial *trial, const struct tagset *tags, struct plan *plan);

/* Must follow each call, and each change of our marker. */
void trial_read_markers(struct trial *trial);

/* NULL if the owner had not listed the key at the start. */
const struct deed *trial_deed(const struct trial *trial, enum case_owner owner, const char *key);

bool trial_lists(const struct trial *trial, const char *key);
bool trial_vouches(const struct trial *trial, const char *key);

/* Whether that owner has the key, leaving the others and our memory aside. */
bool trial_has(const struct trial *trial, enum case_owner owner, const char *key);
bool trial_is_rivals(const struct trial *trial, const char *key);
bool trial_owns(const struct trial *trial, const struct tag *tag);
bool trial_may_take(const struct trial *trial, const char *key);
bool trial_is_held(const struct trial *trial, const char *key, const char *value);

/* Whether another key with its hash is in that set; or is desired, or was in place at the start. */
bool has_twin_in(const struct tagset *tags, const char *key);
bool trial_has_twin(const struct trial *trial, const char *key);

void copy_tags(const struct tagset *from, struct tagset *to);

/* Our marker was written with its twin too, so the loss of that looks like an edit of this one. */
bool trial_shares_check_with_twin(const struct trial *trial, const char *key);
