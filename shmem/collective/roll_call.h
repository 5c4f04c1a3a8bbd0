// Finds out whether all ranks have come to the same call, one that has a root.
//
// A rank can leave a reduction to one root before the others have entered it, and cannot take its
// part back if it then turns out that they must leave the call to the host. So each rank first says
// that it is there, and the root grants the call once all have. A rank whose patience ends refuses
// it instead. Both go through one word of the root's, so all ranks get the same answer.
//
// Calls are numbered for each root by itself, so those of different roots may cross.
#pragma once

#include "shmem/collective/patience.h"

struct shmwin_roll_call {
    int rank, ranks;
    struct shmwin_seat *seats; // shared, one per rank
    uint64_t *numbers;         // of this rank's last call to each root
    struct shmwin_patience patience;
};

size_t shmwin_roll_call_bytes(int ranks);

// `shared` is zeroed and aligned to a page. Returns 0 or -ENOMEM; free it in any case.
int shmwin_roll_call_init(struct shmwin_roll_call *roll_call, void *shared, int ranks, int rank,
                          uint64_t patience_ns);
void shmwin_roll_call_free(struct shmwin_roll_call *roll_call);

// Says that this rank has come to its next call to `root`. `call` is a digest of it.
void shmwin_roll_call_answer(struct shmwin_roll_call *roll_call, int root, uint64_t call);

// True on all ranks, if they have all answered in time and with the same digest; else false on all.
// `bytes` is the length of the call.
bool shmwin_roll_call_await(struct shmwin_roll_call *roll_call, int root, size_t bytes);

// For a call that this rank leaves to the host in any case. Any rank that awaits it gets false.
SHMWIN_INLINE void shmwin_roll_call_skip(struct shmwin_roll_call *roll_call, int root)
{
    roll_call->numbers[root]++;
}
