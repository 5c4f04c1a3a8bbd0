// Processes with private memory and linked endpoints, as the ranks of a created window have them.
#pragma once

#include "tests/core/support/support.h"

#include "shmem/queue/queue.h"

enum { WORLD_MOST_RANKS = 41, WORLD_WORDS = 64 * 1024 };

// What a rank does once its own work is done.
enum presence {
    PRESENT,    // it serves its peers
    AWAY,       // it never does, so they need process_vm_*
    FITFUL,     // it serves, and naps for long enough that they drain
    QUEUE_ONLY, // the same without process_vm_*
};

// Entries of a cmocka group. The test hands its state to world_run.
#define WHEN(test, how) \
    { \
        .name = #test " (" #how ")", .test_func = (test), .initial_state = (enum presence[]) \
        { \
            how \
        } \
    }
#define IN_EVERY_PRESENCE(test) \
    WHEN(test, PRESENT), WHEN(test, AWAY), WHEN(test, FITFUL), WHEN(test, QUEUE_ONLY)

// One rank's view.
struct world {
    int rank, size;
    uint64_t *memory; // WORLD_WORDS of its own, zero at first
    struct shmwin_stripes stripes;
    struct shmwin_queue queues[WORLD_MOST_RANKS];
    uintptr_t bases[WORLD_MOST_RANKS];
    // Shared, by rank. When all work is done, each rank's memory must equal its row.
    uint64_t (*expected)[WORLD_WORDS];
};

// Runs `worker` on every rank. Skips the test if ranks are AWAY and process_vm_* is not to be had.
void world_run(void **state, int size, void (*work)(struct world *));

// Submits a work on 64-bit words in which every side is one run. Its updates are sums.
void world_submit(struct world *world, int target, enum shmwin_action action, size_t first,
                  size_t words, const uint64_t *operand, uint64_t *result);
