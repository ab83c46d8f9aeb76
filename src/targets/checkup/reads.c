#include "ekstagd/targets/checkup/reads.h"

#include "ekstagd/aws/services/sts.h"
#include "ekstagd/base/text.h"
#include "ekstagd/targets/checkup/remedies.h"
#include "ekstagd/targets/status.h"

#define CREDENTIALS "credentials"
#define ASSUME_ROLE "sts:AssumeRole"

/* The checks of one identity in one place begin at `first`. */
struct caller {
    struct checks *checks;
    size_t first;
    const struct identity *identity;
    struct aws_client *client; /* may be NULL */
    struct finding place;
};

struct naming {
    struct probe probe;
    struct finding place;
    const char *role_arn;
};

struct finding checkup_place(const struct connection *connection)
{
    const char *account = connection->target ? connection->target->env.account : NULL;
    return (struct finding){
        .fields = {
            [FIELD_ACCOUNT] = account ? account : connection->identity->account, [FIELD_REGION] = connection->region}};
}

static bool is_of_kubernetes(const struct finding *failure)
{
    return failure->call.action && str_eq(failure->call.service, aws_service_name(SERVICE_KUBERNETES));
}

static bool is_of_credentials(const struct finding *failure)
{
    return (failure->call.service && !failure->call.action) ||
           (failure->error_kind == ERROR_CREDENTIALS && !is_of_kubernetes(failure));
}

void checkup_add_failure(struct checks *checks, const struct finding *failure, const char *role_arn)
{
    CLEANUP(buf_done) struct buf text = {0};
    finding_describe(&text, failure, 1);
    bool of_credentials = is_of_credentials(failure);
    AUTO_FREE char *action = of_credentials         ? xstrdup(role_arn ? ASSUME_ROLE : CREDENTIALS)
                             : failure->call.action ? xasprintf("%s:%s", failure->call.service, failure->call.action)
                                                    : xstrdup("configuration");
    const char *remedy = of_credentials              ? remedy_for_credentials(failure, role_arn != NULL)
                         : is_of_kubernetes(failure) ? remedy_for_kubernetes(failure)
                                                     : remedy_for_call(failure);
    checks_add(checks, failure, action, CHECK_FAILED, remedy, "Cannot %s", buf_str(&text));
}

static void take_finding(void *context, const struct finding *finding)
{
    const struct caller *caller = context;
    if (finding->type == FINDING_FAILURE) {
        checkup_add_failure(caller->checks, finding, caller->identity->role_arn);
    } else if (finding->type == FINDING_SKIPPED && finding->skipped == SKIP_TAG_POLICY) {
        checks_add(caller->checks, finding, "tag_policy", CHECK_FAILED,
                   "Give the key the spelling and a value that the account's tag policy allows, or change the policy.",
                   "The tag policy does not allow %s=%s, so it is not written.", finding->fields[FIELD_KEY],
                   finding->fields[FIELD_NEW]);
    }
}

/* A pass goes on without some reads, so a denial may have left no finding. Nor does a thing that is not there. */
static void take_requests(const struct caller *caller, bool denied)
{
    VEC_EACH (row, &aws_client_stats(caller->client)->requests) {
        AUTO_FREE char *action = xasprintf("%s:%s", row->service, row->action);
        if (row->is_denial != denied || checks_have(caller->checks, caller->first, action))
            continue;
        if (denied)
            checks_add(caller->checks, &caller->place, action, CHECK_FAILED, REMEDY_GRANT, "It was denied: %s.",
                       row->code);
        else if (str_eq(row->code, "OK") || glob_match("*NotFound*", row->code) || glob_match("*NotInUse*", row->code))
            checks_add(caller->checks, &caller->place, action, CHECK_OK, NULL, "It was answered.");
    }
}

/* STS may be out of reach where the other services are not, and the daemon does without it. */
static bool judge_name(const struct probe *probe, void *result, UNUSED const struct error *error, struct checks *checks)
{
    const struct naming *naming = (const struct naming *)probe;
    const struct sts_identity *identity = result;
    const char *name = identity && identity->arn ? identity->arn : naming->role_arn;
    checks_add(checks, &naming->place, naming->role_arn ? ASSUME_ROLE : CREDENTIALS, CHECK_OK, NULL,
               "AWS accepts %s%s.", name ? "this identity: " : "these credentials", name ? name : "");
    return true;
}

static void finish(const struct caller *caller, struct lane *lane)
{
    if (!caller->client)
        return;
    take_requests(caller, true);
    take_requests(caller, false);

    bool is_accepted = false;
    VEC_EACH (row, &aws_client_stats(caller->client)->requests)
        is_accepted |= row->is_denial || str_eq(row->code, "OK");
    const char *role_arn = caller->identity->role_arn;
    if (!lane || !is_accepted || checks_have(caller->checks, caller->first, role_arn ? ASSUME_ROLE : CREDENTIALS))
        return;
    struct naming *naming = NEW(struct naming);
    *naming = (struct naming){{caller->client, &sts_get_caller_identity, .judge = judge_name}, caller->place, role_arn};
    *VEC_PUSH(&lane->probes) = &naming->probe;
}

void checkup_reads_of_connection(const struct connection *connection, struct checks *checks, struct lane *lane)
{
    struct caller caller = {checks, checks->len, connection->identity, connection->client, checkup_place(connection)};
    status_visit_findings(connection, take_finding, &caller);
    finish(&caller, lane);
}

void checkup_reads_of_discovery(const struct discovery *discovery, struct checks *checks, struct lane *lane)
{
    struct caller caller = {checks, checks->len, discovery->identity, .client = discovery->client};
    retry_findings(&discovery->retry, take_finding, &caller);
    finish(&caller, lane);
    VEC_EACH (account, &discovery->accounts) {
        caller.identity = (*account)->identity;
        retry_findings(&(*account)->retry, take_finding, &caller);
    }
}
