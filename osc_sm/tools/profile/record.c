#include "osc_sm/tools/profile/record.h"

#include "osc_sm/runtime/config/settings.h"
#include "osc_sm/tools/journal/caller.h"
#include "osc_sm/tools/journal/journal.h"
#include "shmem/sync/mutex.h"

#include <stdio.h>

enum { BUCKETS = 2 * SHMWIN_MOST_ROWS, SHORTEST_EVENT_NS = 5000 };

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static struct bucket {
    const char *call;
    uint32_t site, window, row;
} buckets[BUCKETS];

bool shmwin_is_profiling(void)
{
    return shmwin_journal && shmwin_settings[SHMWIN_SETTING_PROFILE_DIR];
}

// SHMWIN_MOST_ROWS if there is no room.
static uint32_t find_row(const struct shmwin_measure *measure)
{
    struct bucket *bucket;
    for (uint32_t at = measure->site * 5 + measure->window * 131;; at++) {
        bucket = &buckets[at % BUCKETS];
        if (bucket->call == measure->call && bucket->site == measure->site &&
            bucket->window == measure->window)
            return bucket->row;
        if (!bucket->call)
            break;
    }
    if (shmwin_journal->rows == SHMWIN_MOST_ROWS)
        return SHMWIN_MOST_ROWS;
    struct shmwin_call_record *row = &shmwin_journal->row[shmwin_journal->rows];
    *row = (struct shmwin_call_record){.site = measure->site,
                                       .window = measure->window,
                                       .kind = measure->kind,
                                       .fetches = measure->fetches};
    snprintf(row->call, sizeof row->call, "%s", measure->call);
    *bucket =
        (struct bucket){measure->call, measure->site, measure->window, shmwin_journal->rows++};
    return bucket->row;
}

// Keeps the ranks that were waited for longest in a few slots, after Misra and Gries: the time of a
// rank that finds no slot cancels that of the rank with the least.
static void charge(struct shmwin_call_record *row, int rank, uint64_t ns)
{
    struct shmwin_culprit *lightest = row->culprits;
    for (size_t i = 0; i < SHMWIN_COUNT_OF(row->culprits); i++) {
        if (row->culprits[i].rank == rank && row->culprits[i].ns) {
            row->culprits[i].ns += ns;
            return;
        }
        lightest = row->culprits[i].ns < lightest->ns ? &row->culprits[i] : lightest;
    }
    if (lightest->ns > ns)
        lightest->ns -= ns;
    else
        *lightest = (struct shmwin_culprit){rank, ns - lightest->ns};
}

static void note_peer(struct shmwin_call_record *row, const struct shmwin_measure *measure)
{
    if (measure->peer < 0 || measure->peer >= SHMWIN_MOST_PEERS)
        return;
    struct shmwin_peer_record *peer = &shmwin_journal->peer[measure->peer];
    shmwin_journal->peers = (uint32_t)shmwin_max(shmwin_journal->peers, (size_t)measure->peer + 1);
    peer->operations += measure->kind <= SHMWIN_ROW_UPDATE;
    peer->bytes += measure->bytes;
    if (!measure->waited_ns)
        return;
    *(measure->kind == SHMWIN_ROW_LOCK ? &peer->lock_ns : &peer->late_ns) += measure->waited_ns;
    row->waited_ns += measure->waited_ns;
    charge(row, measure->peer, measure->waited_ns);
}

static void add_event(struct shmwin_event event)
{
    if (shmwin_journal->events < SHMWIN_MOST_EVENTS) {
        shmwin_journal->event[shmwin_journal->events] = event;
        shmwin_journal->events++;
    } else {
        shmwin_journal->dropped_events++;
    }
}

static void add_call(uint32_t index, const struct shmwin_measure *measure)
{
    struct shmwin_call_record *row = &shmwin_journal->row[index];
    size_t bits = measure->bytes ? 64 - (size_t)__builtin_clzl(measure->bytes) : 0;
    row->calls += 1 + measure->unseen;
    row->bytes += measure->bytes;
    row->sizes[shmwin_min(bits, SHMWIN_SIZE_BITS - 1)] += 1 + measure->unseen;
    row->ns += measure->ns;
    shmwin_journal->unwinding_ns += measure->unwinding_ns;
    row->queued_calls += measure->is_queued;
    row->queued_ns += measure->is_queued ? measure->ns - measure->waited_ns : 0;
    note_peer(row, measure);
    if (measure->start_ns > shmwin_journal->last_ns)
        shmwin_journal->last_ns = measure->start_ns;
    if (measure->kind >= SHMWIN_ROW_LOCK && measure->kind <= SHMWIN_ROW_LIFE &&
        measure->ns >= SHORTEST_EVENT_NS && !measure->unseen)
        add_event(
            (struct shmwin_event){measure->start_ns, measure->ns, index, measure->peer, false});
}

void shmwin_record_entry(const struct shmwin_measure *measure)
{
    shmwin_mutex_lock(&mutex);
    shmwin_journal->open_site = measure->site;
    strncpy(shmwin_journal->open_call, measure->call, sizeof shmwin_journal->open_call - 1);
    shmwin_mutex_unlock(&mutex);
}

uint32_t shmwin_record_call(const struct shmwin_measure *measure)
{
    shmwin_mutex_lock(&mutex);
    if (measure->site == shmwin_journal->open_site)
        shmwin_journal->open_call[0] = '\0';
    uint32_t index = find_row(measure);
    if (index < SHMWIN_MOST_ROWS)
        add_call(index, measure);
    else
        shmwin_journal->dropped_calls++;
    shmwin_mutex_unlock(&mutex);
    return index;
}

void shmwin_record_unseen(uint32_t row, uint32_t calls)
{
    shmwin_mutex_lock(&mutex);
    if (row < SHMWIN_MOST_ROWS) {
        shmwin_journal->row[row].calls += calls;
        shmwin_journal->row[row].sizes[0] += calls;
    }
    shmwin_mutex_unlock(&mutex);
}

void shmwin_record_epoch(uint32_t row, int target, uint64_t start_ns)
{
    shmwin_mutex_lock(&mutex);
    if (row < SHMWIN_MOST_ROWS && start_ns)
        add_event((struct shmwin_event){start_ns, shmwin_now_ns() - start_ns, row, target, true});
    shmwin_mutex_unlock(&mutex);
}

void shmwin_record_life(const char *call, uint32_t window, uint64_t start_ns)
{
    shmwin_record_call(&(struct shmwin_measure){.call = call,
                                                .kind = SHMWIN_ROW_LIFE,
                                                .site = shmwin_caller(),
                                                .window = window,
                                                .peer = SHMWIN_NOBODY,
                                                .start_ns = start_ns,
                                                .ns = shmwin_now_ns() - start_ns});
}
