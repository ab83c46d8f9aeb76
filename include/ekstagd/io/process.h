/* What a process that holds credentials must do before anything else. */
#pragma once

/*
 * Forbids core dumps, makes OpenSSL wipe what it frees, and fills any closed standard descriptor, so that no socket can
 * take its place.
 */
void process_prepare(void);
