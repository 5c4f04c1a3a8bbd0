// Each process with private window memory has one endpoint, which its peers map: a doorbell by
// which they call its attention to a lane, and the lanes on which it sends. It serves all windows,
// so that the cost of polling and the memory for queues grow with neither the number of windows nor
// the square of the ranks.
//
// A peer that sends to it is its client. Behind the endpoint, its file has one more lane for each
// client, who uses it only if all its own lanes wait for other peers and cannot be drained.
#pragma once

#include "shmem/memory/segment.h"
#include "shmem/queue/choice.h"
#include "shmem/queue/lane.h"
#include "shmem/queue/vm.h"

enum {
    SHMWIN_LANES = 32,
    SHMWIN_PAIR_LANE = SHMWIN_LANES,
    SHMWIN_MOST_CLIENTS = 4096,
    SHMWIN_LONG_RING = 2 << 20,
};

struct shmwin_client {
    _Atomic uint64_t id;   // of its endpoint; 0 if this entry is free
    _Atomic uint32_t lane; // the one that it calls about, + 1; 0 once answered
};

struct shmwin_endpoint {
    alignas(SHMWIN_LINE) _Atomic uint64_t doorbell; // bit i: a client whose index is i modulo 64
    alignas(SHMWIN_LINE) _Atomic int threads_in_progress; // counted only with `orders_threads`
    alignas(SHMWIN_LINE) _Atomic uint32_t client_count;
    bool has_threads;           // several threads of its owner may be in MPI at once
    atomic_bool orders_threads; // a client needs ordering.h
    struct shmwin_vm_gate vm_gate;
    atomic_bool is_closed;
    uintptr_t identity_address; // of a private word of the owner that holds the endpoint's id
    struct shmwin_client clients[SHMWIN_MOST_CLIENTS];
    struct shmwin_lane lanes[SHMWIN_LANES];
    // One of those lanes at a time keeps its payloads here. A store to a cache line that the
    // target's core still holds is several times slower, and this ring is so long that the target
    // has evicted a line before it is used again.
    char long_ring[SHMWIN_LONG_RING];
};

// What this process knows of a peer. It lasts while both endpoints are open, or a window holds it.
struct shmwin_connection {
    struct shmwin_handle handle;
    struct shmwin_endpoint *endpoint;
    struct shmwin_segment *segment;
    uint32_t client_index;                  // ours, in that endpoint
    struct shmwin_lane *pair_out, *pair_in; // in its file, and in ours; NULL if not mapped
    size_t holders;
    struct shmwin_choice choices[2][SHMWIN_CHOICE_CLASSES]; // for gets, and for puts

    // These belong to the outbox.
    struct shmwin_sender *sender;
    struct shmwin_process process;

    // These belong to the inbox.
    struct shmwin_lane *watched;
    struct shmwin_connection *next_watched;
    size_t idle_polls;
    unsigned polls_to_skip;
};

// NULL until the endpoint is open.
extern struct shmwin_endpoint *_Atomic shmwin_own_endpoint __attribute__((visibility("hidden")));
extern uint64_t shmwin_own_endpoint_id __attribute__((visibility("hidden")));

// Opens the endpoint unless it is open. Without `process_vm`, only targets carry out messages.
// These functions are thread-safe, and return 0 or a negative errno.
int shmwin_endpoint_open(bool process_vm, struct shmwin_handle *handle);

// Connects to another endpoint, whose file is `fd`, unless that is done. Both sides connect before
// either sends.
int shmwin_endpoint_connect(struct shmwin_handle handle, int fd);
struct shmwin_connection *shmwin_endpoint_find(uint64_t id);

// The same for a window, which lets go of the connection when it is freed. Both take NULL for none.
struct shmwin_connection *shmwin_endpoint_hold(uint64_t id);
void shmwin_endpoint_let_go(struct shmwin_connection *connection);

// Drops the connections to closed endpoints that nobody holds, each after a call of `forget`.
void shmwin_endpoint_sweep(void (*forget)(struct shmwin_connection *connection));

// The lane that a client means. NULL if it cannot be mapped now; the call is then made again.
struct shmwin_lane *shmwin_endpoint_lane_from(struct shmwin_connection *connection,
                                              struct shmwin_client *client, uint32_t lane);

// Reset the inbox and the outbox first.
void shmwin_endpoint_close(void);

// Makes the peer look at one of our lanes.
void shmwin_endpoint_call(const struct shmwin_connection *connection, uint32_t lane);
