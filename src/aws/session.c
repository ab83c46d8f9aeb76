#include "ekstagd/aws/session.h"

#include "ekstagd/aws/credentials/caller.h"
#include "ekstagd/aws/credentials/sources.h"
#include "ekstagd/aws/metadata.h"

#define NO_REGION "no region: give --region, or set region in the configuration or the profile, or AWS_REGION"

struct aws_session {
    struct aws_context *context; /* `own`, or that of the session which assumes this role */
    struct aws_context own;
    struct caller *caller;
    struct metadata *metadata; /* made when first asked for the region */
    struct timer *region_timer;
    aws_region_fn *region_done;
    void *region_context;
};

static void on_metadata_region(void *context, const char *region, const struct error *cause)
{
    struct aws_session *session = context;
    struct error error;
    if (region && region_is_valid(region)) {
        session->region_done(session->region_context, region, NULL);
        return;
    }
    error_set_coded(&error, ERROR_TRANSIENT, cause ? cause->code : "InvalidReply",
                    NO_REGION "; instance metadata gave none: %s",
                    cause ? cause->message : "the reply is not a region");
    session->region_done(session->region_context, NULL, &error);
}

static void search_region(void *context)
{
    struct aws_session *session = context;
    const char *region = session->context->settings.region;
    struct error error;
    if (region) {
        session->region_done(session->region_context, region, NULL);
        return;
    }
    if (!session->metadata)
        session->metadata = metadata_new(session->context, &error);
    if (session->metadata) {
        metadata_get(session->metadata, "placement/region", on_metadata_region, session);
        return;
    }
    error_set(&error, NO_REGION);
    session->region_done(session->region_context, NULL, &error);
}

struct aws_session *aws_session_new(struct loop *loop, struct transport *transport, const struct aws_identity *identity,
                                    struct error *error)
{
    struct aws_session *session = NEW(struct aws_session);
    struct aws_context *context = session->context = &session->own;
    *context = (struct aws_context){.loop = loop, .transport = transport};
    if (!aws_settings_load(&context->settings, identity->profile, error)) {
        aws_session_free(session);
        return NULL;
    }
    struct provider *provider = chain_provider_new(context);
    if (identity->role_arn) {
        struct sts_role role = {.arn = identity->role_arn, .external_id = identity->external_id};
        provider = assume_role_provider_new(context, provider, &role);
    }
    session->caller = caller_new(context, provider);
    session->region_timer = loop_timer_new(loop, search_region, session);
    return session;
}

struct aws_session *aws_session_assume(struct aws_session *source, const char *role_arn, const char *external_id)
{
    struct aws_session *session = NEW(struct aws_session);
    struct sts_role role = {.arn = role_arn, .external_id = external_id};
    session->context = source->context;
    session->caller = caller_new(source->context, role_provider_new(source->caller, &role));
    session->region_timer = loop_timer_new(source->context->loop, search_region, session);
    return session;
}

void aws_session_free(struct aws_session *session)
{
    if (!session)
        return;
    loop_timer_free(session->region_timer);
    metadata_free(session->metadata);
    caller_free(session->caller);
    aws_settings_done(&session->own.settings);
    free(session->own.sts_region);
    free(session);
}

void aws_session_find_region(struct aws_session *session, aws_region_fn *done, void *context)
{
    session->region_done = done;
    session->region_context = context;
    loop_timer_start(session->region_timer, 0);
}

struct aws_context *aws_session_context(struct aws_session *session)
{
    return session->context;
}

struct credential_cache *aws_session_credentials(struct aws_session *session)
{
    return session->caller->credentials;
}
