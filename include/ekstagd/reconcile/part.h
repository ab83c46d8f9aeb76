/*
 * A group's resources of one type. Each type is written on its own, so trouble with one stops no other. A part may have
 * hundreds of thousands, so it keeps apart those that a comparison must look at, and those that have work.
 */
#pragma once

#include "ekstagd/state/write_errors.h"

struct write_queue;

/* Sums of the members' `work` and `losses`. */
struct part_totals {
    size_t losses, pending, held;
    size_t differing, drifted, using_gifts, sendable, waiting;
};

struct part {
    struct resources members; /* borrowed from the inventory */

    /* compare.c */
    struct resources unsettled; /* in no order; it means nothing while the next is true */
    bool all_unsettled;
    TAILQ_HEAD(work_list, resource) work; /* oldest first; those of one age that may share a call are together */
    struct part_totals totals;
    bool writable;
    bool pressing; /* some work is a repair, or an urgent change waits for it */

    /* writer.c, and the files that it sends with */
    struct write_queue *queue;
    double waiting_since;        /* above 0 while it has members that are sendable */
    struct backoff read_backoff; /* its tags could not be read for a write */
    struct write_history history;
};

struct part *part_new(void);

/* Its members forget their work, as does one that is removed. */
void part_free(struct part *part);
void part_add(struct part *part, struct resource *resource);
void part_remove(struct part *part, struct resource *resource);

/* Has the next comparison look at it. */
void part_unsettle(struct part *part, struct resource *resource);

/* A comparison calls these before and after it changes a member's `work` or `losses`. */
void part_discount(struct part *part, const struct resource *resource);
void part_count(struct part *part, const struct resource *resource);

/* Takes it out of the work list, if it is there. */
void part_drop_work(struct part *part, struct resource *resource);

/* Puts those of them that have work, and are not in that list, at its end. */
void part_queue_work(struct part *part, const struct resources *resources);

/* When the newest work was learnt of; 0 if there is none. */
double part_newest_work(const struct part *part);
