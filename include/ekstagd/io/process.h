/* What a process that holds credentials must do before anything else. */
#pragma once

/*
 * Tunes the allocator, forbids core dumps, makes OpenSSL wipe what it frees, and fills any closed standard descriptor,
 * so that no socket can take its place. As PID 1, it also lets SIGTERM and SIGINT end the process.
 */
void process_prepare(void);
