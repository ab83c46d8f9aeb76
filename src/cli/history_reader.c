#include "ekstagd/cli/history_reader.h"

#include "ekstagd/aws/timestamp.h"
#include "ekstagd/base/text.h"
#include "ekstagd/core/plan.h"
#include "ekstagd/io/json_records.h"

#include <ctype.h>
#include <string.h>

static const struct {
    const char *name, *meaning;
} gaps[GAP_COUNT] = {
    [GAP_DROPPED] = {"dropped", "events were lost from the log, so some changes may be missing"},
    [GAP_UNREADABLE] = {"unreadable", "a change is cut short, damaged, or has other text before it on its line"},
    [GAP_NO_IDS] = {"no_ids", "an older release logged a change to several resources without their ids"},
    [GAP_NO_DETAIL] = {"no_detail", "an older release logged a change without the launch flag and the ownership; the "
                                    "value goes back, an updated tag is left unowned, and a removed one may lack its "
                                    "flag"},
    [GAP_NO_TIME] = {"no_time", "an output does not say when its changes were made, so --since leaves it out"},
    [GAP_OTHER_OWNER] = {"other_owner", "a change was made under another owner; --owner selects that one"},
};

const char *gap_name(enum gap gap)
{
    return gaps[gap].name;
}

const char *gap_meaning(enum gap gap)
{
    return gaps[gap].meaning;
}

struct reader {
    struct history_reading *reading;
    size_t line;
    double time; /* of the last record that had one */
    enum {
        OUTPUT_UNKNOWN,
        OUTPUT_DATED,
        OUTPUT_UNDATED
    } output;        /* that the next entries are part of */
    bool recognised; /* some record was ekstagd's */
    bool has_output; /* of a command, if only with no change */
    bool planned;    /* some change was only planned */
};

static void note_gap(struct reader *reader, enum gap gap)
{
    if (reader->reading->gaps[gap].records++ == 0)
        reader->reading->gaps[gap].first_line = reader->line;
}

static const char *text_of(const json_t *record, const char *name)
{
    return json_string_value(json_object_get(record, name));
}

/* The journal has only text. */
static bool is_true(const json_t *record, const char *name)
{
    return json_is_true(json_object_get(record, name)) || str_eq(text_of(record, name), "true");
}

/* Moves the reader's time on. False if the record has none. */
static bool read_time(struct reader *reader, const json_t *record, const char *name)
{
    const json_t *time = json_object_get(record, name);
    if (json_is_real(time))
        reader->time = json_real_value(time);
    return json_is_real(time) ||
           (json_is_string(time) && timestamp_parse_rfc3339(json_string_value(time), &reader->time));
}

static bool read_place(const json_t *record, struct history_place *place)
{
    *place = (struct history_place){.account = text_of(record, "account"),
                                    .region = text_of(record, "region"),
                                    .cluster = text_of(record, "cluster"),
                                    .group = text_of(record, "group")};
    while (place->kind < KIND_COUNT && !str_eq(group_kind_name(place->kind), text_of(record, "kind")))
        place->kind++;
    while (place->type < RESOURCE_TYPE_COUNT && !str_eq(resource_type_name(place->type), text_of(record, "type")))
        place->type++;
    return place->account && place->region && place->cluster && place->group && place->kind < KIND_COUNT;
}

static bool is_unconfirmed(const json_t *record)
{
    return str_eq(text_of(record, "event"), "tag.unconfirmed");
}

static bool is_value(const char *text)
{
    return text && tag_text_is_valid(text, TAG_VALUE_LIMIT);
}

static bool read_reversal(const json_t *record, enum action action, struct reversal *reversal)
{
    const char *old = text_of(record, "old"), *new = action == ACTION_RELEASE ? old : text_of(record, "new");
    bool has_flag = json_object_get(record, "propagate_at_launch"), flag = is_true(record, "propagate_at_launch");
    bool has_old_flag = json_object_get(record, "old_propagate_at_launch");

    *reversal = (struct reversal){.key = text_of(record, "key"), .is_unconfirmed = is_unconfirmed(record)};
    if (action != ACTION_REMOVE)
        reversal->after = (struct tag_state){new, flag, action != ACTION_RELEASE, !has_flag};
    if (action != ACTION_ADD && has_old_flag)
        reversal->before = (struct tag_state){
            .value = old, .launch = is_true(record, "old_propagate_at_launch"), .owned = is_true(record, "old_owned")};
    else if (action != ACTION_ADD)
        reversal->before = (struct tag_state){old, flag, action == ACTION_REMOVE, !has_flag};

    return reversal->key && *reversal->key && tag_text_is_valid(reversal->key, TAG_KEY_LIMIT) &&
           (action == ACTION_ADD || is_value(old)) && (action == ACTION_REMOVE || is_value(new));
}

static void add_for(struct reader *reader, struct past_change change, const json_t *id)
{
    change.place.resource = json_string_value(id);
    if (change.place.resource)
        history_add(&reader->reading->history, change);
    else
        note_gap(reader, GAP_UNREADABLE);
}

static void read_change(struct reader *reader, const json_t *record, enum action action)
{
    const char *owner = text_of(record, "owner");
    const json_t *id = json_object_get(record, "resource"), *ids = json_object_get(record, "resources");
    struct past_change change = {.time = reader->time};
    if (owner && !str_eq(owner, reader->reading->owner)) {
        note_gap(reader, GAP_OTHER_OWNER);
    } else if (!read_place(record, &change.place) || !read_reversal(record, action, &change.reversal)) {
        note_gap(reader, GAP_UNREADABLE);
    } else if (!id && !json_is_array(ids)) {
        note_gap(reader, json_object_get(record, "count") ? GAP_NO_IDS : GAP_UNREADABLE);
    } else {
        if (!owner && (action == ACTION_UPDATE || (action == ACTION_REMOVE && change.reversal.before.launch_unknown)))
            note_gap(reader, GAP_NO_DETAIL);
        if (id)
            add_for(reader, change, id);
        for (size_t i = 0; i < json_array_size(ids); i++)
            add_for(reader, change, json_array_get(ids, i));
    }
}

static enum action action_of(const json_t *record, const char *member, const char *(*name_of)(enum action action))
{
    enum action action = 0;
    while (action < ACTION_COUNT && !str_eq(name_of(action), text_of(record, member)))
        action++;
    return action;
}

static void read_event(struct reader *reader, const json_t *record)
{
    enum action action = is_unconfirmed(record) ? action_of(record, "action", action_name)
                                                : action_of(record, "event", action_event_name);
    bool dated = read_time(reader, record, "time");
    reader->output = OUTPUT_UNKNOWN;
    reader->recognised |= dated;
    if (dated && reader->time < reader->reading->since)
        return;
    if (str_eq(text_of(record, "event"), "log.dropped"))
        note_gap(reader, GAP_DROPPED);
    else if (action < ACTION_COUNT && dated)
        read_change(reader, record, action);
    else if (action < ACTION_COUNT)
        note_gap(reader, GAP_UNREADABLE);
}

/* An output whose changes were made has their time. Older releases gave neither that nor the owner. */
static void read_entry(struct reader *reader, const json_t *entry)
{
    enum action action = action_of(entry, "action", action_name);
    if (action == ACTION_COUNT || !json_object_get(entry, "key"))
        return;
    if (reader->output == OUTPUT_UNDATED && json_object_get(entry, "owner")) {
        reader->planned = true;
        return;
    }
    reader->recognised = true;
    if (reader->output != OUTPUT_DATED && reader->reading->since > 0)
        note_gap(reader, GAP_NO_TIME);
    else if (reader->time >= reader->reading->since)
        read_change(reader, entry, action);
}

/* The journal gives a value with a control character as a list of its bytes. */
static json_t *journal_value(json_t *value)
{
    if (!json_is_integer(json_array_get(value, 0)))
        return json_incref(value);
    CLEANUP(buf_done) struct buf text = {0};
    for (size_t i = 0; i < json_array_size(value); i++)
        buf_putc(&text, (char)json_integer_value(json_array_get(value, i)));
    return json_string(text.data);
}

static void read_journal_entry(struct reader *reader, json_t *entry, const char *microseconds)
{
    /* Under --log-format json, the journal has the line as its message. */
    const char *message = text_of(entry, "MESSAGE");
    json_auto_t *event = message && *message == '{' ? json_loads(message, 0, NULL) : NULL;
    if (!event)
        event = json_pack("{sf}", "time", (double)strtoull(microseconds, NULL, 10) / 1e6);

    const char *name;
    json_t *value;
    json_object_foreach (entry, name, value) {
        AUTO_FREE char *own_name = xstrdup(str_after(name, "EKSTAGD_"));
        for (char *letter = own_name; letter && *letter; letter++)
            *letter = (char)tolower((unsigned char)*letter);
        if (own_name)
            json_object_set_new(event, own_name, journal_value(value));
    }

    /* journald has a rate limit, and journalctl gives null for a long field unless it has --all. */
    if (json_object_get(entry, "N_DROPPED"))
        json_object_set_new(event, "event", json_string("log.dropped"));
    if (text_of(event, "event"))
        read_event(reader, event);
    else if (json_is_null(json_object_get(entry, "MESSAGE")) && read_time(reader, event, "time") &&
             reader->time >= reader->reading->since)
        note_gap(reader, GAP_UNREADABLE);
}

static void read_list(struct reader *reader, const json_t *entries)
{
    for (size_t i = 0; i < json_array_size(entries); i++)
        read_entry(reader, json_array_get(entries, i));
}

static bool on_record(void *context, json_t *record, size_t line, struct error *error)
{
    struct reader *reader = context;
    reader->line = line;
    const char *microseconds = text_of(record, "__REALTIME_TIMESTAMP");
    if (microseconds) {
        read_journal_entry(reader, record, microseconds);
    } else if (text_of(record, "event")) {
        read_event(reader, record);
    } else if (json_is_array(json_object_get(record, "changes"))) {
        reader->output = read_time(reader, record, "applied_at") ? OUTPUT_DATED : OUTPUT_UNDATED;
        reader->has_output = true;
        read_list(reader, json_object_get(record, "changes"));
        read_list(reader, json_object_get(record, "released"));
    } else {
        read_entry(reader, record);
    }
    return reader->reading->history.changes.len <= reader->reading->change_limit ||
           error_set(error, "it has more than %zu changes; narrow the span with --since",
                     reader->reading->change_limit);
}

static void on_other(void *context, const char *text, size_t line)
{
    static const char *const signs[] = {"\"event\":\"tag.", "\"EKSTAGD_EVENT\":\"tag.", "{\"action\": \""};
    struct reader *reader = context;
    reader->line = line;
    bool is_change = false;
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        is_change |= strstr(text, signs[i]) != NULL;
    if (is_change)
        note_gap(reader, GAP_UNREADABLE);
}

bool history_read(FILE *input, struct history_reading *reading, struct error *error)
{
    struct reader reader = {.reading = reading};
    const struct json_record_visitor visitor = {on_record, on_other, &reader};
    if (!json_records_read(input, HISTORY_LINE_LIMIT_MIB, &visitor, error))
        return false;
    history_sum_up(&reading->history);
    if (reader.recognised || (reader.has_output && !reader.planned) || reading->gaps[GAP_UNREADABLE].records > 0)
        return true;
    if (reader.planned)
        return error_set(error, "it is the output of a plan or a dry run, whose changes were not made");
    return error_set(error, "it has no JSON log or JSON output of ekstagd; one that is text, compressed or UTF-16 "
                            "cannot be read");
}
