#include "ekstagd/targets/checkup/spare_reads.h"

#include "ekstagd/aws/services/ec2.h"
#include "ekstagd/aws/services/ec2_instance_types.h"
#include "ekstagd/aws/services/eks.h"
#include "ekstagd/base/text.h"
#include "ekstagd/targets/checkup/reads.h"

/* EC2 asks IAM before it looks, so a read of nothing proves the permission. */
#define NO_SUCH_NAME "ekstagd-doctor-absent"

struct spare_read {
    struct probe probe;
    struct finding place;
    const char *role_arn;
    struct eks_names names;
};

static bool judge(const struct probe *probe, UNUSED void *result, const struct error *error, struct checks *checks)
{
    const struct spare_read *read = (const struct spare_read *)probe;
    AUTO_FREE char *action = xasprintf("%s:%s", aws_service_name(probe->operation->service), probe->operation->action);
    if (!error || error->kind == ERROR_NOT_FOUND) {
        checks_add(checks, &read->place, action, CHECK_OK, NULL, "It was answered.");
    } else if (error->kind == ERROR_DENIED) {
        const struct finding failure = finding_of_error(read->place, "make a read that the file can need", error);
        checkup_add_failure(checks, &failure, read->role_arn);
    } else {
        checks_add(checks, &read->place, action, CHECK_UNPROVEN, "Run doctor again.", "A trial proved nothing: %s",
                   error->message);
    }
    return true;
}

static bool is_spare(const struct connection *connection, const struct statements *grants,
                     const struct aws_operation *operation)
{
    VEC_EACH (row, &aws_client_stats(connection->client)->requests)
        if (str_eq(row->action, operation->action))
            return false;
    AUTO_FREE char *action = xasprintf("%s:%s", aws_service_name(operation->service), operation->action);
    return statements_grant(grants, action);
}

static struct spare_read *add_read(const struct connection *connection, const struct aws_operation *operation,
                                   const void *arguments, struct lane *lane)
{
    struct spare_read *read = NEW(struct spare_read);
    *read = (struct spare_read){{connection->client, operation, arguments, .judge = judge},
                                checkup_place(connection),
                                .role_arn = connection->identity->role_arn};
    *VEC_PUSH(&lane->probes) = &read->probe;
    return read;
}

void checkup_try_reads(const struct connection *connection, const struct statements *grants, struct lane *lane)
{
    static char absent[] = NO_SUCH_NAME, common_type[] = "m5.large", *keys[] = {absent}, *types[] = {common_type};
    static const struct listing_filter nothing = {TAG_KEY_FILTER, .values = {keys, .len = 1}};
    static const struct template_ref no_template = {.name = absent};
    static const struct strvec one_type = {types, .len = 1};
    static const struct {
        const struct aws_operation *operation;
        const void *arguments;
    } reads[] = {{&eks_list_clusters, NULL},
                 {&ec2_describe_instances, &nothing},
                 {&ec2_describe_volumes, &nothing},
                 {&ec2_describe_interfaces, &nothing},
                 {&ec2_describe_template_version, &no_template},
                 {&ec2_describe_instance_types, &one_type}};
    for (size_t i = 0; i < COUNT_OF(reads); i++)
        if (is_spare(connection, grants, reads[i].operation))
            add_read(connection, reads[i].operation, reads[i].arguments, lane);

    if (!is_spare(connection, grants, &eks_describe_cluster))
        return;
    VEC_EACH (groups, &connection->target->fleet) {
        const char *cluster = (*groups)->cluster->name;
        struct spare_read *read = add_read(connection, &eks_describe_cluster, NULL, lane);
        read->place.fields[FIELD_CLUSTER] = read->names.cluster = cluster;
        read->probe.arguments = &read->names;
    }
}
