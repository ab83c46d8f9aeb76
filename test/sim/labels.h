/*
 * What KEY_UNIT may be and should be, by docs/cost.md, and not with the product's code. Its sources are the object,
 * the namespace and the first cluster tag.
 */
#pragma once

#include "sim/history.h"
#include "sim/kubernetes.h"

/* A process has had a page, or the failure of one. */
void labels_note_reply(const struct request *request, bool succeeded);

/* Call it before the settings change. */
void labels_note_reload(void);
void labels_reset(void);

struct label_goal {
    enum value value;
    bool needs_list;   /* it hangs on an object or a namespace */
    bool misses_one;   /* which is gone */
    double changed_at; /* the last change of anything that it hangs on */
};

/* By what is true now. */
struct label_goal labels_goal(enum meta field, const struct sim_resource *resource);

/*
 * Whether whole lists that its sender has had give that value. If so, for how long an object in them has been
 * otherwise; if not, INFINITY. It `was_touched` if its sender may not know the tags in place.
 */
double labels_since_given(enum meta field, const struct sim_resource *resource, const struct write *write,
                          enum value value, bool was_touched);
