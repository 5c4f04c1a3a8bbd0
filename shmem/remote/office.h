// Each process with private window memory has one office, which its peers map: a doorbell for their
// calls, and the lanes on which it sends. It serves all windows, so that the cost of polling and
// the memory for queues grow with neither the number of windows nor the square of the ranks.
//
// Behind the office, its file has one more lane for each caller. The caller touches it only if all
// its own lanes wait for other peers, and it cannot stand in for them.
#ifndef SHMWIN_REMOTE_OFFICE_H
#define SHMWIN_REMOTE_OFFICE_H

#include "shmem/memory/segment.h"
#include "shmem/remote/lane.h"

enum {
    SHMWIN_LANES = 32,
    SHMWIN_PAIR_LANE = SHMWIN_LANES,
    SHMWIN_MOST_CALLERS = 4096,
    SHMWIN_OFFICE_SEALED = 1 << 30
};

struct shmwin_caller {
    _Atomic uint64_t id;   // of its office; 0 if this entry is free
    _Atomic uint32_t lane; // the one that it calls about, + 1; 0 once answered
};

struct shmwin_office {
    alignas(SHMWIN_LINE) _Atomic uint64_t doorbell; // bit i: a caller whose index is i modulo 64
    alignas(SHMWIN_LINE) _Atomic uint32_t caller_count;
    _Atomic uint32_t intruders; // peers inside process_vm_*, and SHMWIN_OFFICE_SEALED
    atomic_bool is_closed;
    uintptr_t proof_address; // of a private word of the owner that holds the office's id
    struct shmwin_caller callers[SHMWIN_MOST_CALLERS];
    struct shmwin_lane lanes[SHMWIN_LANES];
};

enum shmwin_vm_access { SHMWIN_VM_UNTRIED, SHMWIN_VM_ALLOWED, SHMWIN_VM_DENIED };

// What this process knows of a peer. It lasts while both offices are open, or a window holds it.
struct shmwin_link {
    struct shmwin_ticket ticket;
    struct shmwin_office *office;
    struct shmwin_segment *segment;
    uint32_t caller_index;                  // ours, in that office
    struct shmwin_lane *pair_out, *pair_in; // in its file, and in ours; NULL if not mapped
    size_t holders;

    // The outbox's.
    struct shmwin_book *book;
    enum shmwin_vm_access vm;

    // The inbox's.
    struct shmwin_lane *watched;
    struct shmwin_link *next_watched;
    size_t idle_polls;
};

// NULL until the office is open.
extern struct shmwin_office *_Atomic shmwin_own_office __attribute__((visibility("hidden")));
extern uint64_t shmwin_own_office_id __attribute__((visibility("hidden")));

// Opens the office unless it is open. Without `process_vm`, only targets carry out messages. These
// functions are thread-safe, and return 0 or a negative errno.
int shmwin_office_open(bool process_vm, struct shmwin_ticket *ticket);

// Links to another office, whose file is `fd`, unless there is a link. Both sides link before
// either sends.
int shmwin_office_link(struct shmwin_ticket ticket, int fd);
struct shmwin_link *shmwin_office_find(uint64_t id);

// The same for a window, which lets go of the link when it is freed. Both take NULL for none.
struct shmwin_link *shmwin_office_hold(uint64_t id);
void shmwin_office_let_go(struct shmwin_link *link);

// Drops the links to closed offices that nobody holds, each after a call of `forget`.
void shmwin_office_sweep(void (*forget)(struct shmwin_link *link));

// The lane that a caller means. NULL if it cannot be mapped now; the call is then made again.
struct shmwin_lane *shmwin_office_lane_from(struct shmwin_link *link, struct shmwin_caller *caller,
                                            uint32_t lane);

// Reset the inbox and the outbox first.
void shmwin_office_close(void);

// Makes the peer look at one of our lanes.
void shmwin_office_call(const struct shmwin_link *link, uint32_t lane);

#endif
