// A window that is being checked. Its shared state is the annex, its layer's shared memory. Each of
// its bytes has a key, the same for all ranks. All but the first function are called with the
// checker's mutex.
#pragma once

#include "osc_sm/tools/check/order/doubt.h"
#include "osc_sm/tools/check/order/findings.h"
#include "osc_sm/windows/window/window.h"

// The clocks that each rank of a window has, and then those that the window has once.
enum shmwin_edge {
    SHMWIN_EDGE_FENCE, // two of them, which alternate
    SHMWIN_EDGE_POST = SHMWIN_EDGE_FENCE + 2,
    SHMWIN_EDGE_COMPLETE,
    SHMWIN_EDGE_WRITERS, // the holders of its lock
    SHMWIN_EDGE_READERS,
    SHMWIN_EDGE_INBOUND, // who has written a word that it may poll
    SHMWIN_EDGE_WORDS,   // who has accumulated one element there
    SHMWIN_EDGE_ARRAYS,  // or several
    SHMWIN_EDGES_OF_RANK,
    SHMWIN_EDGE_ANY_WRITER = SHMWIN_EDGES_OF_RANK,
    SHMWIN_EDGE_ALL_READERS,
    SHMWIN_EDGE_FREE,
    SHMWIN_EDGE_MEMORY, // of MPI_Win_sync, where loads and stores are not seen
    SHMWIN_EDGE_WORD,   // the first of many, to which words hash
};

// What the others need to know of one rank of the window. A site is 0 if there was no such call.
struct shmwin_rank_notes {
    _Atomic uint32_t no_put[3]; // the sites of that assertion, by the edges of fence and post
    _Atomic uint32_t post;      // the site of the last one
    _Atomic uint64_t last_use;  // of its memory by an operation; see freed.c
    _Atomic uint32_t freed_at;  // the site at which it has freed the memory between these keys
    _Atomic uint64_t freed_low, freed_high;
};

// Who writes a page, as far as sampling can tell; see pages.c.
struct shmwin_page_notes {
    _Atomic uint64_t writers, last_writer;
};

// The last writer of a volatile word; see volatiles.c.
struct shmwin_word_notes {
    _Atomic uint64_t key;
    _Atomic uint32_t writer, updates;
};

struct shmwin_pending_list {
    struct shmwin_pending *entries;
    size_t count, room;
    uint64_t ended_locally; // all before this ticket
};

struct shmwin_watched_target {
    uint64_t key; // of its offset 0
    int job_rank;
    struct shmwin_access hold; // of its lock, while that is pending
    struct shmwin_pending_list pending;
};

struct shmwin_watched {
    struct shmwin_shadow shadow, holds, hot_lines;
    struct shmwin_window *window;
    uint32_t record; // of the window, in the journal
    uint64_t serial;
    char *clocks;
    struct shmwin_rank_notes *notes;
    struct shmwin_page_notes *pages; // by key, divided by the smallest size of a page
    struct shmwin_word_notes *words;
    struct shmwin_watched_target *targets;
    struct shmwin_access hold_all;
    uint32_t fences;
    bool has_shared_lock;
    struct shmwin_span hull;   // of its addresses in this process
    struct shmwin_span bounds; // the same, with the spare pages that an allocated window has
    LIST_ENTRY(shmwin_watched) link;
};

extern LIST_HEAD(shmwin_watched_list, shmwin_watched) shmwin_all_watched;

// For a window that knows its ranks' sizes. 0 if it is not to be checked, on all ranks alike.
size_t shmwin_annex_bytes(const struct shmwin_window *window);

// False if there is no memory.
bool shmwin_watch(struct shmwin_watched *watched, struct shmwin_window *window, char *annex);
void shmwin_unwatch(struct shmwin_watched *watched);

shmwin_shared_clock *shmwin_edge_of(const struct shmwin_watched *watched, unsigned edge, int rank);
shmwin_shared_clock *shmwin_edge_of_word(const struct shmwin_watched *watched, uint64_t key);

struct shmwin_word_notes *shmwin_notes_on_word(const struct shmwin_watched *watched, uint64_t key);

// Code that is not instrumented may have polled a flag that an operation has set.
void shmwin_assume_polled_operations(void);

enum { SHMWIN_SMALLEST_PAGE = 4096 };

// The window's rank whose memory has this key.
int shmwin_owner_of(const struct shmwin_watched *watched, uint64_t key);

// Whether the program's accesses to these addresses come to us: by 1 or -1.
void shmwin_count_zones(uintptr_t start, size_t bytes, int change);

// Calls `visit` for each part of a strip of this process's addresses that lies in a window, with
// its keys.
typedef void shmwin_key_visitor(struct shmwin_watched *watched, struct shmwin_strip keys,
                                void *context);
void shmwin_visit_windows(struct shmwin_strip strip, shmwin_key_visitor *visit, void *context);

static inline struct shmwin_span shmwin_strip_span(struct shmwin_strip strip)
{
    struct shmwin_span span = {(ptrdiff_t)strip.at, (ptrdiff_t)(strip.at + strip.size)};
    shmwin_span_repeat(&span, strip.count, strip.stride);
    return span;
}

static inline struct shmwin_access shmwin_access_by_us(enum shmwin_touch kind, uint32_t site)
{
    return (struct shmwin_access){.kind = (uint8_t)kind,
                                  .traits = shmwin_is_in_doubt() ? SHMWIN_MAY_FOLLOW_FLAG : 0,
                                  .timeline = (uint16_t)shmwin_own_clock()->own,
                                  .site = (uint16_t)site};
}
