// Info keys: reading them at creation, and answering MPI_Win_get_info and MPI_Win_set_info.
#pragma once

#include "osc_sm/runtime/host/window.h"

// `info` may be NULL.
bool shmwin_host_info_is_empty(shmwin_info *info);

// Copies the value of `key`, if there is one, into MPI_MAX_INFO_VAL + 1 bytes.
bool shmwin_host_info_get(shmwin_info *info, const char *key, char *value);

// A copy, for MPI's own calls. The caller frees it.
MPI_Info shmwin_host_info_copy(shmwin_info *info);

// Answers MPI_Win_set_info with the value that is in effect afterwards, and whether that is the one
// that was offered.
typedef const char *shmwin_hint_answer(MPI_Win win, const char *key, const char *offered,
                                       bool *accepted);

// From osc_init and osc_finalize.
void shmwin_host_start_answering(shmwin_hint_answer *answer);
void shmwin_host_stop_answering(void);

// Makes MPI_Win_get_info show `value` for `key`, and keeps MPI_Win_set_info from replacing it with
// a value that is not in effect.
void shmwin_host_publish_hint(MPI_Win win, const char *key, const char *value);
