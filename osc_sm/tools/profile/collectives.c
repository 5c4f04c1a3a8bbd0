#include "osc_sm/tools/profile/collectives.h"

#include "osc_sm/runtime/host/job.h"
#include "osc_sm/tools/journal/caller.h"
#include "osc_sm/tools/profile/blame.h"
#include "osc_sm/tools/profile/pages.h"

// What is kept in a module's notes.
enum { VENUE, TURN };

// Open MPI builds collectives from others, which then come here too.
static _Thread_local bool is_in_collective;

struct visit {
    struct shmwin_coll_module *module;
    bool is_outermost, is_programs;
    uint64_t meeting;
    struct shmwin_measure measure;
};

// The venue is a hash of the members, so duplicates of a communicator share it. That does little
// harm, since they are hardly ever at the same turn at the same time.
static uint64_t next_meeting(struct shmwin_coll_module *module)
{
    uint64_t *notes = module->notes;
    if (notes[TURN] == 0) {
        MPI_Group group = shmwin_host_comm_group(module->comm);
        int ranks;
        PMPI_Group_size(group, &ranks);
        for (int rank = 0; rank < ranks; rank++)
            notes[VENUE] =
                shmwin_meeting(notes[VENUE], (uint64_t)shmwin_host_job_rank(group, rank));
    }
    return shmwin_meeting(notes[VENUE], notes[TURN]++);
}

static void enter(struct visit *visit, shmwin_coll_base *base, const char *call)
{
    *visit = (struct visit){.module = (struct shmwin_coll_module *)(void *)base,
                            .is_outermost = !is_in_collective,
                            .measure = {.call = call,
                                        .kind = SHMWIN_ROW_COLLECTIVE,
                                        .window = SHMWIN_NO_WINDOW,
                                        .peer = SHMWIN_NOBODY,
                                        .start_ns = shmwin_now_ns()}};
    if (!visit->is_outermost)
        return;
    is_in_collective = true;
    visit->is_programs = shmwin_caller_of_collective(&visit->measure.site);
    visit->meeting = next_meeting(visit->module);
    shmwin_blame_arrive(visit->meeting, visit->measure.start_ns);
    if (visit->is_programs)
        shmwin_record_entry(&visit->measure);
}

static void blame(struct visit *visit)
{
    MPI_Group group = shmwin_host_comm_group(visit->module->comm);
    int ranks;
    PMPI_Group_size(group, &ranks);
    for (int rank = 0; rank < ranks; rank++)
        shmwin_blame_consider(&visit->measure, visit->meeting, shmwin_host_job_rank(group, rank));
}

static int leave(struct visit *visit, int status)
{
    is_in_collective = !visit->is_outermost;
    if (!visit->is_programs)
        return status;
    visit->measure.ns = shmwin_now_ns() - visit->measure.start_ns;
    if (shmwin_blame_is_due(&visit->measure))
        blame(visit);
    shmwin_record_call(&visit->measure);
    shmwin_pages_look_for_filled();
    return status;
}

static int barrier(MPI_Comm comm, shmwin_coll_base *base)
{
    struct visit visit;
    enter(&visit, base, "MPI_Barrier");
    return leave(&visit, visit.module->calls->barrier(comm, base));
}

static int bcast(void *data, shmwin_count count, MPI_Datatype type, int root, MPI_Comm comm,
                 shmwin_coll_base *base)
{
    struct visit visit;
    enter(&visit, base, "MPI_Bcast");
    return leave(&visit, visit.module->calls->bcast(data, count, type, root, comm, base));
}

static int reduce(const void *input, void *output, shmwin_count count, MPI_Datatype type, MPI_Op op,
                  int root, MPI_Comm comm, shmwin_coll_base *base)
{
    struct visit visit;
    enter(&visit, base, "MPI_Reduce");
    return leave(&visit,
                 visit.module->calls->reduce(input, output, count, type, op, root, comm, base));
}

static int allreduce(const void *input, void *output, shmwin_count count, MPI_Datatype type,
                     MPI_Op op, MPI_Comm comm, shmwin_coll_base *base)
{
    struct visit visit;
    enter(&visit, base, "MPI_Allreduce");
    return leave(&visit,
                 visit.module->calls->allreduce(input, output, count, type, op, comm, base));
}

static int allgather(const void *input, shmwin_count input_count, MPI_Datatype input_type,
                     void *output, shmwin_count output_count, MPI_Datatype output_type,
                     MPI_Comm comm, shmwin_coll_base *base)
{
    struct visit visit;
    enter(&visit, base, "MPI_Allgather");
    return leave(&visit, visit.module->calls->allgather(input, input_count, input_type, output,
                                                        output_count, output_type, comm, base));
}

const struct shmwin_coll_calls shmwin_profiled_collectives = {barrier, bcast, reduce, allreduce,
                                                              allgather};
