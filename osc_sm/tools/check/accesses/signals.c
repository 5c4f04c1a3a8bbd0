#include "osc_sm/tools/check/accesses/signals.h"

enum { PRIVATE_CLOCK_BITS = 10, MOST_RELAXED = 16 };

// What a thread has read and not acquired yet. There is one for each of the rank's clocks.
static struct reader {
    struct shmwin_word polled;
    size_t count;
    struct shmwin_word relaxed[MOST_RELAXED];
} readers[SHMWIN_MOST_TIMELINES];

// Only the pages that are used take memory.
static shmwin_shared_clock private_clocks[(1 << PRIVATE_CLOCK_BITS) * 2 * SHMWIN_MOST_CLOCKS];

static struct reader *own_reader(void)
{
    return &readers[shmwin_own_clock_index()];
}

static void find_in_window(struct shmwin_watched *watched, struct shmwin_strip keys, void *word)
{
    *(struct shmwin_word *)word =
        (struct shmwin_word){watched, keys.at, shmwin_edge_of_word(watched, keys.at),
                             shmwin_edge_of(watched, SHMWIN_EDGE_INBOUND, watched->window->rank)};
}

// Where windows overlap, the oldest counts.
struct shmwin_word shmwin_word_at(uintptr_t address)
{
    struct shmwin_word word = {0};
    size_t hash = address * UINT64_C(0x9e3779b97f4a7c15) >> (64 - PRIVATE_CLOCK_BITS);
    if (shmwin_runtime->has_threads)
        word.clock = &private_clocks[hash * shmwin_words_of_clock()];
    shmwin_visit_windows((struct shmwin_strip){address, 0, 1, 1}, find_in_window, &word);
    return word;
}

static void acquire(struct shmwin_word word)
{
    shmwin_clock_acquire(shmwin_own_clock(), word.clock);
    if (word.inbound)
        shmwin_clock_acquire(shmwin_own_clock(), word.inbound);
}

static void acquire_relaxed(struct reader *reader)
{
    while (reader->count)
        acquire(reader->relaxed[--reader->count]);
}

void shmwin_signals_poll(struct shmwin_word word)
{
    shmwin_signals_catch_up();
    shmwin_runtime->end_runs();
    own_reader()->polled = word;
}

void shmwin_signals_catch_up(void)
{
    struct reader *reader = own_reader();
    if (!reader->polled.clock)
        return;
    acquire(reader->polled);
    shmwin_clock_fence(shmwin_own_clock());
    reader->polled.clock = NULL;
}

void shmwin_signals_drop_poll(void)
{
    own_reader()->polled.clock = NULL;
}

void shmwin_signals_settle(void)
{
    struct reader *reader = own_reader();
    shmwin_signals_catch_up();
    shmwin_runtime->end_runs();
    acquire_relaxed(reader);
}

// Without room, the words so far are acquired at once.
static void read_relaxed(struct shmwin_word word)
{
    struct reader *reader = own_reader();
    for (size_t i = 0; i < reader->count; i++)
        if (reader->relaxed[i].clock == word.clock)
            return;
    if (reader->count == MOST_RELAXED)
        shmwin_signals_settle();
    reader->relaxed[reader->count++] = word;
}

void shmwin_signal_word(struct shmwin_word word, enum shmwin_signal signal)
{
    if (!word.clock && signal != SHMWIN_FENCE)
        return;
    if (signal == SHMWIN_RELAXED_READ) {
        read_relaxed(word);
    } else if (signal == SHMWIN_RELAXED_WRITE) {
        shmwin_clock_release_past(shmwin_own_clock(), word.clock);
    } else {
        shmwin_signals_settle();
        if (signal == SHMWIN_ACQUIRE)
            acquire(word);
        shmwin_clock_fence(shmwin_own_clock());
        if (signal == SHMWIN_RELEASE)
            shmwin_clock_release(shmwin_own_clock(), word.clock);
    }
}

void shmwin_signals_forget(const struct shmwin_watched *watched)
{
    for (struct reader *reader = readers; reader < readers + SHMWIN_MOST_TIMELINES; reader++) {
        if (reader->polled.watched == watched)
            reader->polled = (struct shmwin_word){0};
        for (size_t i = reader->count; i-- > 0;)
            if (reader->relaxed[i].watched == watched)
                reader->relaxed[i] = reader->relaxed[--reader->count];
    }
}
