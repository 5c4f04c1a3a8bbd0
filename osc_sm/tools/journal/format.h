// What a rank leaves for "shmwin profile" and "shmwin check": a file that it has mapped, and that
// so outlives any end of the process. It is read only by the command of the same version, and then
// deleted. Its size is fixed, and what does not fit is counted.
#pragma once

#include "osc_sm/tools/race/shadow.h"

#define SHMWIN_JOURNAL_MARK "shmwin journal " SHMWIN_VERSION
#define SHMWIN_JOURNAL_SUFFIX ".journal"

enum {
    SHMWIN_MOST_FILES = 128,
    SHMWIN_MOST_SITES = 16384,
    SHMWIN_SITE_DEPTH = 8,
    SHMWIN_MOST_WINDOWS = 256,
    SHMWIN_MOST_ROWS = 2048,
    SHMWIN_MOST_PEERS = 4096,
    SHMWIN_MOST_EVENTS = 32768,
    SHMWIN_MOST_FINDINGS = 1024,
    SHMWIN_MOST_NUMA_NODES = 16,
    SHMWIN_LEAST_TABLE_BYTES = 16 << 20, // a smaller window fits the caches, wherever it lies
    SHMWIN_SIZE_BITS = 40,
    SHMWIN_NAME_BYTES = 64,
    SHMWIN_NO_WINDOW = SHMWIN_MOST_WINDOWS, // that of a collective
    SHMWIN_NOBODY = -1,
};

struct shmwin_frame {
    uint32_t offset; // of an instruction in that program or library
    uint16_t file;   // SHMWIN_MOST_FILES if there was no room for it
    bool is_line;    // the file is a script, and the offset a line of it
};

// A call site with its callers, the innermost first. Site 0 is unknown, and has no frames.
struct shmwin_site {
    uint32_t depth;
    struct shmwin_frame frame[SHMWIN_SITE_DEPTH];
};

// What one rank has found of the pages of one window, when that was freed.
struct shmwin_page_record {
    uint64_t window_bytes; // of all ranks; 0 if nothing was found
    uint64_t page_bytes;
    uint32_t reason, numa_nodes; // an enum shmwin_page_reason, and how many the node has
    bool is_shared, is_spread;   // by MPI_Win_allocate_shared; over NUMA nodes by a policy
    int32_t filler;              // this rank if it may have filled the window, else SHMWIN_NOBODY

    // Each is 0 or 1, so that their sums count. A latecomer is a user who found the window filled.
    uint32_t windows, ranks, idle_ranks, users, latecomers;
    uint32_t users_on_node[SHMWIN_MOST_NUMA_NODES];

    uint64_t bytes, huge_bytes, touched_bytes, idle_bytes; // of this rank's piece, by any rank
    uint64_t used_bytes, remote_bytes;                     // of the window, by this rank
    uint64_t used_on_node[SHMWIN_MOST_NUMA_NODES];
    uint64_t fault_ns, all_fault_ns; // estimates, for this window and all of its record
};

// All windows that were created at one site.
struct shmwin_window_record {
    uint32_t site;
    bool spans_nodes;
    bool is_from_alloc_mem; // of the program's own memory, some is a block of MPI_Alloc_mem
    uint8_t defer;          // an enum shmwin_defer
    char call[SHMWIN_NAME_BYTES], name[SHMWIN_NAME_BYTES];
    uint64_t opened, served, checked, bytes;
    struct shmwin_page_record pages; // of the largest
};

enum shmwin_row_kind {
    SHMWIN_ROW_MOVE,
    SHMWIN_ROW_UPDATE,
    SHMWIN_ROW_FLUSH,
    SHMWIN_ROW_LOCK,
    SHMWIN_ROW_MEET,
    SHMWIN_ROW_COLLECTIVE,
    SHMWIN_ROW_LIFE,
    SHMWIN_ROW_OTHER
};

// All calls of one function at one site on one record's windows. Short calls are timed by sample.
struct shmwin_call_record {
    uint32_t site, window, kind;
    bool fetches; // it is an operation with a result
    char call[32];
    uint64_t calls, bytes, ns;
    uint64_t queued_calls, queued_ns; // that missed the direct route, or completed such
    uint64_t waited_ns;               // for the ranks that are charged in the peers
    uint64_t sizes[SHMWIN_SIZE_BITS]; // a histogram of the calls' sizes, by powers of two
    struct shmwin_culprit {
        int32_t rank;
        uint64_t ns;
    } culprits[4]; // the ranks waited for longest; their times are lower bounds
};

// By rank in the job.
struct shmwin_peer_record {
    uint64_t operations, bytes, late_ns, lock_ns;
};

struct shmwin_event {
    uint64_t start_ns, ns;
    uint32_t row;
    int32_t rank;  // that was waited for, or an epoch's target
    bool is_epoch; // which the row's call began
};

// A party's kind is an enum shmwin_touch, or one of these.
enum {
    SHMWIN_CHANGE = SHMWIN_TOUCHES,
    SHMWIN_ASSERTION,
    SHMWIN_FREE,
    SHMWIN_CALL, // that the finding's text tells of
    SHMWIN_PARTY_KINDS
};

// Where there is only one party, the two are the same.
struct shmwin_finding {
    uint32_t window, verdict;
    int32_t target; // SHMWIN_NOBODY for a buffer of the rank itself
    int64_t first, last;
    struct shmwin_party_to_race {
        int32_t rank;
        uint32_t site, kind;
    } earlier, later;
    char text[128];
};

enum shmwin_verdict_of_check {
    // Races, by what they lack.
    SHMWIN_MISSING_FLUSH,
    SHMWIN_MISSING_FLUSH_AND_ORDER,
    SHMWIN_MISSING_LOCAL_FLUSH,
    SHMWIN_MISSING_ORDER,
    SHMWIN_MISSING_THREAD_ORDER,
    SHMWIN_MISSING_EXCLUSION,
    SHMWIN_MISSING_LIKE_TYPES,
    SHMWIN_MISSING_ATOMICITY,
    SHMWIN_FALSE_NOCHECK,
    SHMWIN_FALSE_NOPUT,
    SHMWIN_FALSE_NOPRECEDE,
    // Other errors.
    SHMWIN_OUT_OF_BOUNDS,
    SHMWIN_STRAY_BYTES, // outside the window, and nobody was seen to write them
    SHMWIN_WINDOW_FREED,
    SHMWIN_MEMORY_FREED,
    SHMWIN_BROKEN_RULE,
    SHMWIN_DEADLOCK,
    // Notes. Of two verdicts on the same call sites, the one that is listed first stands.
    SHMWIN_RACE_OR_FLAG,
    SHMWIN_MISSING_SYNC,
    SHMWIN_FALSE_SHARING,
    // These are not shown.
    SHMWIN_POLLING_LOOP, // the call site's load is that of a flag
    SHMWIN_WITHDRAWN,
    SHMWIN_VERDICTS,
    SHMWIN_FIRST_ERROR = SHMWIN_OUT_OF_BOUNDS,
    SHMWIN_FIRST_NOTE = SHMWIN_RACE_OR_FLAG,
};

// A race and its milder forms are verdicts on the same question.
static inline bool shmwin_is_about_order(uint32_t verdict)
{
    return verdict < SHMWIN_FIRST_ERROR || verdict == SHMWIN_RACE_OR_FLAG ||
           verdict == SHMWIN_MISSING_SYNC;
}

struct shmwin_journal {
    char mark[SHMWIN_NAME_BYTES];
    int32_t rank, ranks; // of the job
    uint32_t job;
    uint64_t start_ns, last_ns, wall_start_ns;
    uint64_t unwinding_ns; // that the profiler has spent on finding call sites
    bool has_ended, is_instrumented;
    uint32_t files, sites, windows, rows, peers, events, findings;
    uint32_t open_site; // of a call that may wait and has not returned, if it has a name
    char open_call[32];
    uint64_t dropped_calls, dropped_events, dropped_history;
    uint64_t sampled_accesses, unsampled_stretches; // of the program, between two MPI calls
    char file[SHMWIN_MOST_FILES][1024];
    struct shmwin_site site[SHMWIN_MOST_SITES];
    struct shmwin_window_record
        window[SHMWIN_MOST_WINDOWS]; // the last is for all that find no room
    struct shmwin_call_record row[SHMWIN_MOST_ROWS];
    struct shmwin_peer_record peer[SHMWIN_MOST_PEERS];
    struct shmwin_event event[SHMWIN_MOST_EVENTS];
    struct shmwin_finding finding[SHMWIN_MOST_FINDINGS];
};
