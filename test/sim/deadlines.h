/*
 * Progress: every difference is mended within its `interval` or `refresh`, whatever else goes on, unless something
 * that this very key depends on stands in the way. WORKING_TIME and the lag of reads are added, and a changed source
 * takes a `refresh` even on an Auto Scaling group. Only these put a deadline off:
 *
 *   a fault of a service that the key needs          BACK_OFF, and a `refresh`
 *   slow reads of such a service                     SLOW_READS times one read
 *   such a service is busy                           the time for which it is
 *   the key was refused, or it or its marker is
 *   contested                                        KEY_BACK_OFF, and a `refresh`
 *   its group is paused, being created or deleted    until that ends, and a `refresh`
 *   others' tags leave the resource short of room    whatever puts off any of its keys
 *   it is a snapshot that goes with its volume       one more `refresh`
 *   its Kubernetes object or namespace is gone       one more `refresh`, since it may be newer than the list
 *   a start or a reload                              WORKING_TIME again
 *
 * A service is busy while the calls really made to it come at half its `rate_limit` or more. For RATE_RECOVERY after
 * throttling, that limit counts as LOWEST_RATE, or a quarter of the setting if that is less. The time for which a read
 * may have waited for a busy service counts as part of the read.
 */
#pragma once

#include <stdbool.h>

/* A process has started, or the settings have changed. */
void deadlines_note_restart(void);

/* Call it after each change, and every few seconds. False if nothing differs. */
bool deadlines_check(void);
