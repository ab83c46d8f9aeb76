#include "ekstagd/base/text.h"
#include "sim/clock.h"
#include "sim/promises.h"
#include "sim/services.h"

#include <stdio.h>

#define TAGS_PER_CALL 25

static const char *tag_list(const struct request *request)
{
    return request->dialect == DIALECT_EC2 ? "Tag" : "Tags.member";
}

static void apply_tag(struct write *write, const char *name, const char *text, bool launch)
{
    if (str_eq(name, MARKER_KEY)) {
        snprintf(write->after.marker, MARKER_SIZE, "%s", text ? text : "");
        return;
    }
    enum key key = key_named(name);
    enum value value = key < KEY_COUNT && text ? value_named(key, text) : ABSENT;
    if (key == KEY_COUNT || value == VALUE_COUNT)
        broken("not owned: a write of %s, which ekstagd never sets", name);
    write->keys[key] = true;
    write->after.values[key] = (uint8_t)value;
    write->after.launch[key] = launch;
}

static void apply_call(const struct request *request, struct thing *thing, bool partly)
{
    const char *list = tag_list(request), *name;
    struct write write = {.process = request->process, .partial = partly, .after = thing->tags};
    CLEANUP(buf_done) struct buf applied = {0};
    unsigned count = 0;
    while ((name = request_get(request, "%s.%u.Key", list, count + 1))) {
        const char *value = request_get(request, "%s.%u.Value", list, ++count);
        if (partly && chance(0.5))
            continue;
        apply_tag(&write, name, value, str_eq(request_get(request, "%s.%u.PropagateAtLaunch", list, count), "true"));
        buf_printf(&applied, " %s=%s", name, value ? value : "(removed)");
    }
    trace("process %u writes to %s:%s", request->process, thing->id, buf_str(&applied));
    if (count == 0 || count > TAGS_PER_CALL)
        broken("limit: a call with %u tags", count);
    promises_check_write(thing, &write);
}

static const char *resource_id(const struct request *request, unsigned index)
{
    if (request->dialect == DIALECT_EC2)
        return request_get(request, "ResourceId.%u", index + 1);
    return index == 0 ? request_get(request, "Tags.member.1.ResourceId") : NULL;
}

void note_failed_write(const struct request *request)
{
    const char *id, *value;
    for (unsigned i = 0; (id = resource_id(request, i)); i++) {
        struct thing *thing = cloud_find(id);
        for (unsigned k = 1; thing && (value = request_get(request, "%s.%u.Value", tag_list(request), k)); k++) {
            enum key key = key_named(request_get(request, "%s.%u.Key", tag_list(request), k));
            if (key < KEY_COUNT)
                thing->attempted_at[key][value_named(key, value)] = clock_now();
        }
    }
}

void answer_write(const struct request *request, struct http_reply *reply, bool partly)
{
    const char *id;
    for (unsigned i = 0; (id = resource_id(request, i)); i++) {
        if (cloud_find(id))
            continue;
        AUTO_FREE char *message = xasprintf("%s not found", id);
        request_refuse(request, reply, 400,
                       request->dialect == DIALECT_EC2 ? "InvalidInstanceID.NotFound" : "ValidationError", message);
        return;
    }
    for (unsigned i = 0; (id = resource_id(request, i)); i++)
        apply_call(request, cloud_find(id), partly);
    buf_printf(&reply->body, "<%sResponse/>", request_get(request, "Action"));
}
