/* Something that carries tags, and what this process knows about them beyond what AWS last said. */
#pragma once

#include "ekstagd/core/step.h"
#include "ekstagd/reconcile/setback.h"

struct group;

/* A write that reads may not show yet. */
struct recent_write {
    char *key, *value; /* no value: a removal */
    bool launch;
    bool doubtful; /* the call failed, and may have been applied all the same */
    double at;
};

/* See tamper.h. */
struct tampering {
    char *key;
    bool suspected;  /* changed behind our back; it may yet turn out to be what the sources ask for */
    bool unrepaired; /* confirmed, and not yet put right */
    bool contested;
    double times[3]; /* the last ones, oldest first */
    double wait, repair_at;
};

/* See recovery.h. */
struct refusal {
    char *key, *value; /* no value: the removal was refused */
    struct setback setback;
};

struct resource {
    enum resource_type type;
    char *id;            /* an Auto Scaling group's name */
    struct group *group; /* NULL for an Auto Scaling group that no group in scope has */

    struct tagset tags; /* as last read, with our own writes applied */
    double read_at;     /* when that read began */
    double doubted_at;  /* above 0: a write failed then, so the tags must be read again */
    VEC(struct recent_write) recent_writes;
    VEC(struct tampering) tamperings;
    VEC(struct refusal) refusals;
    bool reviewed; /* at least once */

    bool has_work;          /* by the last review */
    struct resource **slot; /* where the write in flight points at it; cleared when it is freed */
    struct step_limits limits;
    bool marker_proven; /* it went alone since the last failure, so the fault lies with a tag */
    unsigned cohort;    /* resources share a call only within one */
    struct setback setback;

    /* Auto Scaling groups only. */
    bool deleting;
    bool names_nodegroup; /* by its eks:nodegroup-name tag */
    struct template_ref template;
};

/* Sorted by id. */
struct resources {
    VEC_FIELDS(struct resource *);
};

struct resource *resources_find(const struct resources *resources, const char *id);

/* Finds it, or adds it without tags. */
struct resource *resources_get(struct resources *resources, enum resource_type type, const char *id);

/* Frees each resource for which `gone` is true. */
void resources_sweep(struct resources *resources, bool (*gone)(void *context, struct resource *resource),
                     void *context);
void resources_done(struct resources *resources);

/* Takes the tags from a read that began at `began`, unless newer ones are known. True if anything changed. */
bool resource_observe(struct resource *resource, const struct fleet *fleet, struct tagset *tags, double began);

void resource_note_write(struct resource *resource, const struct fleet *fleet, const struct step *step);
void resource_note_doubtful_write(struct resource *resource, const struct step *step, double now);

/*
 * A marker must not drop a key that a failed call may have set unseen. True if this one would: the resource then waits
 * for a read that is late enough to be believed.
 */
bool resource_defer_marker(struct resource *resource, const struct fleet *fleet, const char *marker);

/* The plan borrows from the resource and its group, whose desired set must be built. */
void resource_plan(const struct resource *resource, struct plan *plan);
