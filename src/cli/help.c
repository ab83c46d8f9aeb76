#include "ekstagd/cli/help.h"

#include "ekstagd/base/alloc.h"

#define VARIABLES                                                                                                      \
    "Each flag has a variable, such as EKSTAGD_LOG_FORMAT for --log-format.\n"                                         \
    "A flag beats a variable, which beats the file.\n"

static char *synopsis(const struct command_spec *command)
{
    return command->operand ? xasprintf("%s %s", command->name, command->operand) : xstrdup(command->name);
}

/* Prints the flags that apply to any of `commands`. */
static void print_flags(FILE *out, unsigned commands)
{
    for (const struct flag_spec *flag = flag_specs; flag < flag_specs + FLAG_COUNT; flag++) {
        if (!(flag->commands & commands))
            continue;
        AUTO_FREE char *form =
            xasprintf("%s%s%s %s", flag->short_name ? flag->short_name : "", flag->short_name ? ", " : "", flag->name,
                      flag->argument ? flag->argument : "");
        fprintf(out, "  %-25s %s\n", form, flag->summary);
    }
}

void help_print_program(FILE *out)
{
    fputs("Usage: ekstagd COMMAND [FLAGS]\n\n"
          "Keeps tags on what an EKS cluster runs: those that cluster-autoscaler needs, and cost tags.\n"
          "Nothing is propagated until you turn it on. Start with init.\n\n"
          "Commands:\n",
          out);
    for (enum command command = 0; command < COMMAND_COUNT; command++) {
        AUTO_FREE char *form = synopsis(&command_specs[command]);
        fprintf(out, "  %-25s %s\n", form, command_specs[command].summary);
    }
    fputs("\nFlags (\"ekstagd COMMAND --help\" lists those that a command takes):\n", out);
    print_flags(out, ~0U);
    fprintf(out,
            "\n" VARIABLES "\n"
            "Exit status: 0 done, 1 something could not be read or written, 2 changes or findings\n"
            "(with --detailed-exitcode), 64 bad usage, 78 bad configuration.\n\n"
            "Example:\n  ekstagd plan %s\n",
            command_specs[COMMAND_PLAN].example);
}

void help_print_command(FILE *out, enum command command)
{
    const struct command_spec *spec = &command_specs[command];
    AUTO_FREE char *form = synopsis(spec);
    fprintf(out, "Usage: ekstagd %s [FLAGS]\n\n%s\n\nFlags:\n", form, spec->description);
    print_flags(out, COMMAND_BIT(command));
    fprintf(out, "\n" VARIABLES "\nExample:\n  ekstagd %s %s\n", spec->name, spec->example);
}
