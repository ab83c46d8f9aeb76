/* Pushes a cut or mistyped file under max_removals, kills the daemon during the hold, and counts what is lost. */
#pragma once

void blunder_run(unsigned long seed);
