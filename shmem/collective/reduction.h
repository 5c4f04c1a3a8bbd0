// Reductions to one rank or to all. Short ones go up the tree and down again. Long ones go round
// the ring, where every rank does an equal share of the work.
//
// Each element is combined in one order that does not depend on timing, and either once or by the
// same steps on every rank. So all ranks get the same bits.
#pragma once

#include "shmem/collective/roll_call.h"
#include "shmem/collective/team.h"
#include "shmem/data/element.h"

enum { SHMWIN_EVERY_RANK = -1 };

struct shmwin_reduction {
    const char *input;
    char *output; // may be `input`; not used on a rank that gets no result
    size_t bytes; // of elements without gaps, whose size divides a cache line
    enum shmwin_op op;
    enum shmwin_type type;
    int root; // or SHMWIN_EVERY_RANK
    // Makes the order of combining depend on the ranks' numbers alone, not on where they run.
    bool keeps_order;
    // For a reduction to one root. Without it, a rank may leave before the others have come.
    struct shmwin_roll_call *roll_call;
};

// Returns false if the roll call fails or the team is abandoned. If that is because the ranks'
// calls differ, the output is as it was.
bool shmwin_reduce(struct shmwin_team *team, const struct shmwin_reduction *reduction);
