// The wrappers of the calls that make communicators, windows and files, and of those on windows and
// files.
#include "osc_sm/tools/check/accesses/freed.h"
#include "osc_sm/tools/check/calls/collective.h"
#include "osc_sm/tools/check/calls/wrap.h"
#include "osc_sm/tools/check/rma/racing.h"
#include "osc_sm/tools/check/sampling/sampling.h"
#include "osc_sm/tools/check/sampling/section.h"
#include "osc_sm/windows/rma/rma.h"

static void fence(void)
{
    shmwin_check_enter();
    shmwin_clock_fence(shmwin_own_clock());
    shmwin_check_leave();
}

static void begin_construction(struct shmwin_collective *collective, MPI_Comm comm)
{
    *collective = (struct shmwin_collective){.comm = comm, .flow = SHMWIN_AMONG_ALL};
    fence();
    shmwin_collective_begin(collective);
}

// Such a call is a barrier, and programs rely on it for their first stores without MPI_Win_sync.
#define CONSTRUCT(name, before, after, arguments, ...) \
    SHMWIN_WRAP(name, SHMWIN_WAITS_FOR_SYSTEM, (__VA_ARGS__), arguments, \
                struct shmwin_collective collective; \
                begin_construction(&collective, comm); \
                before, shmwin_collective_end(&collective, error); fence(); after)
#define MAKE_COMM(name, arguments, ...) \
    CONSTRUCT(name, (void)0, (void)0, (comm, SHMWIN_UNPACK arguments, made), MPI_Comm comm, \
              __VA_ARGS__, MPI_Comm *made)
#define UNKNOWN_ORDER(name, before, arguments, ...) \
    SHMWIN_WRAP(name, SHMWIN_WAITS_FOR_SYSTEM, (__VA_ARGS__), arguments, before; \
                shmwin_begin_unknown_order(), shmwin_end_unknown_order())

// clang-format off
CONSTRUCT(Comm_dup, (void)0, (void)0, (comm, made), MPI_Comm comm, MPI_Comm *made)
MAKE_COMM(Comm_dup_with_info, (info), MPI_Info info)
MAKE_COMM(Comm_split, (colour, key), int colour, int key)
MAKE_COMM(Comm_split_type, (type, key, info), int type, int key, MPI_Info info)
MAKE_COMM(Comm_create, (group), MPI_Group group)
MAKE_COMM(Cart_create, (count, sizes, periods, reorders), int count, const int sizes[], const int periods[],
          int reorders)
MAKE_COMM(Cart_sub, (kept), const int kept[])
MAKE_COMM(Graph_create, (count, index, edges, reorders), int count, const int index[], const int edges[],
          int reorders)
MAKE_COMM(Dist_graph_create, (count, nodes, degrees, targets, weights, info, reorders), int count,
          const int nodes[], const int degrees[], const int targets[], const int weights[], MPI_Info info,
          int reorders)
MAKE_COMM(Dist_graph_create_adjacent, (ins, sources, in_weights, outs, targets, out_weights, info, reorders),
          int ins, const int sources[], const int in_weights[], int outs, const int targets[],
          const int out_weights[], MPI_Info info, int reorders)
UNKNOWN_ORDER(Comm_create_group, (void)0, (comm, group, tag, made), MPI_Comm comm, MPI_Group group, int tag,
              MPI_Comm *made)
UNKNOWN_ORDER(Intercomm_create, (void)0, (comm, leader, bridge, other_leader, tag, made), MPI_Comm comm,
              int leader, MPI_Comm bridge, int other_leader, int tag, MPI_Comm *made)
UNKNOWN_ORDER(Intercomm_merge, (void)0, (comm, is_high, made), MPI_Comm comm, int is_high, MPI_Comm *made)

#define MEET_OTHER_JOB(name, arguments, ...) UNKNOWN_ORDER(name, shmwin_deadlock_rule_out(), arguments, __VA_ARGS__)
MEET_OTHER_JOB(Comm_spawn, (command, words, count, info, root, comm, made, errors), const char *command,
               char *words[], int count, MPI_Info info, int root, MPI_Comm comm, MPI_Comm *made, int errors[])
MEET_OTHER_JOB(Comm_spawn_multiple, (count, commands, words, counts, infos, root, comm, made, errors),
               int count, char *commands[], char **words[], const int counts[], const MPI_Info infos[],
               int root, MPI_Comm comm, MPI_Comm *made, int errors[])
MEET_OTHER_JOB(Comm_accept, (port, info, root, comm, made), const char *port, MPI_Info info, int root,
               MPI_Comm comm, MPI_Comm *made)
MEET_OTHER_JOB(Comm_connect, (port, info, root, comm, made), const char *port, MPI_Info info, int root,
               MPI_Comm comm, MPI_Comm *made)
MEET_OTHER_JOB(Comm_join, (fd, made), int fd, MPI_Comm *made)
SHMWIN_WRAP(Finalize, SHMWIN_WAITS_FOR_SYSTEM, (void), (), fence(), (void)0)
// clang-format on

static bool is_checked(MPI_Win win)
{
    const shmwin_module *module = win ? shmwin_host_module_of(win) : NULL;
    return module && module->SHMWIN_SLOT(put) == shmwin_put &&
           shmwin_layer_of(shmwin_window_of(win), &shmwin_racing_layer);
}

// Peers will reach that memory by other ways than the mapping that we protect.
static void expose(const void *base, MPI_Aint bytes)
{
    if (bytes > 0 && shmwin_sampling_covers((uintptr_t)base, (size_t)bytes))
        shmwin_call_pause_sampling();
}

// We see neither the buffers nor the sizes of the operations on a window that is not checked.
static void note_window(const MPI_Win *win, int error)
{
    if (error == MPI_SUCCESS && !is_checked(*win)) {
        shmwin_call_pause_sampling();
        shmwin_deadlock_rule_out();
    }
}

#define ALLOCATE(name, Unit) \
    CONSTRUCT(name, (void)0, note_window(win, error), (bytes, unit, info, comm, base, win), \
              MPI_Aint bytes, Unit unit, MPI_Info info, MPI_Comm comm, void *base, MPI_Win *win)
#define MAKE_WINDOWS(form, Count, Unit) \
    ALLOCATE(Win_allocate##form, Unit) \
    ALLOCATE(Win_allocate_shared##form, Unit) \
    CONSTRUCT(Win_create##form, expose(base, bytes), note_window(win, error), \
              (base, bytes, unit, info, comm, win), void *base, MPI_Aint bytes, Unit unit, \
              MPI_Info info, MPI_Comm comm, MPI_Win *win)
SHMWIN_FOR_EACH_FORM(MAKE_WINDOWS)
CONSTRUCT(Win_create_dynamic, (void)0, note_window(win, error), (info, comm, win), MPI_Info info,
          MPI_Comm comm, MPI_Win *win)

// A window that is checked gives its own order. True for any other.
static bool begin_on_window(MPI_Win win)
{
    if (is_checked(win))
        return false;
    shmwin_begin_unknown_order();
    return true;
}

static void end_free(bool is_unknown, int error)
{
    if (is_unknown) {
        shmwin_end_unknown_order();
        shmwin_call_resume_sampling(error == MPI_SUCCESS);
        return;
    }
    shmwin_check_enter();
    shmwin_freed_guard_window();
    shmwin_check_leave();
}

#define ON_WINDOW(name, waiting, arguments, ...) \
    SHMWIN_WRAP(name, waiting, (__VA_ARGS__), arguments, bool is_unknown = begin_on_window(win), \
                if (is_unknown) shmwin_end_unknown_order())

// clang-format off
SHMWIN_WRAP(Win_free, SHMWIN_WAITS, (MPI_Win *win), (win), bool is_unknown = begin_on_window(win ? *win : NULL),
            end_free(is_unknown, error))
ON_WINDOW(Win_fence, SHMWIN_WAITS, (asserts, win), int asserts, MPI_Win win)
ON_WINDOW(Win_post, SHMWIN_RETURNS, (group, asserts, win), MPI_Group group, int asserts, MPI_Win win)
ON_WINDOW(Win_start, SHMWIN_WAITS, (group, asserts, win), MPI_Group group, int asserts, MPI_Win win)
ON_WINDOW(Win_complete, SHMWIN_RETURNS, (win), MPI_Win win)
ON_WINDOW(Win_wait, SHMWIN_WAITS, (win), MPI_Win win)
ON_WINDOW(Win_test, SHMWIN_RETURNS, (win, flag), MPI_Win win, int *flag)
ON_WINDOW(Win_lock, SHMWIN_WAITS, (type, rank, asserts, win), int type, int rank, int asserts, MPI_Win win)
ON_WINDOW(Win_unlock, SHMWIN_RETURNS, (rank, win), int rank, MPI_Win win)
ON_WINDOW(Win_lock_all, SHMWIN_WAITS, (asserts, win), int asserts, MPI_Win win)
ON_WINDOW(Win_unlock_all, SHMWIN_RETURNS, (win), MPI_Win win)
ON_WINDOW(Win_flush, SHMWIN_RETURNS, (rank, win), int rank, MPI_Win win)
ON_WINDOW(Win_flush_all, SHMWIN_RETURNS, (win), MPI_Win win)
ON_WINDOW(Win_flush_local, SHMWIN_RETURNS, (rank, win), int rank, MPI_Win win)
ON_WINDOW(Win_flush_local_all, SHMWIN_RETURNS, (win), MPI_Win win)
ON_WINDOW(Win_sync, SHMWIN_RETURNS, (win), MPI_Win win)
// clang-format on

// Ranks that share a file send each other their buffers, in more calls than we stand around.
static unsigned count_pauses_of(MPI_File file)
{
    int ranks = 1;
    MPI_Group group;
    if (file && file != MPI_FILE_NULL && PMPI_File_get_group(file, &group) == MPI_SUCCESS) {
        PMPI_Group_size(group, &ranks);
        PMPI_Group_free(&group);
    }
    return ranks > 1;
}

static void note_file(const MPI_File *file, int error)
{
    shmwin_deadlock_rule_out();
    if (error == MPI_SUCCESS && count_pauses_of(*file))
        shmwin_call_pause_sampling();
}

// clang-format off
CONSTRUCT(File_open, (void)0, note_file(file, error), (comm, name, mode, info, file), MPI_Comm comm,
          const char *name, int mode, MPI_Info info, MPI_File *file)
SHMWIN_WRAP(File_close, SHMWIN_RETURNS, (MPI_File *file), (file),
            unsigned pauses = count_pauses_of(file ? *file : NULL); shmwin_begin_unknown_order(),
            shmwin_end_unknown_order(); shmwin_call_resume_sampling(error == MPI_SUCCESS ? pauses : 0))
UNKNOWN_ORDER(File_sync, (void)0, (file), MPI_File file)
UNKNOWN_ORDER(File_set_view, (void)0, (file, offset, unit, type, format, info), MPI_File file, MPI_Offset offset,
              MPI_Datatype unit, MPI_Datatype type, const char *format, MPI_Info info)
// clang-format on

static void end_transfer(struct shmwin_footprint *footprint, enum shmwin_touch kind,
                         const MPI_Status *status, int error)
{
    if (error == MPI_SUCCESS && footprint->count) {
        shmwin_check_enter();
        shmwin_footprint_touch(footprint, kind, shmwin_bytes_of_status(status));
        shmwin_check_leave();
    }
    shmwin_footprint_drop(footprint);
}

#define TRANSFER(name, kind, parameters, arguments) \
    SHMWIN_WRAP(name, SHMWIN_RETURNS, \
                (SHMWIN_UNPACK parameters, MPI_Datatype type, MPI_Status * status), \
                (SHMWIN_UNPACK arguments, type, status), MPI_Status own_status = {0}; \
                status = status == MPI_STATUS_IGNORE ? &own_status : status; \
                struct shmwin_footprint footprint = {0}; \
                shmwin_footprint_add(&footprint, buffer, count, type), \
                end_transfer(&footprint, kind, status, error))
#define AT_POINTER(name, kind, Buffer, Count) \
    TRANSFER(name, kind, (MPI_File file, Buffer buffer, Count count), (file, buffer, count))
#define AT_OFFSET(name, kind, Buffer, Count) \
    TRANSFER(name, kind, (MPI_File file, MPI_Offset offset, Buffer buffer, Count count), \
             (file, offset, buffer, count))
#define TRANSFERS(verb, form, ...) \
    AT_POINTER(File_##verb##form, __VA_ARGS__) \
    AT_POINTER(File_##verb##_all##form, __VA_ARGS__) \
    AT_POINTER(File_##verb##_shared##form, __VA_ARGS__) \
    AT_POINTER(File_##verb##_ordered##form, __VA_ARGS__) \
    AT_OFFSET(File_##verb##_at##form, __VA_ARGS__) \
    AT_OFFSET(File_##verb##_at_all##form, __VA_ARGS__)
#define FILE_TRANSFERS(form, Count, Displacement) \
    TRANSFERS(read, form, SHMWIN_STORE, void *, Count) \
    TRANSFERS(write, form, SHMWIN_LOAD, const void *, Count)
SHMWIN_FOR_EACH_FORM(FILE_TRANSFERS)
