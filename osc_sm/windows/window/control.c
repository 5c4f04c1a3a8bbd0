#include "osc_sm/windows/window/control.h"

#include "shmem/memory/layout.h"

// Offsets in the segment.
struct layout {
    size_t warned, barrier, signals, locks, stripes, tallies, presences, board, end;
};

static struct layout lay_out(int ranks, size_t data_bytes)
{
    struct layout at = {.warned = 0};
    at.barrier = at.warned + SHMWIN_LINE;
    at.signals = at.barrier + shmwin_barrier_bytes(ranks);
    at.locks = at.signals + shmwin_signals_bytes(ranks);
    at.stripes = at.locks + shmwin_locks_bytes(ranks);
    at.tallies = at.stripes + shmwin_stripes_bytes(ranks, data_bytes);
    at.presences = at.tallies + (size_t)ranks * SHMWIN_LINE;
    at.board = at.presences + (size_t)ranks * sizeof(struct shmwin_presence);
    at.end = at.board + shmwin_board_bytes(ranks);
    return at;
}

size_t shmwin_control_bytes(int ranks, size_t data_bytes)
{
    return lay_out(ranks, data_bytes).end;
}

// The layers' memory starts on the page after the segment's first `bytes`.
static size_t with_layer_memory(const struct shmwin_window *window, size_t bytes)
{
    return window->layer_memory_bytes
               ? shmwin_round_up(bytes, shmwin_page_size()) + window->layer_memory_bytes
               : bytes;
}

int shmwin_control_map(struct shmwin_window *window, int fd, uint64_t id, size_t bytes,
                       size_t alignment)
{
    if (window->segment)
        return 0;
    bytes = with_layer_memory(window, bytes);
    int error = shmwin_file_grow(fd, bytes);
    return error ? error : shmwin_segment_map(fd, id, bytes, alignment, &window->segment);
}

int shmwin_control_allocate(struct shmwin_window *window, size_t bytes)
{
    return shmwin_segment_allocate(with_layer_memory(window, bytes), &window->segment);
}

int shmwin_control_attach(struct shmwin_window *window, size_t data_bytes,
                          const struct shmwin_locality *localities)
{
    int rank = window->rank, ranks = window->hot.ranks;
    struct layout at = lay_out(ranks, data_bytes);
    char *base = window->segment->base;
    if (window->layer_memory_bytes)
        window->layer_memory = base + window->segment->bytes - window->layer_memory_bytes;
    window->warned = (void *)(base + at.warned);
    window->tallies = base + at.tallies;
    window->presences = (void *)(base + at.presences);
    shmwin_signals_init(&window->signals, base + at.signals, ranks, rank);
    shmwin_locks_init(&window->hot.locks, base + at.locks, ranks, rank);
    shmwin_stripes_init(&window->hot.stripes, base + at.stripes, ranks, data_bytes, rank);
    shmwin_board_init(&window->board, base + at.board, ranks, rank, window->segment->id,
                      &window->hot.stripes);
    return shmwin_barrier_init(&window->barrier, base + at.barrier, localities, ranks, rank);
}
