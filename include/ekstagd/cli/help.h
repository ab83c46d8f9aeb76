/* The text of --help. */
#pragma once

#include "ekstagd/cli/options_table.h"

#include <stdio.h>

void help_print_program(FILE *out);
void help_print_command(FILE *out, enum command command);
