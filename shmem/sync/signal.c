#include "shmem/sync/signal.h"

#include "shmem/sync/fence.h"

static size_t count_words(int ranks)
{
    return (size_t)ranks / 64 + 1;
}

static size_t box_bytes(int ranks)
{
    return shmwin_round_up(offsetof(struct shmwin_signal_box, posts) +
                               2 * count_words(ranks) * sizeof(uint64_t),
                           SHMWIN_LINE);
}

size_t shmwin_signals_bytes(int ranks)
{
    return (size_t)ranks * box_bytes(ranks);
}

void shmwin_signals_init(struct shmwin_signals *signals, void *shared, int ranks, int rank)
{
    *signals = (struct shmwin_signals){
        .boxes = shared, .stride = box_bytes(ranks), .rank = rank, .words = count_words(ranks)};
}

static struct shmwin_signal_box *box_of(const struct shmwin_signals *signals, int rank)
{
    return (struct shmwin_signal_box *)(signals->boxes + (size_t)rank * signals->stride);
}

void shmwin_signal_post(struct shmwin_signals *signals, int origin)
{
    struct shmwin_signal_box *box = box_of(signals, origin);
    signals->completions_due++;
    // Pairs with the load in has_posted.
    atomic_fetch_xor(&box->posts[signals->rank / 64], UINT64_C(1) << signals->rank % 64);
    shmwin_bell_ring(&box->post_bell);
}

void shmwin_signal_expect_completion(struct shmwin_signals *signals)
{
    signals->completions_due++;
}

void shmwin_signal_drop_stray_completions(struct shmwin_signals *signals)
{
    signals->completions_due =
        atomic_load_explicit(&box_of(signals, signals->rank)->completions, memory_order_relaxed);
}

static bool has_posted(struct shmwin_signal_box *box, int target, bool parity)
{
    uint64_t posts = atomic_load_explicit(&box->posts[target / 64], memory_order_acquire);
    return (posts >> target % 64 & 1) != parity;
}

void shmwin_signal_await_post(const struct shmwin_signals *signals, int target, bool *parity)
{
    struct shmwin_signal_box *box = box_of(signals, signals->rank);
    struct shmwin_waiter waiter = {.cause = {SHMWIN_AWAITS_POST, target, signals}};
    // Our completion will write this cache line next, and the target is not polling it yet.
    shmwin_prefetch_to_write(&box_of(signals, target)->completions);
    while (!has_posted(box, target, *parity))
        shmwin_wait(&waiter, &box->post_bell);
    *parity = !*parity;
}

void shmwin_signal_skip_post(const struct shmwin_signals *signals, int target, bool *parity)
{
    *parity ^= has_posted(box_of(signals, signals->rank), target, *parity);
}

void shmwin_signal_complete(const struct shmwin_signals *signals, int target)
{
    struct shmwin_signal_box *box = box_of(signals, target);
    _Atomic uint64_t *posts = &box_of(signals, signals->rank)->posts[target / 64];
    uint64_t answered = atomic_load_explicit(&posts[signals->words], memory_order_relaxed);
    uint64_t owed = atomic_load_explicit(posts, memory_order_relaxed) ^ answered;
    atomic_store_explicit(&posts[signals->words], answered ^ (owed & UINT64_C(1) << target % 64),
                          memory_order_relaxed);
    atomic_fetch_add(&box->completions, 1); // pairs with the load below
    shmwin_bell_ring(&box->completion_bell);
}

bool shmwin_signal_is_owed_by(const struct shmwin_signals *signals, int origin)
{
    const _Atomic uint64_t *word = &box_of(signals, origin)->posts[signals->rank / 64];
    return (word[0] ^ word[signals->words]) >> signals->rank % 64 & 1;
}

bool shmwin_signal_all_completed(const struct shmwin_signals *signals)
{
    struct shmwin_signal_box *box = box_of(signals, signals->rank);
    uint32_t completions = atomic_load_explicit(&box->completions, memory_order_acquire);
    return (int32_t)(completions - signals->completions_due) >= 0; // the counts wrap
}

void shmwin_signal_await_completions(const struct shmwin_signals *signals)
{
    struct shmwin_waiter waiter = {.cause = {SHMWIN_AWAITS_COMPLETIONS, 0, signals}};
    while (!shmwin_signal_all_completed(signals))
        shmwin_wait(&waiter, &box_of(signals, signals->rank)->completion_bell);
}
