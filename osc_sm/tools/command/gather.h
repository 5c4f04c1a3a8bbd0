// Runs a job whose ranks write journals, and reads those when it has ended in any way.
#pragma once

#include "osc_sm/tools/journal/format.h"

struct shmwin_gathered {
    int status;                                         // the job's, as a shell would give it
    size_t count;                                       // the ranks of the job
    struct shmwin_journal *journals[SHMWIN_MOST_PEERS]; // by rank; those of the first job
    size_t damaged;                                     // ranks that have left no whole journal
    size_t others; // journals that are left out: of spawned ranks, or of too many ranks
};

// `command` is as for shmwin_launch. `variable` tells the ranks their directory.
void shmwin_gather(const char *variable, char *command[], struct shmwin_gathered *gathered);

// NULL if that rank has left none.
static inline const struct shmwin_journal *shmwin_journal_of(const struct shmwin_gathered *gathered,
                                                             int rank)
{
    return rank >= 0 && (size_t)rank < gathered->count ? gathered->journals[rank] : NULL;
}

// For a job that has left no journal. Returns the exit status.
int shmwin_complain_of_nothing(const char *what, const struct shmwin_gathered *gathered);

#define SHMWIN_FOR_EACH_JOURNAL(journal, gathered) \
    for (size_t rank_ = 0; rank_ < (gathered)->count; rank_++) \
        for (const struct shmwin_journal *(journal) = (gathered)->journals[rank_]; (journal); \
             (journal) = NULL)
