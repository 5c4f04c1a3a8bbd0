// The order that atomics, locks and the events of threads give. Each word has a clock: in its
// window if it lies in one, and else in this process. The caller has the checker's mutex.
#pragma once

#include "osc_sm/tools/check/accesses/watched.h"

// Where a word's clocks are. `clock` is NULL if the word can order nothing.
struct shmwin_word {
    struct shmwin_watched *watched; // NULL outside windows
    uint64_t key;
    shmwin_shared_clock *clock;
    const shmwin_shared_clock *inbound; // of the operations that may have written it, or NULL
};

struct shmwin_word shmwin_word_at(uintptr_t address);

void shmwin_signal_word(struct shmwin_word word, enum shmwin_signal signal);

// We hear of a volatile load before it is made, when its word's clock may still be too old. So this
// only remembers the word.
void shmwin_signals_poll(struct shmwin_word word);

// The thread's next event either acquires the remembered word or forgets it.
void shmwin_signals_catch_up(void);
void shmwin_signals_drop_poll(void);

// Checks the thread's runs, and then takes in all that its loads may have seen.
void shmwin_signals_settle(void);

// Before a window goes.
void shmwin_signals_forget(const struct shmwin_watched *watched);
