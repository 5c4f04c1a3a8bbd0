// Sees some of the loads and stores of code that is not instrumented. Each rank has its own mapping
// of a shared window, and protects that after every MPI call. The first access to a page then
// faults and is sampled (see pages.h).
//
// Linux, other processes and devices cannot get through a protected page. So sampling pauses while
// a system call, a message or an operation uses a window's memory. It also gives way when it has
// used up its share of the time. The caller has the checker's mutex, except where it says
// otherwise.
#pragma once

#include "osc_sm/tools/check/accesses/watched.h"

// False, after a message, if there is no memory.
bool shmwin_sampling_start(void);
void shmwin_sampling_stop(void);

void shmwin_sampling_add(const struct shmwin_watched *watched);
void shmwin_sampling_remove(const struct shmwin_watched *watched);

// Whether any of these bytes may be protected. It needs no mutex.
bool shmwin_sampling_covers(uintptr_t start, size_t bytes);

// Before the clock changes, and before the program goes on.
void shmwin_sampling_settle(void);
void shmwin_sampling_go_on(void);

// Pauses nest.
void shmwin_sampling_pause(void);
void shmwin_sampling_resume(void);

// This pause ends by itself when no operation is pending.
void shmwin_sampling_pause_for_operations(void);

// Ends sampling on all ranks, for the rest of the run.
void shmwin_sampling_end(void);

// Instrumented code shows its own accesses, which must not fault.
void shmwin_sampling_give_way(enum shmwin_touch kind);

// For a fault in a page that is covered; false if it is the program's own. It takes the mutex.
bool shmwin_sampling_take_fault(const struct shmwin_fault *fault);

// The call site of a fault. The caller must not have the mutex.
uint32_t shmwin_site_of_fault(const struct shmwin_fault *fault);
