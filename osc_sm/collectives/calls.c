#include "osc_sm/collectives/calls.h"

#include "osc_sm/collectives/counts.h"
#include "osc_sm/collectives/rule.h"
#include "osc_sm/collectives/stage.h"
#include "osc_sm/runtime/host/intake.h"
#include "shmem/collective/allgather.h"
#include "shmem/collective/reduction.h"

// In place of an MPI class: all ranks leave this call to Open MPI.
enum { DECLINED = -1 };

// Open MPI lets a rank leave a shorter MPI_Reduce at once, which a roll call cannot beat.
enum { LEAST_REDUCE_WITH_ROLL_CALL = 4096 };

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
        shmwin_host_take_in_messages();
}

SHMWIN_COLD static int end_unserved(struct shmwin_communicator *communicator)
{
    shmwin_communicator_name_dissenter(communicator);
    return communicator->failure != MPI_SUCCESS ? communicator->failure : DECLINED;
}

SHMWIN_INLINE int end(struct shmwin_communicator *communicator, bool is_served, bool has_received)
{
    if (SHMWIN_UNLIKELY(!is_served))
        return end_unserved(communicator);
    if (has_received)
        shmwin_host_take_in_messages();
    if (SHMWIN_UNLIKELY((++communicator->calls & communicator->pause_mask) == 0))
        do_occasional_work(communicator);
    return MPI_SUCCESS;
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
    if (communicator->failure != MPI_SUCCESS || !shmwin_team_meet(&communicator->team))
        return communicator->failure;
    return end(communicator, true, true);
}

SHMWIN_INLINE int bcast_buffer(struct shmwin_communicator *communicator,
                               const struct shmwin_buffer *buffer, int root)
{
    enum shmwin_delivery delivery = shmwin_broadcast(&communicator->broadcasts, buffer, root);
    int status = end(communicator, delivery != SHMWIN_DECLINED, communicator->rank != root);
    return delivery == SHMWIN_TRUNCATED ? MPI_ERR_TRUNCATE : status;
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
    struct shmwin_communicator *communicator = begin(base, "MPI_Bcast");
    struct shmwin_buffer buffer = {.address = (uintptr_t)data};
    bool is_plain = shmwin_datatype_is_basic(type) && !communicator->may_meet_devices &&
                    shmwin_basic_bytes(type, count, &buffer.bytes);
    int status = is_plain ? bcast_buffer(communicator, &buffer, root)
                          : bcast_staged(communicator, data, (size_t)count, type, root);
    if (SHMWIN_LIKELY(status != DECLINED))
        return status;
    shmwin_collectives_count_call(false);
    return shmwin_host_forward_whole_bcast(data, count, type, root, comm, base);
}

SHMWIN_INLINE int reduce_buffers(struct shmwin_communicator *communicator,
                                 const struct shmwin_reduction *reduction)
{
    return end(communicator, shmwin_reduce(&communicator->team, reduction),
               gets_result(communicator, reduction->root));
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

SHMWIN_INLINE struct shmwin_reduction describe(struct shmwin_reduction_rule rule, const void *input,
                                               void *output, size_t bytes, int root)
{
    return (struct shmwin_reduction){.input = input == MPI_IN_PLACE ? output : input,
                                     .output = output,
                                     .bytes = bytes,
                                     .op = rule.op,
                                     .type = rule.type,
                                     .root = root,
                                     .keeps_order = rule.depends_on_order};
}

SHMWIN_INLINE int serve_reduction(struct shmwin_communicator *communicator,
                                  struct shmwin_reduction *reduction, size_t count,
                                  MPI_Datatype type)
{
    return communicator->may_meet_devices ? reduce_staged(communicator, reduction, count, type)
                                          : reduce_buffers(communicator, reduction);
}

// A rank may leave an MPI_Reduce at once, and could then not follow the others to Open MPI. So by
// default a roll call comes first. `all` takes the program's word that the calls match.
static int reduce(const void *input, void *output, shmwin_count count, MPI_Datatype type, MPI_Op op,
                  int root, MPI_Comm comm, shmwin_coll_base *base)
{
    struct shmwin_communicator *communicator = begin(base, "MPI_Reduce");
    size_t bytes = (size_t)count * shmwin_datatype_size(type);
    bool trusts = communicator->mode == SHMWIN_COLLECTIVES_ALL;
    struct shmwin_reduction_rule rule = {.is_served = false};
    if (trusts || bytes >= LEAST_REDUCE_WITH_ROLL_CALL)
        rule = shmwin_rule_for(communicator, type, op);
    if (rule.is_served && !communicator->team.is_abandoned) {
        struct shmwin_reduction reduction = describe(rule, input, output, bytes, root);
        reduction.roll_call = trusts ? NULL : &communicator->roll_call;
        int status = serve_reduction(communicator, &reduction, (size_t)count, type);
        if (status != DECLINED)
            return status;
        if (trusts)
            return MPI_ERR_TRUNCATE;
    } else {
        shmwin_roll_call_skip(&communicator->roll_call, root);
    }
    shmwin_collectives_count_call(false);
    return shmwin_coll_forwarding.reduce(input, output, count, type, op, root, comm, base);
}

// For a call that all ranks must enter before any can leave it.
SHMWIN_INLINE void decline(struct shmwin_communicator *communicator)
{
    shmwin_team_decline(&communicator->team);
    shmwin_collectives_count_call(false);
}

static int allreduce(const void *input, void *output, shmwin_count count, MPI_Datatype type,
                     MPI_Op op, MPI_Comm comm, shmwin_coll_base *base)
{
    struct shmwin_communicator *communicator = begin(base, "MPI_Allreduce");
    struct shmwin_reduction_rule rule = shmwin_rule_for(communicator, type, op);
    if (rule.is_served && !communicator->team.is_abandoned) {
        struct shmwin_reduction reduction = describe(
            rule, input, output, (size_t)count * shmwin_datatype_size(type), SHMWIN_EVERY_RANK);
        int status = serve_reduction(communicator, &reduction, (size_t)count, type);
        if (SHMWIN_LIKELY(status != DECLINED))
            return status;
    }
    decline(communicator);
    return shmwin_coll_forwarding.allreduce(input, output, count, type, op, comm, base);
}

static int gather_into(struct shmwin_communicator *communicator, const struct shmwin_buffer *input,
                       void *output, size_t count, MPI_Datatype type)
{
    struct shmwin_team *team = &communicator->team;
    struct shmwin_stage stage;
    int status = open_stage(&stage, communicator, output, count, type, team->ranks, team->rank);
    if (status != MPI_SUCCESS)
        return shmwin_stage_close(&stage, false, status);
    bool is_served =
        shmwin_allgather(team, &(struct shmwin_gathering){input, stage.buffer, stage.stride});
    status = shmwin_stage_close(&stage, true, end(communicator, is_served, true));
    return is_served && input && input->bytes > stage.buffer.bytes ? MPI_ERR_TRUNCATE : status;
}

static int gather(struct shmwin_communicator *communicator, const void *input, size_t input_count,
                  MPI_Datatype input_type, void *output, size_t count, MPI_Datatype type)
{
    // Open MPI swaps two long blocks with one copy each, and a mailbox would take two.
    if (communicator->team.is_abandoned ||
        (communicator->ranks == 2 && count * shmwin_datatype_size(type) >= SHMWIN_PIECE_BYTES))
        return DECLINED;
    if (input == MPI_IN_PLACE)
        return gather_into(communicator, NULL, output, count, type);
    struct shmwin_stage stage;
    int status = open_stage(&stage, communicator, input, input_count, input_type, 1, 0);
    if (status == MPI_SUCCESS)
        status = gather_into(communicator, &stage.buffer, output, count, type);
    return shmwin_stage_close(&stage, false, status);
}

static int allgather(const void *input, shmwin_count input_count, MPI_Datatype input_type,
                     void *output, shmwin_count output_count, MPI_Datatype output_type,
                     MPI_Comm comm, shmwin_coll_base *base)
{
    struct shmwin_communicator *communicator = begin(base, "MPI_Allgather");
    int status = gather(communicator, input, (size_t)input_count, input_type, output,
                        (size_t)output_count, output_type);
    if (status != DECLINED)
        return status;
    decline(communicator);
    return shmwin_coll_forwarding.allgather(input, input_count, input_type, output, output_count,
                                            output_type, comm, base);
}

const struct shmwin_coll_calls shmwin_coll_serving = {barrier, bcast, reduce, allreduce, allgather};
