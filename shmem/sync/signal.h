// The two signals of post/start/complete/wait. Zeroed state is valid.
//
// A target's post flips its bit in the origin's box. It cannot post again before that origin
// has completed, so one bit is enough. An origin's completion adds to a count in the target's
// box.
#pragma once

#include "shmem/sync/wait.h"

struct shmwin_signal_box {
    alignas(SHMWIN_LINE) _Atomic uint32_t completions;
    struct shmwin_bell completion_bell;
    alignas(SHMWIN_LINE) struct shmwin_bell post_bell;
    // One bit per target. As many words follow, whose bits this rank flips as it completes, so that
    // a target can tell who still owes it a completion.
    _Atomic uint64_t posts[];
};

// One rank's view of all boxes.
struct shmwin_signals {
    char *boxes;
    size_t stride, words;
    int rank;
    uint32_t completions_due;
};

size_t shmwin_signals_bytes(int ranks);
void shmwin_signals_init(struct shmwin_signals *signals, void *shared, int ranks, int rank);

// Releases the caller's stores to `origin`, whose completion is due from now on.
void shmwin_signal_post(struct shmwin_signals *signals, int origin);

// Makes a completion due from an origin that will not wait for a post.
void shmwin_signal_expect_completion(struct shmwin_signals *signals);

// Before the posts of an epoch: forgets completions of origins that nobody had posted to.
void shmwin_signal_drop_stray_completions(struct shmwin_signals *signals);

// Waits for the next post of `target`. `parity` is the caller's own note of that target, false at
// first.
void shmwin_signal_await_post(const struct shmwin_signals *signals, int target, bool *parity);

// Instead of that wait, before the completion: takes the post of `target` if there is one.
void shmwin_signal_skip_post(const struct shmwin_signals *signals, int target, bool *parity);

void shmwin_signal_complete(const struct shmwin_signals *signals, int target);

// Whether `origin` was posted to and has not completed. The answer may be out of date, so it is
// only for reports.
bool shmwin_signal_is_owed_by(const struct shmwin_signals *signals, int origin);

// Whether all that were posted to have completed; if so, their stores are acquired.
bool shmwin_signal_all_completed(const struct shmwin_signals *signals);
void shmwin_signal_await_completions(const struct shmwin_signals *signals);
