// The accesses of operations that are not complete: to their targets, and to their own buffers. A
// buffer is also summed up, which shows a change by code that is not instrumented. The caller has
// the mutex.
#pragma once

#include "osc_sm/tools/check/accesses/watched.h"

// What the accesses of one operation have in common.
struct shmwin_flight {
    struct shmwin_watched *watched;
    int target;
    uint32_t site;
    uint64_t ticket; // grows with each operation
};

// False if there is no memory.
bool shmwin_pending_start(void);

// `ends_locally` is true if a local completion ends it too.
void shmwin_pending_on_target(const struct shmwin_flight *flight, struct shmwin_strip keys,
                              struct shmwin_access access, bool ends_locally);
void shmwin_pending_on_buffer(const struct shmwin_flight *flight, struct shmwin_strip strip,
                              enum shmwin_touch kind);

// When the operation's results have arrived.
void shmwin_pending_sum_up(const struct shmwin_flight *flight);

// Of the call that ends accesses next, by which a changed buffer is found.
extern uint32_t shmwin_ending_site;

// With a `ticket` other than 0, of that operation alone.
void shmwin_pending_end(struct shmwin_watched *watched, int target, bool is_local, uint64_t ticket);

// NULL if nothing is pending on the window.
const struct shmwin_access *shmwin_pending_any(const struct shmwin_watched *watched);

// Reports an access to a buffer that an operation is still using.
void shmwin_pending_check(struct shmwin_strip strip, struct shmwin_access access);

// Whether nothing is pending on any window.
bool shmwin_pending_is_none(void);

// For memory that the allocator has taken back, and may hand to any thread.
void shmwin_pending_reuse(uintptr_t start, size_t bytes);

// Before a window goes.
void shmwin_pending_forget(struct shmwin_watched *watched);
