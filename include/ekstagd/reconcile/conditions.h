/*
 * Lasting conditions. Each is logged when it starts, when it changes and hourly; drift and failure also when they end.
 * A round notes everything that holds now, and then closes. Findings that differ only in their instance, volume,
 * interface or template are one condition.
 */
#pragma once

#include "ekstagd/reconcile/finding.h"

struct fleet;

struct condition {
    struct finding *finding;
    double logged_at; /* 0 if it is new or has changed */
    size_t noted;     /* in this round */
    size_t resources; /* that it stands for */
    size_t resources_logged;
    bool kept;
};

struct conditions {
    VEC_FIELDS(struct condition);
};

void conditions_note(struct conditions *conditions, const struct finding *finding);

/* conditions_note, as a finding_fn whose context is the conditions. */
finding_fn conditions_visit;

/* The condition goes on as it was, if it exists. */
void conditions_keep(struct conditions *conditions, const struct finding *finding);

/* For a round that could not look at the tags: everything but failures goes on. */
void conditions_keep_all_but_failures(struct conditions *conditions);

void conditions_close_round(struct conditions *conditions, struct fleet *fleet);

/* Forgets them without a word. */
void conditions_done(struct conditions *conditions);
