/*
 * Takes a group that has been marked as far as it can go. Nothing is written from the cache: a difference only shows
 * that the sources are worth reading again.
 *
 *   gather the sources -> compare -> no work: idle
 *            ^               |
 *            +---- work that is newer than the sources -> otherwise: ready for the writer
 *
 * Work that is ready stays so while the sources are read for newer work, so news cannot starve it.
 */
#pragma once

#include "ekstagd/reconcile/group.h"

/* `since` is what the group was marked with. */
void progress_advance(struct group *group, double since);
