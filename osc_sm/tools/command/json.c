#include "osc_sm/tools/command/json.h"

#include "osc_sm/tools/command/places.h"
#include "osc_sm/tools/command/text.h"

enum { FORMAT_VERSION = 1 };

static FILE *out;
static bool needs_comma;

// `key` is NULL in a list.
static void begin_value(const char *key)
{
    fputs(needs_comma ? "," : "", out);
    if (key)
        fprintf(out, "\"%s\":", key);
    needs_comma = true;
}

static void open_with(const char *key, const char *bracket)
{
    begin_value(key);
    fprintf(out, "%s%s", key ? "" : "\n", bracket);
    needs_comma = false;
}

static void close_with(const char *bracket)
{
    fputs(bracket, out);
    needs_comma = true;
}

static void text(const char *key, const char *value)
{
    begin_value(key);
    shmwin_print_json(out, value);
}

static void number(const char *key, uint64_t value)
{
    begin_value(key);
    fprintf(out, "%lu", value);
}

static void rank_or_null(const char *key, int rank)
{
    begin_value(key);
    fprintf(out, rank < 0 ? "null" : "%d", rank);
}

static void truth(const char *key, bool value)
{
    begin_value(key);
    fputs(value ? "true" : "false", out);
}

static void begin_file(FILE *file, const char *format)
{
    out = file;
    fputc('{', out);
    needs_comma = false;
    text("format", format);
    number("version", FORMAT_VERSION);
}

static void write_call(const char *place, const char *window, const struct shmwin_call_record *row)
{
    text("place", place);
    text("call", row->call);
    text("window", window);
    number("calls", row->calls);
    number("bytes", row->bytes);
    number("usual_bytes", shmwin_usual_bytes(row));
    number("ns", row->ns);
    number("queued_calls", row->queued_calls);
    number("queued_ns", row->queued_ns);
    number("waited_ns", row->waited_ns);
}

static void write_peers(const struct shmwin_journal *journal)
{
    open_with("peers", "[");
    for (const struct shmwin_peer_record *peer = journal->peer;
         peer < journal->peer + journal->peers; peer++) {
        if (!peer->operations && !peer->late_ns && !peer->lock_ns)
            continue;
        open_with(NULL, "{");
        rank_or_null("rank", (int)(peer - journal->peer));
        number("operations", peer->operations);
        number("bytes", peer->bytes);
        number("late_ns", peer->late_ns);
        number("lock_ns", peer->lock_ns);
        close_with("}");
    }
    close_with("]");
}

static void write_rank(const struct shmwin_journal *journal)
{
    open_with(NULL, "{");
    rank_or_null("rank", journal->rank);
    truth("finished", journal->has_ended);
    number("run_ns", journal->last_ns - journal->start_ns);
    open_with("places", "[");
    for (const struct shmwin_call_record *row = journal->row; row < journal->row + journal->rows;
         row++) {
        open_with(NULL, "{");
        write_call(shmwin_place_name(journal, row->site), shmwin_window_place(journal, row->window),
                   row);
        close_with("}");
    }
    close_with("]");
    write_peers(journal);
    close_with("}");
}

static void write_window(const struct shmwin_window_total *window)
{
    open_with(NULL, "{");
    text("place", window->place);
    text("call", window->sum.call);
    text("name", window->sum.name);
    number("ranks", window->ranks);
    number("opened", window->sum.opened);
    number("served", window->sum.served);
    number("bytes", window->sum.bytes);
    close_with("}");
}

static void write_advice(const struct shmwin_advice *advice)
{
    open_with(NULL, "{");
    text("cause", advice->cause);
    text("place", advice->place);
    rank_or_null("rank", advice->rank);
    number("ns", advice->ns);
    text("finding", advice->finding);
    text("remedy", advice->remedy);
    text("risk", advice->risk);
    close_with("}");
}

void shmwin_write_figures(FILE *file, const struct shmwin_totals *totals,
                          const struct shmwin_advice *advice, size_t count)
{
    begin_file(file, "shmwin-profile");
    number("status", (uint64_t)totals->gathered->status);
    number("run_ns", totals->run_ns);
    number("rma_ns", totals->rma_ns);
    number("dropped_calls", totals->dropped_calls);
    open_with("advice", "[");
    for (size_t i = 0; i < count; i++)
        write_advice(&advice[i]);
    close_with("]");
    open_with("windows", "[");
    for (size_t i = 0; i < totals->window_count; i++)
        write_window(&totals->windows[i]);
    close_with("]");
    open_with("places", "[");
    for (const struct shmwin_call_total *call = totals->calls;
         call < totals->calls + totals->call_count; call++) {
        open_with(NULL, "{");
        write_call(call->place, call->window->place, &call->sum);
        rank_or_null("waited_for", call->culprit);
        close_with("}");
    }
    close_with("]");
    open_with("ranks", "[");
    SHMWIN_FOR_EACH_JOURNAL(journal, totals->gathered)
    write_rank(journal);
    close_with("]}\n");
}

static void microseconds(const char *key, uint64_t ns)
{
    begin_value(key);
    fprintf(out, "%lu.%03lu", ns / 1000, ns % 1000);
}

// Epochs overlap, so each is a pair of asynchronous events.
static void write_event(const struct shmwin_journal *journal, const struct shmwin_event *event,
                        const char *phase, uint64_t at_ns)
{
    const struct shmwin_call_record *row = &journal->row[event->row];
    open_with(NULL, "{");
    text("name", row->call);
    text("cat", event->is_epoch ? "epoch" : "wait");
    text("ph", phase);
    rank_or_null("pid", journal->rank);
    number("tid", 0);
    microseconds("ts", at_ns);
    if (event->is_epoch)
        number("id",
               (uint64_t)journal->rank * SHMWIN_MOST_EVENTS + (uint64_t)(event - journal->event));
    else
        microseconds("dur", event->ns);
    open_with("args", "{");
    text("place", shmwin_place_name(journal, row->site));
    text("window", shmwin_window_place(journal, row->window));
    text("name", journal->window[row->window].name);
    rank_or_null(event->is_epoch ? "target" : "waited_for", event->rank);
    close_with("}}");
}

void shmwin_write_trace(FILE *file, const struct shmwin_gathered *gathered)
{
    uint64_t first = UINT64_MAX, dropped = 0;
    SHMWIN_FOR_EACH_JOURNAL(journal, gathered)
    {
        first = shmwin_min(first, journal->wall_start_ns);
        dropped += journal->dropped_events;
    }
    begin_file(file, "shmwin-trace");
    truth("truncated", dropped > 0);
    open_with("traceEvents", "[");
    SHMWIN_FOR_EACH_JOURNAL(journal, gathered)
    {
        begin_value(NULL);
        fprintf(
            out,
            "\n{\"name\":\"process_name\",\"ph\":\"M\",\"pid\":%d,\"args\":{\"name\":\"rank %d\"}}",
            journal->rank, journal->rank);
        for (const struct shmwin_event *event = journal->event;
             event < journal->event + journal->events; event++) {
            uint64_t start = event->start_ns - journal->start_ns + journal->wall_start_ns - first;
            write_event(journal, event, event->is_epoch ? "b" : "X", start);
            if (event->is_epoch)
                write_event(journal, event, "e", start + event->ns);
        }
    }
    close_with("]}\n");
}
