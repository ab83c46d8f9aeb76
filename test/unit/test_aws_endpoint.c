/* Which host a request would go to. Nothing here connects to one. */
#include "ekstagd/aws/credentials/sources.h"
#include "ekstagd/base/text.h"
#include "support/aws_checks.h"

#include <jansson.h>

static void check_vector(enum aws_service service, json_t *vector)
{
    const char *name = NULL, *region = NULL, *url = NULL, *signing_region = NULL;
    int fips = 0, dual_stack = 0, global = 0;
    struct endpoint_options options = {0};
    assert_int_equal(json_unpack(vector, "{s?s s?{s?s s?s s?b s?b s?b} s{s?{s?s s?{s?[{s?s}]}}}}", "documentation",
                                 &name, "params", "Region", &region, "Endpoint", &options.url, "UseFIPS", &fips,
                                 "UseDualStack", &dual_stack, "UseGlobalEndpoint", &global, "expect", "endpoint", "url",
                                 &url, "properties", "authSchemes", "signingRegion", &signing_region),
                     0);
    options = (struct endpoint_options){options.url, fips, dual_stack, global};
    /* A signature needs a region even where the host does not, so there always is one by now. */
    if (!region)
        region = options.url ? "eu-west-1" : "";

    CLEANUP(endpoint_done) struct endpoint endpoint = {0};
    struct error error;
    bool resolved = endpoint_resolve(&endpoint, service, region, &options, &error);
    if (!str_eq(resolved ? endpoint.origin : NULL, url))
        fail_msg("%s: %s: %s", aws_service_name(service), name, resolved ? endpoint.origin : error.message);
    if (resolved)
        assert_string_equal(endpoint.region, signing_region ? signing_region : region);
}

static void the_published_cases_pass(UNUSED void **state)
{
    skip_without_vectors();
    size_t count = 0;
    for (enum aws_service service = 0; service <= SERVICE_STS; service++) {
        AUTO_FREE char *path = xasprintf(VECTORS "/endpoints/%s.json", aws_service_name(service));
        json_auto_t *root = json_load_file(path, 0, NULL);
        const json_t *cases = json_object_get(root, "testCases");
        for (size_t i = 0; i < json_array_size(cases); i++, count++)
            check_vector(service, json_array_get(cases, i));
    }
    assert_int_equal(count, 216);
}

static void each_partition_has_its_hosts(UNUSED void **state)
{
    static const struct {
        const char *region, *partition;
        struct endpoint_options options;
        const char *host;
    } cases[] = {
        {"xx-new-9", "aws", {0}, "eks.xx-new-9.amazonaws.com"},
        {"us-east-1", "aws", {.fips = true}, "fips.eks.us-east-1.amazonaws.com"},
        {"us-east-1", "aws", {.fips = true, .dual_stack = true}, "eks-fips.us-east-1.api.aws"},
        {"us-gov-west-1", "aws-us-gov", {.fips = true}, "eks.us-gov-west-1.amazonaws.com"},
        {"cn-north-1", "aws-cn", {0}, "eks.cn-north-1.amazonaws.com.cn"},
        {"eusc-de-east-1", "aws-eusc", {0}, "eks.eusc-de-east-1.amazonaws.eu"},
        {"us-iso-east-1", "aws-iso", {.fips = true}, "eks-fips.us-iso-east-1.c2s.ic.gov"},
        {"us-isob-east-1", "aws-iso-b", {.dual_stack = true}, "eks.us-isob-east-1.api.aws.scloud"},
        {"eu-isoe-west-1", "aws-iso-e", {0}, "eks.eu-isoe-west-1.cloud.adc-e.uk"},
        {"us-isof-south-1", "aws-iso-f", {0}, "eks.us-isof-south-1.csp.hci.ic.gov"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        CLEANUP(endpoint_done) struct endpoint endpoint = {0};
        struct error error;
        assert_true(endpoint_resolve(&endpoint, SERVICE_EKS, cases[i].region, &cases[i].options, &error));
        assert_true(endpoint.tls);
        assert_string_equal(endpoint.host, cases[i].host);
        assert_string_equal(region_partition(cases[i].region), cases[i].partition);
    }
}

static void each_service_has_its_host(UNUSED void **state)
{
    static const struct {
        enum aws_service service;
        const char *region, *host, *signing_region;
    } cases[] = {
        {SERVICE_ELB, "eu-west-1", "elasticloadbalancing.eu-west-1.amazonaws.com", "eu-west-1"},
        {SERVICE_ELB_V2, "eu-west-1", "elasticloadbalancing.eu-west-1.amazonaws.com", "eu-west-1"},
        {SERVICE_LOGS, "eu-west-1", "logs.eu-west-1.amazonaws.com", "eu-west-1"},
        {SERVICE_SQS, "eu-west-1", "sqs.eu-west-1.amazonaws.com", "eu-west-1"},
        {SERVICE_SSO, "eu-west-1", "portal.sso.eu-west-1.amazonaws.com", "eu-west-1"},
        {SERVICE_SSO_OIDC, "eu-west-1", "oidc.eu-west-1.amazonaws.com", "eu-west-1"},
        {SERVICE_ORGANIZATIONS, "eu-west-1", "organizations.us-east-1.amazonaws.com", "us-east-1"},
        {SERVICE_ORGANIZATIONS, "us-gov-east-1", "organizations.us-gov-west-1.amazonaws.com", "us-gov-west-1"},
        {SERVICE_ORGANIZATIONS, "cn-north-1", "organizations.cn-northwest-1.amazonaws.com.cn", "cn-northwest-1"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        CLEANUP(endpoint_done) struct endpoint endpoint = {0};
        struct error error;
        assert_true(
            endpoint_resolve(&endpoint, cases[i].service, cases[i].region, &(struct endpoint_options){0}, &error));
        assert_string_equal(endpoint.host, cases[i].host);
        assert_string_equal(endpoint.region, cases[i].signing_region);
    }
}

static void a_region_cannot_steer_the_host(UNUSED void **state)
{
    static const char *const regions[] = {
        "",          "a.example/",
        "a@b",       "a:1",
        "a b",       "eu-west-1\n",
        "-a",        "a-",
        "EU-WEST-1", "a123456789b123456789c123456789d123456789e123456789f123456789g123"};
    for (size_t i = 0; i < COUNT_OF(regions); i++) {
        struct endpoint endpoint;
        struct error error;
        bool accepted = endpoint_resolve(&endpoint, SERVICE_EKS, regions[i], &(struct endpoint_options){0}, &error);
        assert_refused(regions[i], accepted, &error, "not a region name");
    }
}

static void a_url_is_taken_apart(UNUSED void **state)
{
    CLEANUP(endpoint_done) struct endpoint endpoint = {0};
    struct error error;
    assert_true(endpoint_parse_base(&endpoint, "HTTP://[::1]:8080/aws//", &error));
    assert_false(endpoint.tls);
    assert_string_equal(endpoint.origin, "HTTP://[::1]:8080");
    assert_string_equal(endpoint.authority, "[::1]:8080");
    assert_string_equal(endpoint.host, "::1");
    assert_string_equal(endpoint.path, "/aws");
}

static void a_doubtful_url_is_refused_and_not_quoted(UNUSED void **state)
{
    static const char *const urls[] = {
        "host",
        "ftp://host",
        "http://",
        "http://user:hunter2@host",
        "http://host:",
        "http://host:65536",
        "http://[::1",
        "http://[]",
        "http://host/a b",
        "http://host/\xc3\xa9",
        "http://host#",
        "http://host/#",
        "http://h\\x",
        "http://host ",
        "http://host/?a=b",
    };
    for (size_t i = 0; i < COUNT_OF(urls); i++) {
        struct endpoint endpoint;
        struct error error;
        assert_refused(urls[i], endpoint_parse_base(&endpoint, urls[i], &error), &error, "the URL m");
        assert_null(strstr(error.message, "hunter2"));
    }
}

static void container_credentials_come_over_tls_or_from_an_agent(UNUSED void **state)
{
    static const char *const allowed[] = {
        "http://169.254.170.23/v1/credentials",
        "http://169.254.170.2/a",
        "http://[fd00:ec2::23]/v1/credentials",
        "http://[FD00:EC2:0::23]/",
        "http://127.0.0.1:81/a?b=c",
        "http://127.9.9.9",
        "http://[::1]/",
        "http://LOCALHOST:81/",
        "https://vault.example/aws",
    };
    static const char *const refused[] = {
        "http://vault.example/",
        "http://169.254.169.254/",
        "http://169.254.170.24/",
        "http://10.0.0.1/",
        "http://127.0.0.1.example/",
        "http://localhost.example/",
        "http://127.0.0.1@vault.example/",
        "http://localhost:80@vault.example/",
        "http://0127.0.0.1/",
        "http://2130706433/",
        "http://[fd00:ec2::254]/",
        "http://[::ffff:10.0.0.1]/",
        "file:///etc/passwd",
    };
    struct endpoint endpoint;
    struct error error;
    for (size_t i = 0; i < COUNT_OF(allowed); i++) {
        assert_accepted(allowed[i], container_endpoint(&endpoint, NULL, allowed[i], &error), &error);
        endpoint_done(&endpoint);
    }
    for (size_t i = 0; i < COUNT_OF(refused); i++)
        assert_refused(refused[i], container_endpoint(&endpoint, NULL, refused[i], &error), &error, "_FULL_URI");
}

static void a_relative_uri_wins_and_stays_at_the_ecs_agent(UNUSED void **state)
{
    static const char *const refused[] = {"@vault.example/", ".example/", "3/v1", "/a b"};
    struct endpoint endpoint;
    struct error error;
    assert_true(container_endpoint(&endpoint, "/v2/credentials/id?a=b", "https://vault.example/", &error));
    assert_string_equal(endpoint.origin, "http://169.254.170.2");
    assert_string_equal(endpoint.path, "/v2/credentials/id?a=b");
    endpoint_done(&endpoint);
    for (size_t i = 0; i < COUNT_OF(refused); i++)
        assert_refused(refused[i], container_endpoint(&endpoint, refused[i], NULL, &error), &error, "_RELATIVE_URI");
}

/* Reads settings, and no more: there is no transport in this program. */
static void assert_metadata_url(const char *variable, const char *value, const char *expected)
{
    CLEANUP(aws_settings_done) struct aws_settings settings = {0};
    struct error error;
    unsetenv("HOME");
    unsetenv("AWS_EC2_METADATA_DISABLED");
    setenv(variable, value, 1);
    assert_accepted(variable, aws_settings_load(&settings, NULL, &error), &error);
    unsetenv(variable);
    assert_true(str_eq(settings.metadata_url, expected));
}

static void instance_metadata_has_its_own_settings(UNUSED void **state)
{
    assert_metadata_url("AWS_ENDPOINT_URL", "http://127.0.0.1:1", "http://169.254.169.254");
    assert_metadata_url("AWS_EC2_METADATA_SERVICE_ENDPOINT_MODE", "ipv6", "http://[fd00:ec2::254]");
    assert_metadata_url("AWS_EC2_METADATA_SERVICE_ENDPOINT", "http://127.0.0.1:1/", "http://127.0.0.1:1/");
    assert_metadata_url("AWS_EC2_METADATA_DISABLED", "True", NULL);
}

static void a_role_is_assumed_in_a_region_that_every_account_has(UNUSED void **state)
{
    static const struct {
        const char *own, *other, *url, *expected;
    } cases[] = {
        {"eu-west-1", "us-east-2", NULL, "eu-west-1"},
        {"ap-northeast-3", NULL, NULL, "ap-northeast-3"},
        {"eu-central-2", "eu-central-1", NULL, "eu-central-1"},
        {"eu-central-2", NULL, NULL, "us-east-1"},
        {"eu-central-2", "il-central-1", NULL, "us-east-1"},
        {"eu-central-2", "us-gov-west-1", NULL, "us-east-1"},
        {"xx-new-1", NULL, NULL, "us-east-1"},
        {"eu-central-2", NULL, "http://127.0.0.1:1", "us-east-1"},
        {"eu-central-2", "eu-west-1", "https://vpce-1.sts.eu-central-2.vpce.amazonaws.com", "eu-central-2"},
        {"us-gov-east-1", NULL, NULL, "us-gov-east-1"},
        {"cn-north-1", "eu-west-1", NULL, "cn-north-1"},
        {"aws-global", NULL, NULL, "aws-global"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(region_for_roles(cases[i].own, cases[i].other, cases[i].url), cases[i].expected);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_published_cases_pass),
        cmocka_unit_test(each_partition_has_its_hosts),
        cmocka_unit_test(each_service_has_its_host),
        cmocka_unit_test(a_role_is_assumed_in_a_region_that_every_account_has),
        cmocka_unit_test(a_region_cannot_steer_the_host),
        cmocka_unit_test(a_url_is_taken_apart),
        cmocka_unit_test(a_doubtful_url_is_refused_and_not_quoted),
        cmocka_unit_test(container_credentials_come_over_tls_or_from_an_agent),
        cmocka_unit_test(a_relative_uri_wins_and_stays_at_the_ecs_agent),
        cmocka_unit_test(instance_metadata_has_its_own_settings),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
