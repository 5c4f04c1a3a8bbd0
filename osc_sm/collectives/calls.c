#include "osc_sm/collectives/calls.h"

#include "osc_sm/collectives/counts.h"
#include "osc_sm/collectives/rule.h"
#include "osc_sm/collectives/stage.h"
#include "shmem/collective/allgather.h"
#include "shmem/collective/broadcast.h"
#include "shmem/collective/reduction.h"

SHMWIN_INLINE struct shmwin_communicator *begin(shmwin_coll_base *base, const char *call)
{
    struct shmwin_communicator *communicator = ((struct shmwin_coll_module *)(void *)base)->state;
    communicator->call = call;
    return communicator;
}

// A rank that only ever sends would otherwise never advance its other messages.
SHMWIN_COLD static void do_occasional_work(const struct shmwin_communicator *communicator)
{
    shmwin_collectives_count_call(true);
    if (communicator->calls == 0)
        shmwin_host_progress_in_passing();
}

// In Open MPI's own collectives, a rank that has received has also taken in what was sent to it
// before. Programs count on that: for MPI_Iprobe, and for queued puts that they never flush.
SHMWIN_INLINE int end(struct shmwin_communicator *communicator, const struct shmwin_team *team,
                      bool has_received)
{
    if (has_received)
        shmwin_host_progress_in_passing();
    if (SHMWIN_UNLIKELY((++communicator->calls & communicator->pause_mask) == 0))
        do_occasional_work(communicator);
    return SHMWIN_UNLIKELY(team->is_abandoned) ? shmwin_communicator_refuse(communicator, team)
                                               : MPI_SUCCESS;
}

SHMWIN_INLINE bool gets_result(const struct shmwin_communicator *communicator, int root)
{
    return root == SHMWIN_EVERY_RANK || root == communicator->rank;
}

// The members are set one by one, because an initialiser would also clear the large typemap.
SHMWIN_INLINE int open_stage(struct shmwin_stage *stage,
                             const struct shmwin_communicator *communicator, const void *address,
                             size_t count, MPI_Datatype type, int blocks, int read_block)
{
    stage->address = address;
    stage->count = count;
    stage->type = type;
    stage->blocks = blocks;
    return shmwin_stage_open(stage, communicator->may_meet_devices, read_block);
}

static int barrier(MPI_Comm comm, shmwin_coll_base *base)
{
    (void)comm;
    struct shmwin_communicator *communicator = begin(base, "MPI_Barrier");
    struct shmwin_team *team = &communicator->teams[SHMWIN_AMONG_ALL];
    shmwin_team_meet(team);
    return end(communicator, team, true);
}

SHMWIN_INLINE int bcast_buffer(struct shmwin_communicator *communicator,
                               const struct shmwin_buffer *buffer, int root)
{
    struct shmwin_team *team = &communicator->teams[SHMWIN_FROM_ROOT];
    bool fits = shmwin_broadcast(team, buffer, root);
    int status = end(communicator, team, communicator->rank != root);
    return fits ? status : MPI_ERR_TRUNCATE;
}

SHMWIN_NOINLINE static int bcast_staged(struct shmwin_communicator *communicator, void *data,
                                        size_t count, MPI_Datatype type, int root)
{
    bool is_root = communicator->rank == root;
    struct shmwin_stage stage;
    // A receiver's copy starts as its buffer, of which a shorter message must leave the rest alone.
    int status = open_stage(&stage, communicator, data, count, type, 1, 0);
    if (status == MPI_SUCCESS)
        status = bcast_buffer(communicator, &stage.buffer, root);
    return shmwin_stage_close(&stage, !is_root, status);
}

static int bcast(void *data, shmwin_count count, MPI_Datatype type, int root, MPI_Comm comm,
                 shmwin_coll_base *base)
{
    (void)comm;
    struct shmwin_communicator *communicator = begin(base, "MPI_Bcast");
    struct shmwin_buffer buffer = {.address = (uintptr_t)data};
    if (!shmwin_datatype_is_basic(type) || communicator->may_meet_devices ||
        !shmwin_basic_bytes(type, count, &buffer.bytes))
        return bcast_staged(communicator, data, (size_t)count, type, root);
    return bcast_buffer(communicator, &buffer, root);
}

SHMWIN_INLINE int reduce_buffers(struct shmwin_communicator *communicator,
                                 const struct shmwin_reduction *reduction)
{
    struct shmwin_team *team =
        &communicator
             ->teams[reduction->root == SHMWIN_EVERY_RANK ? SHMWIN_AMONG_ALL : SHMWIN_TO_ROOT];
    shmwin_reduce(team, reduction);
    return end(communicator, team, gets_result(communicator, reduction->root));
}

SHMWIN_NOINLINE static int reduce_staged(struct shmwin_communicator *communicator,
                                         struct shmwin_reduction *reduction, size_t count,
                                         MPI_Datatype type)
{
    bool has_output = gets_result(communicator, reduction->root);
    struct shmwin_stage input, output;
    int status = open_stage(&input, communicator, reduction->input, count, type, 1, 0);
    if (status != MPI_SUCCESS)
        return shmwin_stage_close(&input, false, status);
    status = open_stage(&output, communicator, reduction->output, has_output ? count : 0, type, 1,
                        SHMWIN_NO_BLOCK);
    if (status == MPI_SUCCESS) {
        reduction->input = (const char *)input.buffer.address;
        reduction->output = (char *)output.buffer.address;
        status = reduce_buffers(communicator, reduction);
    }
    return shmwin_stage_close(&input, false, shmwin_stage_close(&output, true, status));
}

SHMWIN_INLINE int reduce_by(struct shmwin_communicator *communicator,
                            struct shmwin_reduction_rule rule, const void *input, void *output,
                            size_t count, MPI_Datatype type, int root)
{
    struct shmwin_reduction reduction = {.input = input == MPI_IN_PLACE ? output : input,
                                         .output = output,
                                         .bytes = count * shmwin_datatype_size(type),
                                         .op = rule.op,
                                         .type = rule.type,
                                         .root = root,
                                         .keeps_order = rule.depends_on_order};
    if (communicator->may_meet_devices)
        return reduce_staged(communicator, &reduction, count, type);
    return reduce_buffers(communicator, &reduction);
}

static int reduce(const void *input, void *output, shmwin_count count, MPI_Datatype type, MPI_Op op,
                  int root, MPI_Comm comm, shmwin_coll_base *base)
{
    struct shmwin_communicator *communicator = begin(base, "MPI_Reduce");
    struct shmwin_reduction_rule rule = shmwin_rule_for(communicator, type, op);
    if (rule.is_served)
        return reduce_by(communicator, rule, input, output, (size_t)count, type, root);
    shmwin_collectives_count_call(false);
    return shmwin_coll_forwarding.reduce(input, output, count, type, op, root, comm, base);
}

static int allreduce(const void *input, void *output, shmwin_count count, MPI_Datatype type,
                     MPI_Op op, MPI_Comm comm, shmwin_coll_base *base)
{
    struct shmwin_communicator *communicator = begin(base, "MPI_Allreduce");
    struct shmwin_reduction_rule rule = shmwin_rule_for(communicator, type, op);
    if (rule.is_served)
        return reduce_by(communicator, rule, input, output, (size_t)count, type, SHMWIN_EVERY_RANK);
    shmwin_collectives_count_call(false);
    return shmwin_coll_forwarding.allreduce(input, output, count, type, op, comm, base);
}

static int gather_into(struct shmwin_communicator *communicator, const struct shmwin_buffer *input,
                       void *output, size_t count, MPI_Datatype type)
{
    struct shmwin_team *team = &communicator->teams[SHMWIN_AMONG_ALL];
    struct shmwin_stage stage;
    int status = open_stage(&stage, communicator, output, count, type, team->ranks, team->rank);
    if (status != MPI_SUCCESS)
        return shmwin_stage_close(&stage, false, status);
    shmwin_allgather(team, &(struct shmwin_gathering){input, stage.buffer, stage.stride});
    status = shmwin_stage_close(&stage, true, end(communicator, team, true));
    return input && input->bytes > stage.buffer.bytes ? MPI_ERR_TRUNCATE : status;
}

static int allgather(const void *input, shmwin_count input_count, MPI_Datatype input_type,
                     void *output, shmwin_count output_count, MPI_Datatype output_type,
                     MPI_Comm comm, shmwin_coll_base *base)
{
    struct shmwin_communicator *communicator = begin(base, "MPI_Allgather");
    // Open MPI swaps two long blocks with one copy each, and a mailbox would take two.
    if (communicator->ranks == 2 &&
        (size_t)output_count * shmwin_datatype_size(output_type) >= SHMWIN_PIECE_BYTES) {
        shmwin_collectives_count_call(false);
        return shmwin_coll_forwarding.allgather(input, input_count, input_type, output,
                                                output_count, output_type, comm, base);
    }
    if (input == MPI_IN_PLACE)
        return gather_into(communicator, NULL, output, (size_t)output_count, output_type);
    struct shmwin_stage stage;
    int status = open_stage(&stage, communicator, input, (size_t)input_count, input_type, 1, 0);
    if (status == MPI_SUCCESS)
        status =
            gather_into(communicator, &stage.buffer, output, (size_t)output_count, output_type);
    return shmwin_stage_close(&stage, false, status);
}

const struct shmwin_coll_calls shmwin_coll_serving = {barrier, bcast, reduce, allreduce, allgather};
