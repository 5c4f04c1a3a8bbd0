#include "osc_sm/tools/check/calls/collective.h"

#include "osc_sm/runtime/host/datatype.h"
#include "osc_sm/runtime/host/job.h"
#include "osc_sm/tools/check/accesses/polls.h"
#include "osc_sm/tools/check/calls/call.h"
#include "osc_sm/tools/check/calls/requests.h"
#include "osc_sm/tools/check/order/order.h"
#include "osc_sm/tools/check/sampling/section.h"

struct membership {
    int rank, ranks;
};

static bool is_intracommunicator(MPI_Comm comm)
{
    int is_inter = true;
    return comm && comm != MPI_COMM_NULL && PMPI_Comm_test_inter(comm, &is_inter) == MPI_SUCCESS &&
           !is_inter;
}

static MPI_Count number_at(struct shmwin_numbers numbers, int index)
{
    if (!numbers.array)
        return 0;
    return numbers.size == sizeof(int) ? ((const int *)numbers.array)[index]
                                       : ((const MPI_Count *)numbers.array)[index];
}

static MPI_Aint extent_of(MPI_Datatype type)
{
    MPI_Aint lower_bound, extent = 0;
    if (shmwin_datatype_is_usable(type))
        PMPI_Type_get_extent(type, &lower_bound, &extent);
    return extent;
}

// A call that is in place leaves out the block of `skipped`, which stays where it is.
static void add_blocks(struct shmwin_footprint *footprint, const struct shmwin_buffer_shape *side,
                       int ranks, int skipped)
{
    MPI_Count unit = side->types ? 1 : extent_of(side->type), offset = 0;
    for (int rank = 0; rank < ranks; rank++) {
        MPI_Count count =
            side->shape == SHMWIN_EQUAL_BLOCKS ? side->count : number_at(side->counts, rank);
        if (side->shape == SHMWIN_VARYING_BLOCKS)
            offset = number_at(side->displacements, rank);
        if (rank != skipped)
            shmwin_footprint_add(
                footprint, (const void *)((uintptr_t)side->buffer + (uintptr_t)(offset * unit)),
                count, side->types ? side->types[rank] : side->type);
        offset += count;
    }
}

static void add_side(struct shmwin_footprint *footprint, const struct shmwin_buffer_shape *side,
                     const struct shmwin_buffer_shape *other, struct membership member)
{
    if (side->shape == SHMWIN_NO_BUFFER || side->buffer == MPI_IN_PLACE)
        return;
    if (side->shape == SHMWIN_ONE_BLOCK)
        shmwin_footprint_add(footprint, side->buffer, side->count, side->type);
    else if (side->shape == SHMWIN_OWN_BLOCK)
        shmwin_footprint_add(footprint, side->buffer, number_at(side->counts, member.rank),
                             side->type);
    else
        add_blocks(footprint, side, member.ranks, other->buffer == MPI_IN_PLACE ? member.rank : -1);
}

// All ranks come to the same answer, since the sizes that they pass must match.
static bool is_empty(const struct shmwin_collective *collective, bool is_root)
{
    bool sends = collective->flow == SHMWIN_FROM_ROOT
                     ? is_root
                     : collective->flow == SHMWIN_TO_ROOT && !is_root;
    const struct shmwin_buffer_shape *side = sends ? &collective->sent : &collective->received;
    size_t widest = shmwin_max(collective->sent.shape, collective->received.shape);
    return widest != SHMWIN_NO_BUFFER && widest <= SHMWIN_EQUAL_BLOCKS &&
           (side->count == 0 ||
            (shmwin_datatype_is_usable(side->type) && shmwin_datatype_size(side->type) == 0));
}

static void pause_sampling(struct shmwin_collective *collective)
{
    shmwin_call_pause_sampling();
    collective->written.pauses++;
}

// Where we do not work out the buffers, sampling pauses in case they lie in a window. So it does
// for a call that is in place, which also reads the block that is left out.
static void find_buffers(struct shmwin_collective *collective)
{
    enum shmwin_flow flow = collective->flow;
    struct membership member;
    if (collective->sent.shape == SHMWIN_NO_BUFFER)
        return;
    if (flow == SHMWIN_AMONG_NEIGHBOURS || !is_intracommunicator(collective->comm)) {
        pause_sampling(collective);
        shmwin_deadlock_rule_out();
        return;
    }
    PMPI_Comm_rank(collective->comm, &member.rank);
    PMPI_Comm_size(collective->comm, &member.ranks);
    bool is_root = member.rank == collective->root,
         is_broadcast = collective->sent.shape == SHMWIN_ONE_BLOCK;
    collective->is_empty = is_empty(collective, is_root);
    if (flow != SHMWIN_FROM_ROOT || is_root)
        add_side(&collective->read, &collective->sent, &collective->received, member);
    if (flow == SHMWIN_TO_ROOT     ? is_root
        : flow == SHMWIN_FROM_ROOT ? !(is_root && is_broadcast)
                                   : flow != SHMWIN_STRICTLY_UPWARDS || member.rank > 0)
        add_side(&collective->written, &collective->received, &collective->sent, member);
    if (collective->sent.buffer == MPI_IN_PLACE && shmwin_runtime->is_sampling &&
        shmwin_is_watched(shmwin_runtime, (uintptr_t)collective->received.buffer))
        pause_sampling(collective);
}

void shmwin_collective_begin(struct shmwin_collective *collective)
{
    find_buffers(collective);
    shmwin_check_enter();
    shmwin_footprint_touch(&collective->read, SHMWIN_MESSAGE_READ, SIZE_MAX);
    shmwin_order_publish();
    memcpy(collective->times, shmwin_own_clock()->times,
           shmwin_words_of_clock() * sizeof(uint32_t));
    shmwin_check_leave();
}

// The same on all its ranks: one that is not checked, on any node, would not join a collective of
// ours.
static bool has_only_known_ranks(MPI_Comm comm)
{
    int size = 0;
    MPI_Group group;
    if (!is_intracommunicator(comm))
        return false;
    PMPI_Comm_group(comm, &group);
    PMPI_Group_size(group, &size);
    while (size > 0 && shmwin_order_knows(shmwin_host_job_rank(group, size - 1)))
        size--;
    PMPI_Group_free(&group);
    return size == 0;
}

// A second collective of the same shape carries the clocks.
static void exchange_clocks(struct shmwin_collective *collective)
{
    uint32_t own[2 * SHMWIN_MOST_CLOCKS], *joined = collective->times;
    int words = (int)shmwin_words_of_clock();
    memcpy(own, joined, (size_t)words * sizeof *own);
    shmwin_hide_calls(true);
    if (collective->flow == SHMWIN_FROM_ROOT)
        PMPI_Bcast(joined, words, MPI_UINT32_T, collective->root, collective->comm);
    else if (collective->flow == SHMWIN_TO_ROOT)
        PMPI_Reduce(own, joined, words, MPI_UINT32_T, MPI_MAX, collective->root, collective->comm);
    else if (collective->flow == SHMWIN_AMONG_ALL)
        PMPI_Allreduce(own, joined, words, MPI_UINT32_T, MPI_MAX, collective->comm);
    else
        PMPI_Scan(own, joined, words, MPI_UINT32_T, MPI_MAX, collective->comm);
    shmwin_hide_calls(false);
}

void shmwin_collective_end(struct shmwin_collective *collective, int error)
{
    if (!collective->is_empty) {
        bool is_known = error == MPI_SUCCESS && collective->flow != SHMWIN_AMONG_NEIGHBOURS &&
                        has_only_known_ranks(collective->comm);
        if (is_known)
            exchange_clocks(collective);
        shmwin_check_enter();
        shmwin_clock_acquire(shmwin_own_clock(), (const shmwin_shared_clock *)collective->times);
        if (!is_known)
            shmwin_order_assume();
        shmwin_polls_reset();
        shmwin_footprint_touch(&collective->written, SHMWIN_MESSAGE_WRITE,
                               error == MPI_SUCCESS ? SIZE_MAX : 0);
        shmwin_check_leave();
    }
    shmwin_footprint_drop(&collective->read);
    shmwin_footprint_drop(&collective->written);
}

void shmwin_collective_start(struct shmwin_collective *collective)
{
    struct shmwin_envelope envelope = shmwin_blank_envelope(SHMWIN_JOINS);
    find_buffers(collective);
    shmwin_check_enter();
    shmwin_footprint_touch(&collective->read, SHMWIN_MESSAGE_READ, SIZE_MAX);
    shmwin_check_leave();
    shmwin_envelope_begin(&envelope);
}

// A rank on another node may bring order from any rank of this one.
static enum shmwin_request_kind kind_of_request(const struct shmwin_collective *collective,
                                                int error)
{
    if (collective->is_empty || error != MPI_SUCCESS)
        return SHMWIN_FILLS;
    return has_only_known_ranks(collective->comm) ? SHMWIN_JOINS : SHMWIN_ASSUMES;
}

// The request takes over the pauses of both buffers.
void shmwin_collective_started(struct shmwin_collective *collective, const MPI_Request *request,
                               int error)
{
    struct shmwin_envelope envelope = shmwin_blank_envelope(kind_of_request(collective, error));
    envelope.buffer = collective->written;
    envelope.buffer.pauses += collective->read.pauses;
    envelope.buffer.bytes += collective->read.bytes;
    collective->read.pauses = 0;
    shmwin_footprint_drop(&collective->read);
    shmwin_request_note(request, &envelope, false, error);
}
