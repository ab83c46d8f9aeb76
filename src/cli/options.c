#include "ekstagd/cli/options.h"

#include "ekstagd/aws/timestamp.h"
#include "ekstagd/base/text.h"
#include "ekstagd/cli/help.h"
#include "ekstagd/cli/options_table.h"
#include "ekstagd/config/lookalikes.h"
#include "ekstagd/config/names.h"
#include "ekstagd/config/overrides.h"
#include "ekstagd/config/values.h"
#include "ekstagd/core/keys.h"

#include <string.h>
#include <time.h>

#define DIGITS "0123456789"

/* The command line, sorted into its parts but not yet understood. */
struct arguments {
    enum command command; /* COMMAND_COUNT until one is seen */
    const char *operand;
    struct override flags[FLAG_COUNT];
    struct strvec *lists[FLAG_COUNT]; /* where the values of a repeatable flag add up */
};

static bool blame(const struct override *setting, struct error *error)
{
    return error_set(error, "%s: %s", setting->origin, error->message);
}

/* A file's name is whatever the file is called. */
static bool check_typing(enum flag flag, const struct override *setting, struct error *error)
{
    return flag == FLAG_CONFIG || flag == FLAG_FROM || lookalikes_check_argument(setting->value, error) ||
           blame(setting, error);
}

/* Not getopt_long: it takes abbreviations, takes a flag for a missing value, and prints what was typed unescaped. */
static bool find_flag(const char *name, enum flag *found, struct error *error)
{
    const char *names[FLAG_COUNT + 1] = {0};
    for (enum flag flag = 0; flag < FLAG_COUNT; flag++) {
        names[flag] = flag_specs[flag].name;
        *found = flag;
        if (str_eq(name, flag_specs[flag].name) || str_eq(name, flag_specs[flag].short_name))
            return true;
    }
    if (!lookalikes_check_argument(name, error))
        return false;
    bool close;
    const char *nearest = names_nearest(names, name, &close);
    return close ? error_set(error, "unknown flag \"%.80s\"; did you mean \"%s\"?", name, nearest)
                 : error_set(error, "unknown flag \"%.80s\"", name);
}

/* Advances *index when the value is the next word. */
static bool scan_flag(int argc, char **argv, int *index, struct arguments *arguments, struct error *error)
{
    const char *word = argv[*index], *equals = strchr(word, '=');
    AUTO_FREE char *name = xstrndup(word, strcspn(word, "="));
    enum flag flag;
    if (!find_flag(name, &flag, error))
        return false;

    const struct flag_spec *spec = &flag_specs[flag];
    const char *value = equals ? equals + 1 : "true";
    if (spec->argument && !equals) {
        if (*index + 1 == argc || str_after(argv[*index + 1], "--"))
            return error_set(error, "%s needs a value: %s %s", spec->name, spec->name, spec->argument);
        value = argv[++*index];
    }
    /* Someone who repeats these expects them to add up, and the tags of the one that lost would be removed. */
    if (arguments->flags[flag].value && (flag == FLAG_CONFIG || flag == FLAG_PROPAGATE || flag == FLAG_FROM))
        return error_set(error, "%s can be given only once", spec->name);
    if (arguments->lists[flag])
        overrides_split(value, arguments->lists[flag]);
    arguments->flags[flag] = (struct override){value, spec->name};
    return check_typing(flag, &arguments->flags[flag], error);
}

static bool scan_word(const char *word, struct arguments *arguments, struct error *error)
{
    if (arguments->command != COMMAND_COUNT) {
        if (arguments->operand || !command_specs[arguments->command].operand)
            return lookalikes_check_argument(word, error) &&
                   error_set(error, "unexpected argument \"%.80s\"%s", word,
                             glob_match("*.y*ml", word) ? "; name a file with -c" : "");
        arguments->operand = word;
        return true;
    }
    if (str_eq(word, "help")) {
        arguments->flags[FLAG_HELP].value = word;
        return true;
    }

    const char *names[COMMAND_COUNT + 1] = {0};
    for (enum command command = 0; command < COMMAND_COUNT; command++)
        names[command] = command_specs[command].name;
    unsigned index;
    if (!names_find(names, "command", word, &index, error))
        return false;
    arguments->command = index;
    return true;
}

static bool scan(int argc, char **argv, struct arguments *arguments, struct error *error)
{
    bool flags_ended = false;
    for (int i = 1; i < argc; i++) {
        if (flags_ended || argv[i][0] != '-') {
            if (!scan_word(argv[i], arguments, error))
                return false;
        } else if (str_eq(argv[i], "--")) {
            flags_ended = true;
        } else if (!scan_flag(argc, argv, &i, arguments, error)) {
            return false;
        }
    }
    return true;
}

static bool parse_switch(const struct override *setting, bool *on, struct error *error)
{
    return !setting->value || value_parse_boolean(setting->value, on, error) || blame(setting, error);
}

/* Refuses a flag that the command does not take, and otherwise falls back on its variable. */
static bool settle_flag(struct arguments *arguments, enum flag flag, struct error *error)
{
    const struct flag_spec *spec = &flag_specs[flag];
    const char *command = command_specs[arguments->command].name;
    const char *text = spec->variable ? getenv(spec->variable) : NULL;
    struct override *given = &arguments->flags[flag], variable = {text && *text ? text : NULL, spec->variable};

    if (spec->commands & COMMAND_BIT(arguments->command)) {
        if (!given->value && variable.value) {
            *given = variable;
            if (arguments->lists[flag])
                overrides_split(variable.value, arguments->lists[flag]);
            return check_typing(flag, given, error);
        }
        return true;
    }
    if (!(spec->unsafe_to_ignore & COMMAND_BIT(arguments->command)))
        return !given->value || error_set(error, "%s does not apply to %s", spec->name, command);

    bool on = given->value || (spec->argument && variable.value);
    if (!on && !parse_switch(&variable, &on, error))
        return false;
    return !on || error_set(error, "%s does not apply to %s, so nothing was done; %s",
                            given->value ? spec->name : spec->variable, command, spec->advice);
}

static bool parse_choice(const struct override *setting, const char *const *names, unsigned *index, struct error *error)
{
    return !setting->value || names_find(names, "value", setting->value, index, error) || blame(setting, error);
}

static bool parse_output(const struct override *setting, struct options *options, struct error *error)
{
    static const char *const reports[] = {"text", "json", NULL}, *const policies[] = {"json", "split", "cloudformation",
                                                                                      "kubernetes", NULL};
    static const char *const tables[] = {"text", "csv", "json", NULL};
    /* The variable may have been set for the other commands. */
    if (str_eq(setting->origin, flag_specs[FLAG_OUTPUT].variable) && str_eq(setting->value, "text"))
        return true;
    unsigned index;
    options->json_output = str_eq(setting->value, "json");
    options->csv_output = str_eq(setting->value, "csv");
    options->cloudformation_output = str_eq(setting->value, "cloudformation");
    options->split_output = str_eq(setting->value, "split");
    options->kubernetes_output = str_eq(setting->value, "kubernetes");
    return parse_choice(setting,
                        options->command == COMMAND_IAM_POLICY ? policies
                        : options->command == COMMAND_REPORT   ? tables
                                                               : reports,
                        &index, error);
}

static bool parse_choices(const struct override *flags, struct options *options, struct error *error)
{
    static const char *const formats[] = {
        [LOG_FORMAT_TEXT] = "text", [LOG_FORMAT_JSON] = "json", [LOG_FORMAT_JOURNAL] = "journal", NULL};
    const char *levels[LEVEL_ERROR + 2] = {0};
    for (enum log_level level = 0; level <= LEVEL_ERROR; level++)
        levels[level] = log_level_name(level);

    unsigned format = LOG_FORMAT_TEXT, level = LEVEL_INFO;
    if (!parse_output(&flags[FLAG_OUTPUT], options, error) ||
        !parse_choice(&flags[FLAG_LOG_FORMAT], formats, &format, error) ||
        !parse_choice(&flags[FLAG_LOG_LEVEL], levels, &level, error))
        return false;
    options->log_format = format;
    options->log_format_given = flags[FLAG_LOG_FORMAT].value != NULL;
    options->log_level = level;
    options->log_level_given = flags[FLAG_LOG_LEVEL].value != NULL;
    return true;
}

/* Takes 1.30, 1.30.2 and v1.30.2, as an image's tag has it. */
static bool parse_autoscaler_version(const struct override *setting, unsigned *minor, struct error *error)
{
    if (!setting->value)
        return true;
    const char *number = str_after(setting->value + (setting->value[0] == 'v'), "1.");
    size_t digits = number ? strspn(number, DIGITS) : 0;
    if (digits >= 1 && digits <= 3 && number[0] != '0') {
        const char *patch = str_after(number + digits, ".");
        *minor = (unsigned)strtoul(number, NULL, 10);
        if (!number[digits] || (patch && *patch && !patch[strspn(patch, DIGITS)]))
            return true;
    }
    return error_set(error, "%s: \"%.80s\" is not a version, such as 1.30", setting->origin, setting->value);
}

static bool parse_only(const struct arguments *arguments, struct selection *selection, struct error *error)
{
    VEC_EACH (path, arguments->lists[FLAG_ONLY])
        if (!selection_add(selection, *path, error))
            return blame(&arguments->flags[FLAG_ONLY], error);
    return true;
}

static bool parse_wait(const struct override *setting, double *seconds, struct error *error)
{
    return !setting->value || value_parse_duration(setting->value, seconds, error) || blame(setting, error);
}

static bool parse_since(const struct override *setting, double *since, struct error *error)
{
    struct timespec clock;
    clock_gettime(CLOCK_REALTIME, &clock);
    double now = (double)clock.tv_sec + (double)clock.tv_nsec / 1e9, ago;
    if (!setting->value)
        return true;
    if (value_parse_duration(setting->value, &ago, error))
        *since = now - ago;
    else if (!timestamp_parse_rfc3339(setting->value, since))
        return error_set(error,
                         "%s: \"%.80s\" is neither a time with its zone, such as 2026-03-02T09:00:00Z, nor a duration "
                         "up to 168h, such as 90m",
                         setting->origin, setting->value);
    return *since <= now || error_set(error, "%s: %.80s is in the future", setting->origin, setting->value);
}

static bool parse_resource(const char *operand, struct options *options, struct error *error)
{
    struct overrides *overrides = &options->overrides;
    if (!resource_name_parse(operand, &options->explain_resource, error))
        return false;
    if (!overrides->file.value && overrides->clusters.len == 0) {
        strvec_add(&overrides->clusters, "*");
        overrides->clusters_origin = "explain";
    }
    return true;
}

static bool parse_group(const char *operand, struct options *options, struct error *error)
{
    const char *slash = operand ? strchr(operand, '/') : NULL;
    if (operand && *operand && (!slash || str_after(operand, "arn:")))
        return parse_resource(operand, options, error);
    if (!slash || slash == operand || !slash[1])
        return error_set(error, "explain needs CLUSTER/GROUP, such as prod/gpu; or a resource's id or ARN");
    options->explain_cluster = xstrndup(operand, (size_t)(slash - operand));
    options->explain_group = xstrdup(slash + 1);
    if (glob_has_wildcard(options->explain_cluster))
        return error_set(error, "explain needs one cluster's name, not a glob");
    if (!value_check_cluster(options->explain_cluster, error))
        return false;

    struct overrides *overrides = &options->overrides;
    if (!overrides->file.value) {
        strvec_done(&overrides->clusters);
        strvec_add(&overrides->clusters, options->explain_cluster);
        overrides->clusters_origin = "explain";
    }
    return true;
}

static bool check_required_keys(const struct override *setting, struct strvec *keys, struct error *error)
{
    CLEANUP(strvec_done) struct strvec given = TAKE(*keys);
    VEC_EACH (key, &given) {
        if (!value_check_name(*key, error))
            return blame(setting, error);
        if (!tag_text_is_valid(*key, TAG_KEY_LIMIT))
            return error_set(error, "%s: \"%.80s\" is no tag's key: it is too long", setting->origin, *key);
        if (!strvec_contains(keys, *key))
            strvec_add(keys, *key);
    }
    return keys->len <= TAG_LIMIT || error_set(error, "%s: a resource holds only %d tags", setting->origin, TAG_LIMIT);
}

static void copy_overrides(const struct override *flags, struct overrides *overrides)
{
    overrides->file = flags[FLAG_CONFIG];
    overrides->clusters_origin = flags[FLAG_CLUSTER].origin;
    overrides->approve_origin = flags[FLAG_APPROVE].origin;
    overrides->region = flags[FLAG_REGION];
    overrides->profile = flags[FLAG_PROFILE];
    overrides->propagate = flags[FLAG_PROPAGATE];
    overrides->label_prefix = flags[FLAG_LABEL_PREFIX];
    overrides->taint_prefix = flags[FLAG_TAINT_PREFIX];
    overrides->owner = flags[FLAG_OWNER];
    overrides->interval = flags[FLAG_INTERVAL];
    overrides->refresh = flags[FLAG_REFRESH];
    overrides->listen = flags[FLAG_LISTEN];
    overrides->queue_url = flags[FLAG_QUEUE_URL];
    overrides->max_removals = flags[FLAG_MAX_REMOVALS];
}

static bool understand(struct arguments *arguments, struct options *options, struct error *error)
{
    const struct override *flags = arguments->flags;
    enum command command = options->command = arguments->command;
    for (enum flag flag = 0; flag < FLAG_COUNT; flag++)
        if (!settle_flag(arguments, flag, error))
            return false;
    copy_overrides(flags, &options->overrides);

    if ((command == COMMAND_RUN || command == COMMAND_APPLY) && !flags[FLAG_CONFIG].value &&
        !flags[FLAG_PROPAGATE].value)
        return error_set(error,
                         "%s needs --config or --propagate. With neither it would remove every tag that ekstagd "
                         "owns; \"--propagate none\" asks for that",
                         command_specs[command].name);
    options->from = flags[FLAG_FROM].value;
    if (command == COMMAND_UNDO && !options->from)
        return error_set(error, "undo needs --from FILE, or \"--from -\" for standard input");
    return parse_only(arguments, &options->only, error) && parse_wait(&flags[FLAG_WAIT], &options->wait, error) &&
           parse_since(&flags[FLAG_SINCE], &options->since, error) &&
           parse_switch(&flags[FLAG_STRICT], &options->strict, error) &&
           parse_switch(&flags[FLAG_DRY_RUN], &options->dry_run, error) &&
           parse_switch(&flags[FLAG_KEEP_TAGS], &options->keep_tags, error) &&
           parse_switch(&flags[FLAG_DETAILED_EXITCODE], &options->detailed_exitcode, error) &&
           (!options->strict || options->detailed_exitcode || command != COMMAND_PLAN ||
            error_set(error, "%s needs --detailed-exitcode", flags[FLAG_STRICT].origin)) &&
           parse_switch(&flags[FLAG_REPORT], &options->for_report, error) &&
           parse_switch(&flags[FLAG_PURGE], &options->for_purge, error) &&
           (!options->for_report || !options->for_purge ||
            error_set(error, "%s cannot be combined with --report", flags[FLAG_PURGE].origin)) &&
           check_required_keys(&flags[FLAG_REQUIRE], &options->required_keys, error) &&
           parse_choices(flags, options, error) &&
           parse_autoscaler_version(&flags[FLAG_AUTOSCALER_VERSION], &options->autoscaler_minor, error) &&
           (command != COMMAND_EXPLAIN || parse_group(arguments->operand, options, error));
}

static enum exit_status print_usage_error(enum command command, const struct error *error)
{
    CLEANUP(buf_done) struct buf message = {0};
    text_escape(&message, error->message);
    bool known = command != COMMAND_COUNT;
    fprintf(stderr, "ekstagd: %s\nTry \"ekstagd %s%s--help\".\n", buf_str(&message),
            known ? command_specs[command].name : "", known ? " " : "");
    return STATUS_USAGE;
}

static enum exit_status print_information(const struct arguments *arguments)
{
    if (!arguments->flags[FLAG_HELP].value)
        puts("ekstagd " EKSTAGD_VERSION);
    else if (arguments->command == COMMAND_COUNT)
        help_print_program(stdout);
    else
        help_print_command(stdout, arguments->command);
    return fflush(stdout) == 0 ? STATUS_OK : STATUS_FAILED;
}

bool options_parse(int argc, char **argv, struct options *options, enum exit_status *status)
{
    *options = (struct options){0};
    CLEANUP(strvec_done) struct strvec only = {0};
    struct arguments arguments = {.command = COMMAND_COUNT,
                                  .lists = {[FLAG_CLUSTER] = &options->overrides.clusters,
                                            [FLAG_APPROVE] = &options->overrides.approve,
                                            [FLAG_ONLY] = &only,
                                            [FLAG_REQUIRE] = &options->required_keys}};
    struct error error;
    if (!scan(argc, argv, &arguments, &error)) {
        *status = print_usage_error(arguments.command, &error);
        return false;
    }
    if (arguments.flags[FLAG_HELP].value || arguments.flags[FLAG_VERSION].value) {
        *status = print_information(&arguments);
        return false;
    }
    if (arguments.command == COMMAND_COUNT) {
        help_print_program(stderr);
        *status = STATUS_USAGE;
        return false;
    }
    *status = understand(&arguments, options, &error) ? STATUS_OK : print_usage_error(arguments.command, &error);
    return *status == STATUS_OK;
}

void options_done(struct options *options)
{
    strvec_done(&options->overrides.clusters);
    strvec_done(&options->overrides.approve);
    selection_done(&options->only);
    strvec_done(&options->required_keys);
    free(TAKE(options->explain_cluster));
    free(TAKE(options->explain_group));
    resource_name_done(&options->explain_resource);
}
