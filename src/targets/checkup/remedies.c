#include "ekstagd/targets/checkup/remedies.h"

#include "ekstagd/aws/classify.h"
#include "ekstagd/base/text.h"

#include <string.h>

static bool is_of_network(const struct finding *failure)
{
    return code_is_of_network(failure->fields[FIELD_CODE]);
}

const char *remedy_for_call(const struct finding *failure)
{
    if (is_of_network(failure))
        return "Check the way from this host to that endpoint: DNS, proxy, firewall, VPC endpoint and certificates.";
    switch (failure->error_kind) {
    case ERROR_DENIED:
        return strstr(failure->detail, "service control policy")
                   ? "Have the organization's service control policy let this identity make that call."
                   : REMEDY_GRANT;
    case ERROR_NOT_FOUND:
        return "Check the name, the region and the account.";
    case ERROR_THROTTLED:
        return "Lower rate_limit, and run doctor again.";
    case ERROR_TRANSIENT:
        return "Run doctor again. If it stays, check what answers at that endpoint.";
    default:
        return "Correct what the message names, and run doctor again.";
    }
}

const char *remedy_for_credentials(const struct finding *failure, bool assumes_role)
{
    if (is_of_network(failure))
        return remedy_for_call(failure);
    return assumes_role ? "Check that the role exists, that its trust policy admits the caller with this external_id, "
                          "and that the caller has credentials and may assume it."
                        : "Sign in, or name a profile that works. \"aws sts get-caller-identity\" looks in the same "
                          "places.";
}

const char *remedy_for_kubernetes(const struct finding *failure)
{
    if (is_of_network(failure))
        return "Run ekstagd where it can reach the cluster's endpoint: in its VPC, or at an address that it allows.";
    if (failure->error_kind == ERROR_CREDENTIALS)
        return "Give this identity an access entry in the cluster.";
    return failure->error_kind == ERROR_REFUSED
               ? "Apply what \"ekstagd iam-policy --output kubernetes\" prints, and put the access entry in its group."
               : remedy_for_call(failure);
}
