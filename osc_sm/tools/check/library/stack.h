// The calls of instrumented functions that a thread is in.
#pragma once

#include "osc_sm/tools/check/library/library.h"

// A hash of their return addresses. Added to an instruction's address, it tells one caller's use of
// that instruction from another's.
extern __attribute__((visibility("hidden"))) FAST_THREAD_LOCAL uintptr_t shmwin_stack_hash;

// The call site of the instruction before `pc`, with its callers. The caller has the mutex.
uint32_t shmwin_site_with_callers(const struct shmwin_hooks *hooks, uintptr_t pc);
