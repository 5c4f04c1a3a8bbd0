#include "osc_sm/tools/check/accesses/volatiles.h"

#include "osc_sm/tools/check/accesses/plain.h"
#include "osc_sm/tools/check/accesses/signals.h"

// An array of flags has about one for each rank.
enum { UPDATES_OF_DATA = 16, ELEMENTS_OF_DATA = 2 * SHMWIN_MOST_CLOCKS };

// One for each of the rank's clocks.
static struct history {
    uintptr_t last_read; // 0 if the last access was a write
    struct walk {
        uintptr_t next;
        size_t length;
    } walks[2]; // of reads, and of writes
} histories[SHMWIN_MOST_TIMELINES];

static bool walks_far(struct walk *walk, uintptr_t address, size_t bytes)
{
    walk->length = address == walk->next ? walk->length + 1 : 0;
    walk->next = address + bytes;
    return walk->length >= ELEMENTS_OF_DATA;
}

// Ranks that race here can only make the count start over.
static bool is_counter(struct shmwin_word word, bool is_update)
{
    struct shmwin_word_notes *notes = shmwin_notes_on_word(word.watched, word.key);
    uint32_t own = (uint32_t)shmwin_own_clock()->own;
    bool is_known = notes->key == word.key;
    if (is_known && notes->updates >= UPDATES_OF_DATA && is_update)
        return true;
    notes->updates = is_known && is_update && notes->writer == own ? notes->updates + 1 : 0;
    notes->key = word.key;
    notes->writer = own;
    return false;
}

static void enter_as_data(uintptr_t address, size_t bytes, enum shmwin_touch kind, uint32_t site)
{
    shmwin_plain_access((struct shmwin_strip){address, 0, bytes, 1},
                        shmwin_access_by_us(kind, site));
}

// A counter still releases, since another rank may be waiting for it to reach some value. But the
// read of its update waits for nothing.
void shmwin_volatile_access(uintptr_t address, size_t bytes, bool writes, uint32_t site)
{
    struct history *history = &histories[shmwin_own_clock_index()];
    struct shmwin_word word = shmwin_word_at(address);
    if (!word.clock)
        return;
    bool is_in_array = word.watched && walks_far(&history->walks[writes], address, bytes),
         is_update = history->last_read == address;
    history->last_read = writes ? 0 : address;
    if (!writes) {
        shmwin_signals_poll(word);
        if (is_in_array)
            enter_as_data(address, bytes, SHMWIN_LOAD, site);
    } else if (is_in_array) {
        shmwin_signals_catch_up();
        enter_as_data(address, bytes, SHMWIN_STORE, site);
    } else {
        if (word.watched && is_counter(word, is_update)) {
            shmwin_signals_drop_poll();
            enter_as_data(address, bytes, SHMWIN_STORE, site);
        }
        shmwin_signal_word(word, SHMWIN_RELEASE);
    }
}
