// Open MPI's internals, and all that differs between its versions.
#ifndef SHMWIN_HOST_HOST_H
#define SHMWIN_HOST_HOST_H

#include <ompi_config.h>

#include <ompi/communicator/communicator.h>
#include <ompi/datatype/ompi_datatype.h>
#include <ompi/group/group.h>
#include <ompi/mca/osc/osc.h>
#include <ompi/op/op.h>
#include <ompi/request/request.h>
#include <ompi/win/win.h>
#include <opal/mca/base/mca_base_var.h>
#include <opal/runtime/opal_progress.h>

#include <stdbool.h>

#define SHMWIN_EXPORT __attribute__((visibility("default")))

// Runs the host's progress engine once. From 5.0 on, it tells whether that had work.
#define SHMWIN_HOST_PROGRESS_TELLS (OMPI_MAJOR_VERSION >= 5)
bool shmwin_host_progress(void);

// Whether the host is freeing the windows that the program left behind.
bool shmwin_host_is_finalizing(void);

// Copies the value of `key`, if there is one, into MPI_MAX_INFO_VAL + 1 bytes.
bool shmwin_host_info_get(opal_info_t *info, const char *key, char *value);

// Answers MPI_Win_set_info with the value that is in effect afterwards, and whether that is the one
// that was offered.
typedef const char *shmwin_hint_answer(ompi_win_t *win, const char *key, const char *offered,
                                       bool *accepted);

// From osc_init and osc_finalize.
void shmwin_host_start_answering(shmwin_hint_answer *answer);
void shmwin_host_stop_answering(void);

// Makes MPI_Win_get_info show `value` for `key`, and keeps MPI_Win_set_info from falsifying it.
void shmwin_host_publish_hint(ompi_win_t *win, const char *key, const char *value);

bool shmwin_host_errors_are_fatal(const ompi_win_t *win);

// Whether the program has promised to run only one thread.
bool shmwin_host_is_single_threaded(void);

// Whether the launcher has put more ranks on this node than it has cores.
bool shmwin_host_is_oversubscribed(void);

// The same on all ranks of the group.
bool shmwin_host_spans_nodes(ompi_group_t *group);

// Whether a collective's error is one of fault tolerance, which a program may handle.
bool shmwin_host_is_survivable(int status);

// Whether buffers may be on a GPU at all, and whether this one is.
bool shmwin_host_has_devices(void);
bool shmwin_host_is_on_device(const void *address);

#endif
