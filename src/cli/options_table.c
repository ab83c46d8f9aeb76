#include "ekstagd/cli/options_table.h"

const struct command_spec command_specs[COMMAND_COUNT] = {
    [COMMAND_INIT] =
        {
            .name = "init",
            .summary = "draft a file from what a cluster has",
            .description = "Read the clusters, and print a file with the tags that cluster-autoscaler needs and a\n"
                           "mapping for each required key. It warns of what will stay uncovered. Nothing is written.",
            .example = "--cluster prod --require CostCenter,Team > ekstagd.yaml",
        },
    [COMMAND_DOCTOR] =
        {
            .name = "doctor",
            .summary = "check that AWS allows what the file needs",
            .description =
                "Check the credentials, each role, each read, the queue, and EC2's writes by a dry run, and\n"
                "ask Billing whether the keys are activated. Nothing is written.",
            .example = "--config /etc/ekstagd/ekstagd.yaml",
        },
    [COMMAND_RUN] =
        {
            .name = "run",
            .summary = "keep the tags true until stopped",
            .description = "Run as a daemon: repair every difference, and log each change and each drift.\n"
                           "SIGHUP reloads the file. SIGTERM and SIGINT stop it.",
            .example = "--cluster prod --propagate labels,taints",
        },
    [COMMAND_PLAN] =
        {
            .name = "plan",
            .summary = "show what would change, and write nothing",
            .description = "Make one read-only pass, and print the tags to add (+), update (~) and remove (-).",
            .example = "--cluster prod --propagate labels,taints",
        },
    [COMMAND_APPLY] =
        {
            .name = "apply",
            .summary = "make the changes once",
            .description = "Make one pass that writes, and print what it did. An owned tag that is no longer\n"
                           "desired is removed, so this needs --config or --propagate.",
            .example = "--config /etc/ekstagd/ekstagd.yaml",
        },
    [COMMAND_PURGE] =
        {
            .name = "purge",
            .summary = "remove every tag that ekstagd owns",
            .description =
                "Remove every owned tag, and the ownership marker, from every type of resource in the clusters.\n"
                "Stop the daemon first, or it will put them back.",
            .example = "--cluster prod --dry-run",
        },
    [COMMAND_UNDO] =
        {
            .name = "undo",
            .summary = "take back the changes that a log or an output lists",
            .description =
                "Put each tag back as it was before, unless it has changed since. Reads the JSON log,\n"
                "\"journalctl -o json\", or the JSON output of apply or purge. Stop or pause the daemon first.",
            .example = "--config good.yaml --from ekstagd.log --since 1h --dry-run",
        },
    [COMMAND_STATUS] =
        {
            .name = "status",
            .summary = "show what a running daemon is doing",
            .description = "Ask the daemon at --listen, or at the file's \"listen\", for its configuration's digest\n"
                           "and for the groups, holds and failures of each account and region.",
            .example = "--listen 127.0.0.1:9464",
        },
    [COMMAND_EXPLAIN] =
        {
            .name = "explain",
            .operand = "CLUSTER/GROUP|ID|ARN",
            .summary = "show where each tag of a group or a resource comes from",
            .description = "Print every tag of one group: its value, source and owner, and the rule that decided.\n"
                           "Given a resource's id or ARN, also say whose it is and why.",
            .example = "prod/gpu --config /etc/ekstagd/ekstagd.yaml",
        },
    [COMMAND_AUDIT] =
        {
            .name = "audit",
            .summary = "list what would break a scale-up from zero",
            .description = "Read the tags as cluster-autoscaler does, and list what would break a scale-up from\n"
                           "zero. Nothing is written.",
            .example = "--cluster prod --autoscaler-version 1.30",
        },
    [COMMAND_REPORT] =
        {
            .name = "report",
            .summary = "show which billed resources lack required tags",
            .description = "Read everything that the clusters bill, and show how much of it has the required keys,\n"
                           "and which setting would close each gap. Nothing is written, and no rule is needed.",
            .example = "--cluster prod --require CostCenter,Team",
        },
    [COMMAND_CHECK_CONFIG] =
        {
            .name = "check-config",
            .summary = "validate the configuration and print it",
            .description = "Validate and print the effective configuration, flags and variables included, and\n"
                           "warn of settings that can have no effect. With --strict, exit with 78 on a warning.\n"
                           "Needs no network.",
            .example = "--config /etc/ekstagd/ekstagd.yaml",
        },
    [COMMAND_IAM_POLICY] =
        {
            .name = "iam-policy",
            .summary = "print the IAM policy that the configuration needs",
            .description = "Print the least IAM policy that this configuration needs; with --dry-run, a read-only\n"
                           "one. With --output cloudformation, print a template of the targets' role, with its\n"
                           "trust policy; with --output kubernetes, the ClusterRole for reading labels; with\n"
                           "--output split, a list of policies that each fit IAM's limit. Needs no network.",
            .example = "--cluster prod --propagate labels,taints > policy.json",
        },
};

#define ON(command) COMMAND_BIT(COMMAND_##command)
#define ALL (COMMAND_BIT(COMMAND_COUNT) - 1)
#define DAEMON (ON(RUN) | ON(CHECK_CONFIG))
#define SCOPED (ALL & ~ON(STATUS))
#define SOURCES (SCOPED & ~(ON(INIT) | ON(PURGE) | ON(UNDO)))
#define ONE_PASS (SCOPED & ~(DAEMON | ON(INIT) | ON(IAM_POLICY)))

const struct flag_spec flag_specs[FLAG_COUNT] = {
    [FLAG_CONFIG] = {"--config", "-c", "EKSTAGD_CONFIG", "FILE", ALL & ~ON(INIT),
                     .summary = "the YAML file; none is read unless named"},
    [FLAG_CLUSTER] = {"--cluster", NULL, "EKSTAGD_CLUSTER", "NAME", SCOPED,
                      .summary = "a cluster's name or a glob; repeatable"},
    [FLAG_REGION] = {"--region", NULL, "EKSTAGD_REGION", "REGION", SCOPED,
                     .summary = "default: AWS_REGION, the profile, instance metadata"},
    [FLAG_PROFILE] = {"--profile", NULL, "EKSTAGD_PROFILE", "NAME", SCOPED, .summary = "the AWS profile"},
    [FLAG_PROPAGATE] = {"--propagate", NULL, "EKSTAGD_PROPAGATE", "LIST", SOURCES,
                        .summary = "of labels,taints,tags,cluster_tags,hints; or none"},
    [FLAG_LABEL_PREFIX] = {"--label-prefix", NULL, "EKSTAGD_LABEL_PREFIX", "TEXT", SOURCES,
                           .summary = "before label keys (default: cluster-autoscaler's)"},
    [FLAG_TAINT_PREFIX] = {"--taint-prefix", NULL, "EKSTAGD_TAINT_PREFIX", "TEXT", SOURCES,
                           .summary = "before taint keys (default: cluster-autoscaler's)"},
    [FLAG_OWNER] = {"--owner", NULL, "EKSTAGD_OWNER", "NAME", SCOPED,
                    .summary = "the name in the ownership marker (default: default)"},
    [FLAG_INTERVAL] = {"--interval", NULL, "EKSTAGD_INTERVAL", "DURATION", DAEMON,
                       .summary = "between reads of Auto Scaling groups (default: 15s)"},
    [FLAG_REFRESH] = {"--refresh", NULL, "EKSTAGD_REFRESH", "DURATION", DAEMON,
                      .summary = "between reads of everything else (default: 60s)"},
    [FLAG_LISTEN] = {"--listen", NULL, "EKSTAGD_LISTEN", "HOST:PORT", DAEMON | ON(STATUS),
                     .summary = "for /metrics, /status and /healthz (default: off)"},
    [FLAG_QUEUE_URL] = {"--queue-url", NULL, "EKSTAGD_QUEUE_URL", "URL", DAEMON | ON(IAM_POLICY) | ON(DOCTOR),
                        .summary = "an SQS queue of EventBridge events (default: off)"},
    [FLAG_MAX_REMOVALS] = {"--max-removals", NULL, "EKSTAGD_MAX_REMOVALS", "LIMIT", DAEMON | ON(PLAN) | ON(APPLY),
                           .summary = "hold more than this: 25, 20%, none or auto (default)"},
    [FLAG_APPROVE] = {"--approve", NULL, "EKSTAGD_APPROVE", "TOKEN", DAEMON | ON(PLAN) | ON(APPLY),
                      .summary = "let the hold with this token through; repeatable"},
    [FLAG_ONLY] = {"--only", NULL, "EKSTAGD_ONLY", "PATH", ONE_PASS,
                   .summary = "ACCOUNT/REGION/CLUSTER[/GROUP], globs; repeatable", .unsafe_to_ignore = ON(RUN),
                   .advice = "\"clusters\" and \"paused\" in the file narrow the daemon"},
    [FLAG_WAIT] = {"--wait", NULL, "EKSTAGD_WAIT", "DURATION", ON(APPLY),
                   .summary = "for node groups without an Auto Scaling group yet"},
    [FLAG_FROM] = {"--from", NULL, "EKSTAGD_FROM", "FILE", ON(UNDO),
                   .summary = "the log or output; - is standard input"},
    [FLAG_SINCE] = {"--since", NULL, "EKSTAGD_SINCE", "TIME", ON(UNDO),
                    .summary = "RFC 3339, or a duration back from now"},
    [FLAG_STRICT] = {"--strict", NULL, "EKSTAGD_STRICT", NULL, ON(PLAN) | ON(REPORT) | ON(CHECK_CONFIG),
                     .summary = "warnings and skips count; in report, defaults do"},
    [FLAG_DRY_RUN] = {"--dry-run", NULL, "EKSTAGD_DRY_RUN", NULL, ON(RUN) | ON(PURGE) | ON(UNDO) | ON(IAM_POLICY),
                      .summary = "report, and never write", .unsafe_to_ignore = ON(APPLY),
                      .advice = "\"ekstagd plan\" shows the changes without writing"},
    [FLAG_KEEP_TAGS] = {"--keep-tags", NULL, "EKSTAGD_KEEP_TAGS", NULL, ON(PURGE),
                        .summary = "remove the marker alone, and leave the tags",
                        .unsafe_to_ignore = ON(RUN) | ON(APPLY),
                        .advice = "\"policy: upsert-only\" in the file stops removals"},
    [FLAG_AUTOSCALER_VERSION] = {"--autoscaler-version", NULL, "EKSTAGD_AUTOSCALER_VERSION", "1.Y", ON(AUDIT),
                                 .summary = "the cluster-autoscaler release to judge by"},
    [FLAG_REQUIRE] = {"--require", NULL, "EKSTAGD_REQUIRE", "KEYS", ON(INIT) | ON(REPORT),
                      .summary = "the keys that every billed resource needs; repeatable"},
    [FLAG_REPORT] = {"--report", NULL, "EKSTAGD_REPORT", NULL, ON(IAM_POLICY),
                     .summary = "the read-only policy that \"ekstagd report\" needs"},
    [FLAG_PURGE] = {"--purge", NULL, "EKSTAGD_PURGE", NULL, ON(IAM_POLICY),
                    .summary = "the policy with which \"ekstagd purge\" reaches every type"},
    [FLAG_DETAILED_EXITCODE] = {"--detailed-exitcode", NULL, "EKSTAGD_DETAILED_EXITCODE", NULL,
                                ON(PLAN) | ON(AUDIT) | ON(REPORT),
                                .summary = "exit with 2 when there are changes, findings or gaps"},
    [FLAG_OUTPUT] = {"--output", NULL, "EKSTAGD_OUTPUT", "FORMAT", ALL & ~(ON(INIT) | ON(RUN)),
                     .summary = "text or json; csv, split, cloudformation or kubernetes"},
    [FLAG_LOG_FORMAT] = {"--log-format", NULL, "EKSTAGD_LOG_FORMAT", "FORMAT", ALL, .summary = "text, json or journal"},
    [FLAG_LOG_LEVEL] = {"--log-level", NULL, "EKSTAGD_LOG_LEVEL", "LEVEL", ALL,
                        .summary = "debug, info, warning or error"},
    [FLAG_HELP] = {"--help", "-h", NULL, NULL, ALL, .summary = "print this help"},
    [FLAG_VERSION] = {"--version", NULL, NULL, NULL, ALL, .summary = "print the version"},
};
