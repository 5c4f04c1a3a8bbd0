// Finds out whether all ranks of a window have shmwin. A collective cannot tell, because a rank
// without shmwin would not take part. So each rank announces itself in the data that Open MPI
// exchanges at start-up, and only ranks that have found each other there exchange messages.
#pragma once

#include "osc_sm/runtime/host/window.h"

// Call it while the host opens its components. `wish` says that this rank's settings ask for
// windows that span nodes. It waits for nothing, and does nothing under ompi_info.
void shmwin_host_announce(bool wish);

// What holds for some ranks, from worst to best.
enum shmwin_announcement { SHMWIN_SOME_LACK_IT, SHMWIN_ALL_HAVE_IT, SHMWIN_ALL_WISH };

// All ranks of the window that have announced at least `needed` must call it. The result is at
// least `needed` either on all of them or on none, even if a lookup fails or times out.
enum shmwin_announcement shmwin_host_vote(const struct shmwin_request *request,
                                          enum shmwin_announcement needed);
