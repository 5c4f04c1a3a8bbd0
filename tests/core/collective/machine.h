// Synthetic machines for the collectives.
#pragma once

#include "shmem/memory/machine.h"

struct machine {
    int ranks, per_cache, per_numa, per_package;
};

// Neighbouring ranks sit far apart, as after `--map-by socket`.
static inline void bind_ranks(struct machine machine, struct shmwin_locality *localities)
{
    for (int rank = 0; rank < machine.ranks; rank++) {
        int core = rank * 101 % machine.ranks;
        localities[rank] = (struct shmwin_locality){
            core / machine.per_package, core / machine.per_numa, core / machine.per_cache};
    }
}
