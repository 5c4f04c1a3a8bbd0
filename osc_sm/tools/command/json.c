// The keys "place" and "places" stand for call sites.
#include "osc_sm/tools/command/json.h"

#include "osc_sm/tools/command/call_sites.h"
#include "osc_sm/tools/command/text.h"
#include "shmem/memory/huge.h"

#include <err.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

enum { FORMAT_VERSION = 1, LONGEST_CHARACTER = 4, STYLE = JSON_COMPACT | JSON_REAL_PRECISION(15) };

static void need(bool has_memory)
{
    if (!has_memory)
        errx(EXIT_FAILURE, "there is no memory to write the profile");
}

// The bytes of the UTF-8 character that begins here, or 0. Jansson refuses what is not UTF-8.
static size_t character_bytes(const char *at)
{
    for (size_t bytes = 1; bytes <= LONGEST_CHARACTER && at[bytes - 1]; bytes++) {
        json_t *character = json_stringn(at, bytes);
        bool is_valid = character != NULL;
        json_decref(character);
        if (is_valid)
            return bytes;
    }
    return 0;
}

// The names of files and windows may hold any bytes. Those that are not UTF-8 become U+FFFD.
static json_t *text(const char *value)
{
    json_t *string = json_string(value);
    if (string)
        return string;
    char *mended = malloc(3 * strlen(value) + 1), *end = mended;
    need(mended);
    for (size_t bytes; *value; value += bytes ? bytes : 1)
        end = (bytes = character_bytes(value)) ? mempcpy(end, value, bytes) : stpcpy(end, "\ufffd");
    string = json_stringn(mended, (size_t)(end - mended));
    free(mended);
    return string;
}

static json_t *number(uint64_t value)
{
    return json_integer((json_int_t)value);
}

static json_t *rank_or_null(int rank)
{
    return rank < 0 ? json_null() : json_integer(rank);
}

// These two take over `value`, and return it.
static json_t *set(json_t *object, const char *key, json_t *value)
{
    need(json_object_set_new(object, key, value) == 0);
    return value;
}

static json_t *append(json_t *array, json_t *value)
{
    need(json_array_append_new(array, value) == 0);
    return value;
}

// A failed write shows in the file's error flag.
static void write_and_drop(FILE *file, json_t *value, size_t flags)
{
    need(value);
    json_dumpf(value, file, STYLE | flags);
    json_decref(value);
}

static json_t *heading(const char *format)
{
    return json_pack("{s:s, s:i}", "format", format, "version", FORMAT_VERSION);
}

static json_t *of_call(const struct shmwin_call_total *total)
{
    const struct shmwin_call_record *row = &total->sum;
    json_t *call = json_object();
    set(call, "place", text(total->site));
    set(call, "call", text(row->call));
    set(call, "calls", number(row->calls));
    set(call, "ns", number(row->ns));
    set(call, "waited_ns", number(row->waited_ns));
    if (row->kind == SHMWIN_ROW_COLLECTIVE)
        return call;
    set(call, "window", text(total->window->site ? total->window->site : ""));
    set(call, "bytes", number(row->bytes));
    set(call, "usual_bytes", number(shmwin_usual_bytes(row)));
    set(call, "queued_calls", number(row->queued_calls));
    set(call, "queued_ns", number(row->queued_ns));
    return call;
}

static void set_calls(json_t *object, const struct shmwin_totals *totals, bool with_culprits)
{
    json_t *one_sided = set(object, "places", json_array()),
           *collectives = set(object, "collectives", json_array());
    for (const struct shmwin_call_total *total = totals->calls;
         total < totals->calls + totals->call_count; total++) {
        json_t *call = append(total->sum.kind == SHMWIN_ROW_COLLECTIVE ? collectives : one_sided,
                              of_call(total));
        if (with_culprits)
            set(call, "waited_for", rank_or_null(total->culprit));
    }
}

static json_t *of_peers(const struct shmwin_journal *journal)
{
    json_t *peers = json_array();
    for (uint32_t rank = 0; rank < journal->peers; rank++) {
        const struct shmwin_peer_record *record = &journal->peer[rank];
        if (!record->operations && !record->late_ns && !record->lock_ns)
            continue;
        json_t *peer = append(peers, json_object());
        set(peer, "rank", number(rank));
        set(peer, "operations", number(record->operations));
        set(peer, "bytes", number(record->bytes));
        set(peer, "late_ns", number(record->late_ns));
        set(peer, "lock_ns", number(record->lock_ns));
    }
    return peers;
}

static json_t *of_rank(const struct shmwin_journal *journal)
{
    json_t *rank = json_object();
    set(rank, "rank", rank_or_null(journal->rank));
    set(rank, "finished", json_boolean(journal->has_ended));
    set(rank, "run_ns", number(shmwin_run_ns(journal)));
    set_calls(rank, shmwin_totals_of_rank(journal), false);
    set(rank, "peers", of_peers(journal));
    return rank;
}

static json_t *of_pages(const struct shmwin_page_record *sum)
{
    if (!sum->window_bytes)
        return json_null();
    json_t *pages = json_object();
    set(pages, "fault_ns", number(sum->all_fault_ns));
    set(pages, "page_bytes", number(sum->page_bytes));
    set(pages, "reason", text(shmwin_explain_pages(sum->reason).cause));
    set(pages, "bytes", number(sum->bytes));
    set(pages, "huge_bytes", number(sum->huge_bytes));
    set(pages, "touched_bytes", number(sum->touched_bytes));
    set(pages, "used_bytes", number(sum->used_bytes));
    set(pages, "remote_bytes", number(sum->remote_bytes));
    json_t *nodes = set(pages, "numa_nodes", json_array());
    for (size_t i = 0; i < SHMWIN_MOST_NUMA_NODES; i++) {
        if (!sum->used_on_node[i] && !sum->users_on_node[i])
            continue;
        json_t *node = append(nodes, json_object());
        set(node, "node", number(i));
        set(node, "used_bytes", number(sum->used_on_node[i]));
        set(node, "users", number(sum->users_on_node[i]));
    }
    return pages;
}

static json_t *of_window(const struct shmwin_window_total *total)
{
    json_t *window = json_object();
    set(window, "place", text(total->site));
    set(window, "call", text(total->sum.call));
    set(window, "name", text(total->sum.name));
    set(window, "ranks", number(total->ranks));
    set(window, "opened", number(total->sum.opened));
    set(window, "served", number(total->sum.served));
    set(window, "bytes", number(total->sum.bytes));
    set(window, "pages", of_pages(&total->sum.pages));
    return window;
}

static json_t *of_advice(const struct shmwin_advice *given)
{
    json_t *advice = json_object();
    set(advice, "cause", text(given->cause));
    set(advice, "place", text(given->site));
    set(advice, "rank", rank_or_null(given->rank));
    set(advice, "ns", number(given->ns));
    set(advice, "finding", text(given->finding));
    set(advice, "remedy", text(given->remedy));
    set(advice, "risk", text(given->risk));
    return advice;
}

void shmwin_write_figures(FILE *file, const struct shmwin_totals *totals,
                          const struct shmwin_advice *advice, size_t count)
{
    json_t *figures = heading("shmwin-profile");
    set(figures, "status", json_integer(totals->gathered->status));
    set(figures, "run_ns", number(totals->run_ns));
    set(figures, "rma_ns", number(totals->rma_ns));
    set(figures, "collective_ns", number(totals->collective_ns));
    set(figures, "dropped_calls", number(totals->dropped_calls));
    json_t *list = set(figures, "missing_ranks", json_array());
    for (size_t rank = 0; rank < totals->gathered->count; rank++)
        if (!totals->gathered->journals[rank])
            append(list, number(rank));
    list = set(figures, "advice", json_array());
    for (size_t i = 0; i < count; i++)
        append(list, of_advice(&advice[i]));
    list = set(figures, "windows", json_array());
    for (size_t i = 0; i < totals->window_count; i++)
        append(list, of_window(&totals->windows[i]));
    set_calls(figures, totals, true);
    list = set(figures, "ranks", json_array());
    SHMWIN_FOR_EACH_JOURNAL(journal, totals->gathered)
    append(list, of_rank(journal));
    write_and_drop(file, figures, 0);
    fputc('\n', file);
}

static json_t *microseconds(uint64_t ns)
{
    return json_real((double)ns / 1000);
}

static json_t *of_event(const struct shmwin_journal *journal, const struct shmwin_event *record,
                        const char *phase, uint64_t at_ns)
{
    const struct shmwin_call_record *row = &journal->row[record->row];
    json_t *event = json_pack("{s:o, s:s, s:s, s:i, s:i, s:o}", "name", text(row->call), "cat",
                              record->is_epoch ? "epoch" : "wait", "ph", phase, "pid",
                              journal->rank, "tid", 0, "ts", microseconds(at_ns));
    if (record->is_epoch)
        set(event, "id",
            json_integer((json_int_t)journal->rank * SHMWIN_MOST_EVENTS +
                         (record - journal->event)));
    else
        set(event, "dur", microseconds(record->ns));
    json_t *arguments = set(event, "args", json_object());
    set(arguments, "place", text(shmwin_site_name(journal, row->site)));
    bool has_window = row->window != SHMWIN_NO_WINDOW;
    set(arguments, "window", text(has_window ? shmwin_window_site(journal, row->window) : ""));
    set(arguments, "name", text(has_window ? journal->window[row->window].name : ""));
    set(arguments, record->is_epoch ? "target" : "waited_for", rank_or_null(record->rank));
    return event;
}

// Epochs overlap, so each is a pair of asynchronous events.
static json_t *of_events(const struct shmwin_journal *journal, uint64_t first_wall_ns)
{
    json_t *events =
        json_pack("[{s:s, s:s, s:i, s:{s:s}}]", "name", "process_name", "ph", "M", "pid",
                  journal->rank, "args", "name", shmwin_text("rank %d", journal->rank));
    for (const struct shmwin_event *event = journal->event;
         event < journal->event + journal->events; event++) {
        uint64_t start =
            event->start_ns - journal->start_ns + journal->wall_start_ns - first_wall_ns;
        append(events, of_event(journal, event, event->is_epoch ? "b" : "X", start));
        if (event->is_epoch)
            append(events, of_event(journal, event, "e", start + event->ns));
    }
    return events;
}

// It is written rank by rank, since the events of all ranks could take gigabytes as objects.
void shmwin_write_trace(FILE *file, const struct shmwin_gathered *gathered)
{
    uint64_t first = UINT64_MAX, dropped = 0;
    SHMWIN_FOR_EACH_JOURNAL(journal, gathered)
    {
        first = shmwin_min(first, journal->wall_start_ns);
        dropped += journal->dropped_events;
    }
    json_t *head = heading("shmwin-trace");
    set(head, "truncated", json_boolean(dropped));
    fputc('{', file);
    write_and_drop(file, head, JSON_EMBED);
    const char *separator = ",\"traceEvents\":[\n";
    SHMWIN_FOR_EACH_JOURNAL(journal, gathered)
    {
        fputs(separator, file);
        write_and_drop(file, of_events(journal, first), JSON_EMBED);
        separator = ",\n";
    }
    fputs("]}\n", file);
}
