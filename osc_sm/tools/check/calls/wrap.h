// How the checker stands around an MPI call. The preloaded library jumps to shmwin_on_NAME, which
// has the type that mpi.h gives PMPI_NAME, and passes the call on to that.
#pragma once

#include "osc_sm/runtime/host/host.h"
#include "osc_sm/tools/check/calls/call.h"
#include "osc_sm/tools/check/library/calls.h"
#include "osc_sm/windows/preload/link.h"

#define SHMWIN_HAS_MPI_4 (OMPI_MAJOR_VERSION >= 5)
#define SHMWIN_HAS_WIDE_CALLS (OMPI_MAJOR_VERSION >= 6)

#if SHMWIN_HAS_WIDE_CALLS
#define SHMWIN_HOST_CALLS(X) SHMWIN_CHECKED_CALLS(X) SHMWIN_CHECKED_WIDE_CALLS(X)
#elif SHMWIN_HAS_MPI_4
#define SHMWIN_HOST_CALLS(X) SHMWIN_CHECKED_CALLS(X)
#else
#define SHMWIN_HOST_CALLS(X) SHMWIN_CALLS_OF_MPI_3(X)
#endif

// Expands X(suffix, type of counts, type of displacements) for each form that calls have here.
#if SHMWIN_HAS_WIDE_CALLS
#define SHMWIN_FOR_EACH_FORM(X) X(, int, int) X(_c, MPI_Count, MPI_Aint)
#else
#define SHMWIN_FOR_EACH_FORM(X) X(, int, int)
#endif

#define SHMWIN_INDEX(name, arguments) SHMWIN_CALL_##name,
enum { SHMWIN_CHECKED_CALLS(SHMWIN_INDEX) SHMWIN_CHECKED_WIDE_CALLS(SHMWIN_INDEX) SHMWIN_CALLS };

#define SHMWIN_DECLARE(name, arguments) __typeof__(PMPI_##name) shmwin_on_##name;
SHMWIN_HOST_CALLS(SHMWIN_DECLARE)

extern shmwin_any_function *shmwin_next_calls[SHMWIN_CALLS];

// `before` and `after` are statements. They may change the parameters, and the second sees `error`.
#define SHMWIN_WRAP(name, waiting, parameters, arguments, before, after) \
    int shmwin_on_##name parameters \
    { \
        atomic_thread_fence(memory_order_acquire); /* pairs with the store of the jump's slot */ \
        __typeof__(&PMPI_##name) next = (__typeof__(next))shmwin_next_calls[SHMWIN_CALL_##name]; \
        if (!shmwin_call_begin("MPI_" #name, waiting)) \
            return next arguments; \
        before; \
        int error = next arguments; \
        after; \
        shmwin_call_end(); \
        return error; \
    }

#define SHMWIN_UNPACK(...) __VA_ARGS__
