// What has been done to each byte of some memory, and by whom, as far as a later access could race
// with it. Each cell of 512 bytes keeps a few accesses with a mask of their bytes, so the shadow's
// size follows the memory's and not the length of the run. Any process may use it. Zeroed state is
// valid.
#pragma once

#include "osc_sm/tools/race/clock.h"
#include "shmem/data/cursor.h"

// They come in pairs, of which the second writes.
enum shmwin_touch {
    SHMWIN_LOAD,
    SHMWIN_STORE,
    SHMWIN_REMOTE_READ,
    SHMWIN_REMOTE_WRITE,
    SHMWIN_BUFFER_READ, // by an operation, of its own buffers
    SHMWIN_BUFFER_WRITE,
    SHMWIN_MESSAGE_READ,
    SHMWIN_MESSAGE_WRITE,
    SHMWIN_ATOMIC_READ,
    SHMWIN_ATOMIC_WRITE,
    SHMWIN_CPU_READ, // an atomic operation of the program's language
    SHMWIN_CPU_WRITE,
    // The holding of a lock, as an access to one byte. Those that claim to be alone may meet no
    // other.
    SHMWIN_SHARED_HOLD,
    SHMWIN_EXCLUSIVE_HOLD,
    SHMWIN_LONE_SHARED_HOLD,
    SHMWIN_LONE_EXCLUSIVE_HOLD,
    SHMWIN_TOUCHES,
};

SHMWIN_INLINE bool shmwin_touch_writes(enum shmwin_touch kind)
{
    return kind % 2;
}

// What else is known of an access. A shadow keeps these for whoever judges its races.
enum shmwin_trait {
    SHMWIN_SAMPLED = 1 << 0,         // a page fault has shown it, and not the compiler
    SHMWIN_MAY_BE_FLAG = 1 << 1,     // it may be an atomic or volatile access that we cannot tell
    SHMWIN_MAY_FOLLOW_FLAG = 1 << 2, // such a flag may have ordered it
    SHMWIN_POLLS = 1 << 3,           // a load of one word before MPI_Win_sync
    SHMWIN_ANNOUNCES = 1 << 4,       // a write of one word, once earlier accesses are complete
};

struct shmwin_access {
    uint8_t kind;
    // Of an accumulate: its datatype, the size of an element (0 if it may be split), and where the
    // elements begin, modulo that size.
    uint8_t type, element, phase;
    uint8_t traits;
    bool is_pending; // it may still be going on, so it comes before nothing
    bool observes;   // it fetches what the atomic writes before it have left
    uint16_t timeline, site;
    uint32_t stamp; // of its end; while it is pending, any tag
};

enum { SHMWIN_CELL_BYTES = 512, SHMWIN_CELL_RECORDS = 14 };

struct shmwin_mask {
    uint64_t words[SHMWIN_CELL_BYTES / 64];
};

struct shmwin_cell {
    alignas(SHMWIN_LINE) atomic_bool is_locked;
    uint32_t count;
    uint64_t key; // of its first byte. Keys that meet in a cell put each other out.
    struct shmwin_record {
        struct shmwin_access access;
        struct shmwin_mask mask;
    } records[SHMWIN_CELL_RECORDS];
};

enum shmwin_disorder { SHMWIN_ORDERED, SHMWIN_NOT_FENCED, SHMWIN_NOT_KNOWN, SHMWIN_NOT_ENDED };

struct shmwin_race {
    const struct shmwin_access *earlier, *later;
    uint64_t first, last; // keys
    enum shmwin_disorder disorder;
};

// One process's view.
struct shmwin_shadow {
    struct shmwin_cell *cells;
    size_t count;
    void (*report)(const struct shmwin_shadow *shadow, const struct shmwin_race *race);
    uint64_t *dropped; // counts the records that found no room
};

// The strips hold keys. The first two report all that races with the access; one also keeps it.
void shmwin_shadow_check(const struct shmwin_shadow *shadow, struct shmwin_strip strip,
                         struct shmwin_access access, const struct shmwin_clock *clock);
void shmwin_shadow_enter(const struct shmwin_shadow *shadow, struct shmwin_strip strip,
                         struct shmwin_access access, const struct shmwin_clock *clock);

// Ends what is kept of a pending access, at the clock's next time. Without one, it is forgotten.
void shmwin_shadow_end(const struct shmwin_shadow *shadow, struct shmwin_strip strip,
                       struct shmwin_access access, struct shmwin_clock *clock);

// Forgets all accesses to these bytes that have ended.
void shmwin_shadow_forget(const struct shmwin_shadow *shadow, struct shmwin_strip strip);
