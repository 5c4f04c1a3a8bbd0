// The Open MPI that has loaded us. Only this folder knows its structs and how its series differ;
// the others use MPI's own handles, and the functions here.
#pragma once

#include <ompi_config.h>

#include <mpi.h>

#include "shmem/base.h"

// The types of counts and displacement units in the host's calls, which grew in 6.0. Past our entry
// points, counts are size_t.
#if OMPI_MAJOR_VERSION >= 6
typedef size_t shmwin_count;
typedef ptrdiff_t shmwin_disp_unit;
#else
typedef int shmwin_count;
typedef int shmwin_disp_unit;
#endif

// Whether stock serves allocated windows with the component that it has for shared ones.
#define SHMWIN_HOST_ALLOCATES_AS_SHARED (OMPI_MAJOR_VERSION >= 5)

// Runs the host's progress engine once. From 5.0 on, it tells whether that had work.
#define SHMWIN_HOST_PROGRESS_TELLS (OMPI_MAJOR_VERSION >= 5)
bool shmwin_host_progress(void);

// Has the engine call `poll`, which returns how much it has done.
bool shmwin_host_add_progress(int (*poll)(void));
bool shmwin_host_add_rare_progress(int (*poll)(void)); // for one progress call in eight
void shmwin_host_remove_progress(int (*poll)(void));

// Points to the flag that threads may call MPI at once. A later MPI Session may still set it.
const bool *shmwin_host_threads_flag(void);

// Whether the program has promised to run only one thread.
bool shmwin_host_is_single_threaded(void);

// Whether the launcher has put more ranks on this node than it has cores.
bool shmwin_host_is_oversubscribed(void);

// Whether the host is freeing the windows that the program left behind.
bool shmwin_host_is_finalizing(void);

// Whether a collective's error is one of fault tolerance, which a program may handle.
bool shmwin_host_is_survivable(int status);

// An address in the MPI library.
const void *shmwin_host_library(void);

// A request that is complete, and that any number of handles may name.
MPI_Request shmwin_host_finished_request(void);

// Unlike MPI's own calls, these work during MPI_Finalize.
void shmwin_host_retain_group(MPI_Group group);
void shmwin_host_release_group(MPI_Group group);
