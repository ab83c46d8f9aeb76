#include "ekstagd/reconcile/sources.h"

#include "ekstagd/base/text.h"
#include "ekstagd/core/autoscaler.h"
#include "ekstagd/core/needs.h"

#include <math.h>

void sources_init(struct sources *sources, struct inventory *inventory, struct cluster *cluster, const char *nodegroup,
                  struct mark *mark)
{
    *sources = (struct sources){.inventory = inventory, .cluster = cluster, .mark = mark};
    if (!nodegroup)
        return;
    sources->description = description_open(&inventory->nodegroups, (struct eks_names){cluster->name, nodegroup});
    poll_watch(&sources->description->poll, &sources->description_watcher, mark);
}

void sources_unbuild(struct sources *sources)
{
    sources->built = false;
    hints_done(&sources->hints);
    desired_done(&sources->desired);
    desired_done(&sources->running_desired);
    if (sources->variants)
        variants_done(sources->variants);
    free(TAKE(sources->variants));
}

static void watch_instance_types(struct sources *sources, struct strvec names)
{
    /* The new ones come first, so that a type which stays is not read again. */
    struct instance_types *types = &sources->inventory->instance_types;
    __typeof__(sources->instance_types) before = TAKE(sources->instance_types);
    for (size_t i = 0; i < names.len; i++)
        VEC_PUSH(&sources->instance_types);
    for (size_t i = 0; i < names.len; i++)
        instance_types_watch(types, names.items[i], &sources->instance_types.items[i].watcher, sources->mark);
    VEC_EACH (source, &before)
        instance_types_watch(types, NULL, &source->watcher, NULL);
    VEC_FREE(&before);
    sources_unbuild(sources);
}

static void watch_objects(struct sources *sources, unsigned kinds)
{
    if (kinds && !sources->objects)
        sources->objects = NEW(struct object_sources);
    for (enum object_kind kind = 0; sources->objects && kind < OBJECT_KIND_COUNT; kind++)
        object_lists_watch(sources->cluster, kind, kinds & OBJECT_BIT(kind), &sources->objects->lists[kind].watcher,
                           sources->mark);
    if (!kinds && sources->objects) {
        object_done(&sources->objects->agreed);
        free(TAKE(sources->objects));
    }
}

void sources_done(struct sources *sources)
{
    watch_objects(sources, 0);
    watch_instance_types(sources, (struct strvec){0});
    sources_unbuild(sources);
    templates_watch(&sources->inventory->templates, NULL, &sources->named_template.watcher, NULL);
    templates_watch(&sources->inventory->templates, NULL, &sources->template_copy.watcher, NULL);
    cluster_unwatch(sources->cluster, &sources->cluster_tags.watcher);
    account_policy_watch(&sources->inventory->account_policy, false, &sources->tag_policy.watcher, NULL);
    poll_watch(NULL, &sources->description_watcher, NULL);
    description_close(sources->description);
}

const struct nodegroup *sources_nodegroup(const struct sources *sources)
{
    static const struct nodegroup none;
    return sources->description ? &sources->description->nodegroup : &none;
}

static void wait_for(struct watcher *watcher, struct source_report *report)
{
    watcher->waiting = true;
    if (report->state == SOURCES_READY)
        report->state = SOURCES_READING;
}

/* Waits for it, but not for long. */
static void wait_for_optional(struct optional_source *source, double patience, struct source_report *report)
{
    const struct poll *poll = source->watcher.poll;
    double now = env_now(poll->env);
    source->watcher.waiting = true;
    if (now + TIMER_SLACK >= poll->began + patience) {
        source->given_up_at = now;
        return;
    }
    wait_for(&source->watcher, report);
    report->patient_until = fmin(report->patient_until, poll->began + patience);
}

static bool is_unread(const struct optional_source *source)
{
    const struct poll *poll = source->watcher.poll;
    return poll && (poll->error || poll->read_at == 0 || poll->ended < source->given_up_at);
}

/* Neither read, nor failed, nor given up on. */
static bool is_still_to_come(const struct optional_source *source)
{
    const struct poll *poll = source->watcher.poll;
    return poll && poll->ended == 0 && source->given_up_at < poll->began;
}

static void gather_description(struct sources *sources, const struct source_request *request,
                               struct source_report *report)
{
    enum poll_state state = poll_state(&sources->description->poll, request->since);
    if (state == POLL_WANTED) {
        description_request(sources->description, request->priority);
        sources->description_watcher.waiting = true;
    }
    report->state = state == POLL_GOOD ? SOURCES_READY : state == POLL_WANTED ? SOURCES_DESCRIBING : SOURCES_FAILED;
}

static const struct template_ref *template_named(const struct sources *sources, const struct source_request *request)
{
    const struct nodegroup *nodegroup = sources_nodegroup(sources);
    if (!request->policy->sources[SOURCE_HINTS].enabled && !request->has_launch_tags)
        return NULL;

    /* A node group that is being deleted may outlive its template. */
    return !sources->description ? request->asg_template : nodegroup->deleting ? NULL : &nodegroup->template;
}

bool sources_may_have_template(const struct sources *sources)
{
    const struct template_ref *ref = &sources_nodegroup(sources)->template;
    return !sources->description || ref->id || ref->name;
}

struct template_gift sources_gift(const struct sources *sources)
{
    if (sources->template && !sources->template_unread)
        return (struct template_gift){GIFT_KNOWN, .tags = &sources->template->facts.tags[RESOURCE_INSTANCE]};
    bool has_none = !sources_may_have_template(sources) || (!sources->template && sources->has_launch_tags);
    return (struct template_gift){.state = has_none ? GIFT_NONE : GIFT_UNREAD};
}

static struct optional_source *template_source(struct sources *sources)
{
    return sources->template_copy.watcher.poll ? &sources->template_copy : &sources->named_template;
}

static void gather_template(struct sources *sources, const struct source_request *request, struct source_report *report)
{
    struct templates *templates = &sources->inventory->templates;
    struct template_version *named =
        templates_watch(templates, template_named(sources, request), &sources->named_template.watcher, sources->mark);
    struct template_version *copy =
        templates_watch(templates, named && template_is_gone(named) ? request->asg_template : NULL,
                        &sources->template_copy.watcher, sources->mark);
    struct template_version *in_use = copy ? copy : named;
    report->template_swapped = in_use != sources->template;
    sources->template = in_use;
    sources->has_launch_tags = request->has_launch_tags;
    bool has_rivals = !sources->description && request->asg_template && request->asg_template->has_rivals;
    if (has_rivals != sources->template_has_rivals)
        sources_unbuild(sources);
    sources->template_has_rivals = has_rivals;

    /* While the description is awaited, one that is known need not be read yet. */
    double since = report->state == SOURCES_READY ? request->since : 0;
    if (in_use && template_gather(in_use, since, request->priority) == POLL_WANTED)
        wait_for_optional(template_source(sources), request->patience, report);
}

static const char *const *keys_of_hardware(const struct sources *sources)
{
    return hints_keys_of_hardware(sources->description ? sources_nodegroup(sources) : NULL,
                                  sources->template ? &sources->template->facts : NULL);
}

static bool wants_hardware(const struct sources *sources, const struct policy *policy)
{
    const struct source_policy *hints = &policy->sources[SOURCE_HINTS];
    if (!hints->enabled)
        return false;
    for (const char *const *key = keys_of_hardware(sources); *key; key++)
        if (source_admits(hints, *key) && !policy_has_extra_tag(policy, *key))
            return true;
    return sources->inventory->env->options->mode.audits;
}

static void gather_instance_types(struct sources *sources, const struct source_request *request,
                                  struct source_report *report)
{
    struct strvec names = {0};
    if (wants_hardware(sources, request->policy))
        names = hints_instance_types(template_named(sources, request),
                                     sources->template ? &sources->template->facts : NULL);

    bool same = names.len == sources->instance_types.len;
    for (size_t i = 0; same && i < names.len; i++)
        same = str_eq(names.items[i], instance_type_of(&sources->instance_types.items[i].watcher)->name);
    if (!same)
        watch_instance_types(sources, names);
    VEC_EACH (source, &sources->instance_types)
        if (poll_state(source->watcher.poll, 0) == POLL_WANTED)
            wait_for_optional(source, request->patience, report);
}

static bool any_instance_type(const struct sources *sources, bool (*test)(const struct optional_source *))
{
    VEC_EACH (source, &sources->instance_types)
        if (test(source))
            return true;
    return false;
}

static void add_hardware_hints(struct sources *sources, const struct template_facts *facts)
{
    struct hardware least = {0};
    VEC_EACH (source, &sources->instance_types) {
        const struct hardware own = instance_type_of(&source->watcher)->hardware;
        least = source == sources->instance_types.items ? own : hardware_least(least, own);
    }
    bool is_known = sources->instance_types.len > 0 && !sources->instance_types_unread;
    hints_add_hardware(sources->description ? sources_nodegroup(sources) : NULL, facts, is_known ? &least : NULL,
                       &sources->hints);
}

/* A loss that has been cleared waits for a cluster that is known to be slow. */
static double patience_with(const struct poll *description, const struct source_request *request)
{
    double last_read_took = description->ended - description->read_at;
    return request->has_cleared_losses ? fmax(PATIENCE, 2 * last_read_took) : PATIENCE;
}

static void gather_cluster(struct sources *sources, const struct source_request *request, struct source_report *report)
{
    struct cluster *cluster = sources->cluster;
    if (!request->needs_cluster_pause && !cluster->pauses_every_kind) {
        cluster_unwatch(cluster, &sources->cluster_tags.watcher);
        return;
    }
    poll_watch(&cluster->description, &sources->cluster_tags.watcher, sources->mark);
    enum poll_state state = poll_state(&cluster->description, request->since);
    if (state == POLL_WANTED)
        cluster_describe(cluster);
    if (state == POLL_FAILED && request->needs_cluster_pause)
        report->state = SOURCES_FAILED;
    else if (state == POLL_WANTED && request->needs_cluster_pause)
        wait_for(&sources->cluster_tags.watcher, report);
    else if (state == POLL_WANTED)
        wait_for_optional(&sources->cluster_tags, patience_with(&cluster->description, request), report);
}

static void gather_objects(struct sources *sources, const struct source_request *request, struct source_report *report)
{
    const struct policy *policy = request->policy;
    watch_objects(sources, needs_objects(request->kind, policy->running, policy->mapped_reads));
    for (enum object_kind kind = 0; sources->objects && kind < OBJECT_KIND_COUNT; kind++) {
        struct optional_source *source = &sources->objects->lists[kind];
        struct object_list *list = source->watcher.poll ? object_lists_find(sources->cluster, kind) : NULL;
        if (list && !sources->built)
            object_list_follow_rules(list);

        /* Such a group waits for the cluster's description in any case. */
        if (list && sources->cluster->description.read_at > 0 && poll_state(&list->poll, 0) == POLL_WANTED) {
            object_list_read(list);
            wait_for_optional(source, request->patience, report);
        }
    }
}

static unsigned lists_that(const struct sources *sources, bool (*test)(const struct optional_source *))
{
    unsigned kinds = 0;
    for (enum object_kind kind = 0; sources->objects && kind < OBJECT_KIND_COUNT; kind++)
        kinds |= test(&sources->objects->lists[kind]) ? OBJECT_BIT(kind) : 0;
    return kinds;
}

static bool has_failed(const struct optional_source *source)
{
    return source->watcher.poll && source->watcher.poll->error;
}

/* Once it has been read, a failure leaves it as it was. */
static void gather_tag_policy(struct sources *sources, const struct source_request *request,
                              struct source_report *report)
{
    struct account_policy *policy = &sources->inventory->account_policy;
    const struct env *env = sources->inventory->env;
    bool is_wanted = env->config->tag_policy && !env->options->mode.purge && !env->options->mode.undo;
    account_policy_watch(policy, is_wanted, &sources->tag_policy.watcher, sources->mark);
    if (is_wanted && policy->poll.ended == 0)
        wait_for_optional(&sources->tag_policy, request->patience, report);
}

static bool build(struct sources *sources, const struct source_request *request)
{
    static const struct tagset no_tags;
    const struct env *env = sources->inventory->env;
    const struct policy *policy = request->policy;
    const struct template_facts *facts =
        sources->template && !sources->template_unread ? &sources->template->facts : NULL;
    const struct desired_sources known = {
        .nodegroup = sources_nodegroup(sources),
        .cluster_tags = sources->cluster_tags_unread ? &no_tags : &sources->cluster->tags,
        .hints = &sources->hints.tags,
        .metadata_tags = group_kind_row(request->kind)->launches_own_template && facts && facts->metadata_tags,
        .mapping = {.tags = {[FROM_TAG] = &sources_nodegroup(sources)->tags,
                             [FROM_LABEL] = &sources_nodegroup(sources)->labels,
                             [FROM_CLUSTER_TAG] = &sources->cluster->tags},
                    .unreadable = sources->cluster_tags_unread ? FROM_BIT(FROM_CLUSTER_TAG) : 0,
                    .template_tags = facts ? &facts->tags[RESOURCE_INSTANCE] : NULL,
                    .placeholders = env_placeholders(env, sources->cluster->name, request->name),
                    .tag_policy = sources->tag_policy.watcher.poll ? &sources->inventory->account_policy.rules : NULL},
    };
    if (policy->sources[SOURCE_HINTS].enabled && !sources->template_unread)
        hints_build(request->name, sources->description ? known.nodegroup : NULL, facts, &sources->hints);
    if (policy->sources[SOURCE_HINTS].enabled && sources->template_has_rivals)
        hints_drop_counts(&sources->hints);
    if (wants_hardware(sources, policy) && !sources->template_unread)
        add_hardware_hints(sources, facts);
    if (!desired_build_unplanned(policy, request->protection, &known, &sources->desired))
        return false;
    if (policy->running)
        desired_for_running(&sources->desired, kind_has_resource(request->kind, RESOURCE_ASG),
                            &sources->running_desired);
    sources->known = known;
    sources->known.mapping.keeps_fallback = sources->template_unread;
    if ((policy->mapped_reads & FROM_RESOURCE) || request->kind == KIND_CLUSTER)
        sources->variants = NEW(struct variants);
    sources->builds++;
    return true;
}

static void take_changes(struct sources *sources, struct source_report *report)
{
    bool template_unread = is_unread(template_source(sources)), cluster_tags_unread = is_unread(&sources->cluster_tags);
    bool instance_types_unread = any_instance_type(sources, is_unread);
    bool described = TAKE(sources->description_watcher.changed);
    report->own_news = described && sources->built;
    report->shared_news = TAKE(sources->cluster_tags.watcher.changed);
    report->shared_news |= TAKE(sources->named_template.watcher.changed);
    report->shared_news |= TAKE(sources->template_copy.watcher.changed);
    report->shared_news |= TAKE(sources->tag_policy.watcher.changed);
    sources->tag_policy_unread = sources->tag_policy.watcher.poll && sources->tag_policy.watcher.poll->read_at == 0;
    if (described || report->shared_news || template_unread != sources->template_unread ||
        instance_types_unread != sources->instance_types_unread || cluster_tags_unread != sources->cluster_tags_unread)
        sources_unbuild(sources);
    if (sources->objects && sources->objects->unread != lists_that(sources, is_unread)) {
        sources->objects->unread = lists_that(sources, is_unread);
        sources_unbuild(sources);
    }
    sources->template_unread = template_unread;
    sources->instance_types_unread = instance_types_unread;
    sources->cluster_tags_unread = cluster_tags_unread;
}

struct source_report sources_gather(struct sources *sources, const struct source_request *request)
{
    struct source_report report = {.patient_until = INFINITY};
    if (sources->description)
        gather_description(sources, request, &report);
    if (report.state != SOURCES_FAILED) {
        gather_template(sources, request, &report);
        gather_instance_types(sources, request, &report);
        gather_cluster(sources, request, &report);
    }
    gather_objects(sources, request, &report);
    gather_tag_policy(sources, request, &report);
    take_changes(sources, &report);

    bool is_complete = (!sources->description || sources->description->poll.read_at > 0) &&
                       !is_still_to_come(template_source(sources)) && !any_instance_type(sources, is_still_to_come) &&
                       !is_still_to_come(&sources->cluster_tags) && !is_still_to_come(&sources->tag_policy) &&
                       !lists_that(sources, is_still_to_come) &&
                       !(request->needs_cluster_pause && sources->cluster_tags_unread);
    sources->account_unknown = false;
    if (report.state != SOURCES_FAILED && is_complete && !sources->built)
        sources->account_unknown = !(sources->built = build(sources, request));
    if (sources->account_unknown)
        report.state = SOURCES_FAILED;
    if (report.state == SOURCES_FAILED || !is_complete)
        sources_unbuild(sources);
    return report;
}

bool sources_are_partial(const struct sources *sources)
{
    return sources->template_unread || sources->instance_types_unread || sources->cluster_tags_unread ||
           sources->tag_policy_unread;
}

static bool hints_could_give(const struct sources *sources, const struct policy *policy, const char *key)
{
    if (sources->instance_types_unread && is_one_of(key, keys_of_hardware(sources)))
        return true;
    const char *name;
    enum autoscaler_section section = autoscaler_read_key(key, &name);
    return sources->template_unread && policy->sources[SOURCE_HINTS].enabled && section != SECTION_NONE &&
           section != SECTION_OPTION;
}

bool sources_could_give(const struct sources *sources, const struct policy *policy, const char *key)
{
    const struct source_policy *cluster_tags = &policy->sources[SOURCE_CLUSTER_TAGS];
    const char *name = str_after(key, cluster_tags->prefix);
    return (sources->cluster_tags_unread && cluster_tags->enabled && name && source_admits(cluster_tags, name)) ||
           hints_could_give(sources, policy, key) || tagset_find(&sources->desired.undecided, key);
}

bool sources_could_overrule(const struct sources *sources, const struct policy *policy, enum group_kind kind,
                            const struct desired_tag *tag)
{
    bool may_break_launches = sources->template_unread && group_kind_row(kind)->launches_own_template && tag->launch &&
                              !key_suits_instance_metadata(tag->key);
    return may_break_launches || (sources->tag_policy_unread && tag->launch) ||
           (tag->is_default && sources_could_give(sources, policy, tag->key)) ||
           (tag->source > SOURCE_HINTS && hints_could_give(sources, policy, tag->key));
}

const struct error *sources_error(const struct sources *sources)
{
    static const struct error unknown_account = {.code = "UnknownAccount",
                                                 .message = "no reply has shown the account, which ${account} needs"};
    if (sources->description && sources->description->poll.error)
        return sources->description->poll.error;
    if (sources->account_unknown)
        return &unknown_account;
    VEC_EACH (source, &sources->instance_types) {
        /* An audit has a note for that. */
        const struct error *error = source->watcher.poll->error;
        if (error && !(sources->inventory->env->options->mode.audits && error->kind == ERROR_DENIED))
            return error;
    }
    return sources->template ? sources->template->poll.error : NULL;
}

bool sources_have_failed(const struct sources *sources)
{
    return sources_error(sources) || sources->tag_policy_unread || lists_that(sources, has_failed) ||
           (sources->cluster_tags.watcher.poll && sources->cluster->description.error);
}
