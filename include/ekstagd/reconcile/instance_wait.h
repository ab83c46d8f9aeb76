/*
 * Only an Auto Scaling group's own tags show what its instances inherited. So a launch-flagged key is not changed there
 * before the instances have been read and written: a process that starts anew could no longer tell. It waits for those
 * that were there when the change was first seen, and not for any launched since. A denial holds nothing up.
 */
#pragma once

#include "ekstagd/reconcile/group.h"

/* Follows what the Auto Scaling groups hand down. True if that changes the instances' plans. */
bool instance_wait_track_inherited(struct group *group);

/*
 * For a plan that was learnt of at `since`, once the instances have been compared. Asks for what it waits for. A key
 * that joins those that wait begins the wait anew; each can do so once, so it ends.
 */
bool instance_wait_goes_on(struct group *group, const struct plan *plan, double since);

/* No launch-flagged key is to change now. */
void instance_wait_end(struct group *group);

/* An instance launched since the last read has the value that this step replaced, so they are listed once more. */
void instance_wait_note_write(struct group *group, const struct step *step);
