// Programs of three ranks, each with one race, which a single change mends. Rank 2 is the target.
// The two lines of each race are marked with its name, and a "+" if it involves loads or stores.
// The formatter is kept out, since each mark must stay on its line.
// usage: twins shared|allocate|create|dynamic racy|clean
// clang-format off
#include <mpi.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { WORDS = 512, TARGET = 2, FLAG = 500 };

#define WORLD MPI_COMM_WORLD
#define AT(i) TARGET, start + (MPI_Aint)((i) * sizeof(long))
#define PUT(i) MPI_Put(&one, 1, MPI_LONG, AT(i), 1, MPI_LONG, win)
#define GET(i) MPI_Get(&got, 1, MPI_LONG, AT(i), 1, MPI_LONG, win)
#define ADD(i, type) MPI_Accumulate(&one, 1, type, AT(i), 1, type, MPI_SUM, win)
#define FLUSH MPI_Win_flush(TARGET, win)
#define TELL(to, tag) MPI_Send(NULL, 0, MPI_BYTE, to, tag, WORLD)
#define HEAR(from, tag) MPI_Recv(NULL, 0, MPI_BYTE, from, tag, WORLD, MPI_STATUS_IGNORE)
#define ON(who) if (rank == (who))

static const char *kind;
static bool is_clean;
static int rank;
static MPI_Win win;
static MPI_Aint start;
static long *own, *far; // the target's memory, where this rank may load and store it
static long one = 1, got;
static volatile long sink;

__attribute__((noinline)) static void store(long *to)
{
    *to = 2; // @+store_and_put @+store_in_epoch @+store_and_load @+no_sync @+thread @+c11_flag @+volatile_flag @+posix_mutex
}

static void far_apart_in_time(void)
{
    ON(0) { PUT(0); FLUSH; } // @far_apart_in_time
    is_clean ? MPI_Barrier(WORLD) : usleep(rank == 1 ? 20000 : 0);
    ON(1) PUT(0); // @far_apart_in_time
}

static void one_origin(void)
{
    ON(0) PUT(0); // @one_origin
    is_clean ? FLUSH : MPI_Win_flush_local(TARGET, win);
    ON(0) GET(0); // @one_origin
}

static void barrier_without_flush(void)
{
    ON(0) PUT(0); // @barrier_without_flush
    is_clean ? MPI_Win_flush_all(win) : MPI_Win_flush_local_all(win);
    MPI_Barrier(WORLD);
    ON(1) GET(0); // @barrier_without_flush
}

static void after_idle_flushes(void)
{
    MPI_Win_flush_local_all(win);
    MPI_Win_flush_local_all(win);
    ON(0) PUT(0); // @after_idle_flushes
    MPI_Win_flush_local_all(win);
    is_clean ? MPI_Win_flush_all(win) : MPI_Win_flush_local_all(win);
    ON(0) GET(0); // @after_idle_flushes
}

// The blocks interleave, and meet in one byte if at all.
static void derived_types(void)
{
    static char bytes[400];
    MPI_Datatype comb;
    MPI_Type_vector(100, rank == 1 && !is_clean ? 4 : 3, 6, MPI_BYTE, &comb);
    MPI_Type_commit(&comb);
    ON(0) MPI_Put(bytes, 300, MPI_BYTE, TARGET, start + 3, 1, comb, win); // @derived_types
    ON(1) MPI_Put(bytes, is_clean ? 300 : 4, MPI_BYTE, TARGET, start, 1, comb, win); // @derived_types
    MPI_Type_free(&comb);
}

static void unlike_types(void)
{
    ON(0) ADD(0, MPI_LONG); // @unlike_types
    ON(1) ADD(0, is_clean ? MPI_LONG : MPI_DOUBLE); // @unlike_types
}

static void misaligned(void)
{
    static long ones[2];
    ON(0) MPI_Accumulate(ones, 2, MPI_LONG, TARGET, start, 2, MPI_LONG, MPI_SUM, win); // @misaligned
    ON(1) MPI_Accumulate(ones, 1, MPI_LONG, TARGET, start + (is_clean ? 8 : 4), 1, MPI_LONG, MPI_SUM, win); // @misaligned
}

static void buffer_in_two_calls(void)
{
    GET(rank); // @buffer_in_two_calls
    if (is_clean)
        MPI_Win_flush_local(TARGET, win);
    MPI_Put(&got, 1, MPI_LONG, AT(10 + rank), 1, MPI_LONG, win); // @buffer_in_two_calls
}

static void buffer_in_a_message(void)
{
    ON(0) GET(0); // @buffer_in_a_message
    if (is_clean)
        FLUSH;
    ON(0) MPI_Send(&got, 1, MPI_LONG, 1, 0, WORLD); // @buffer_in_a_message
    ON(1) MPI_Recv(&got, 1, MPI_LONG, 0, 0, WORLD, MPI_STATUS_IGNORE);
}

// A load that the compiler does not show us is no race that we could find; a change is.
__attribute__((no_sanitize("thread"), noinline)) static void change_unseen(long *word)
{
    ++*word;
}

static void buffer_changed(void)
{
    static long value;
    MPI_Request request;
    MPI_Rput(&value, 1, MPI_LONG, AT(rank), 1, MPI_LONG, win, &request); // @buffer_changed
    if (!is_clean)
        change_unseen(&value);
    MPI_Wait(&request, MPI_STATUS_IGNORE); // @buffer_changed
    change_unseen(&value);
}

static void requests(void)
{
    static long values[2];
    MPI_Request first, second;
    MPI_Rget(&values[0], 1, MPI_LONG, AT(0), 1, MPI_LONG, win, &first);
    MPI_Rget(&values[1], 1, MPI_LONG, AT(1), 1, MPI_LONG, win, &second); // @+requests
    MPI_Wait(&first, MPI_STATUS_IGNORE);
    sink = values[is_clean ? 0 : 1]; // @+requests
    MPI_Wait(&second, MPI_STATUS_IGNORE);
}

// The second message is long since sent when the first is received.
static void which_message(void)
{
    ON(0) { TELL(1, 7); PUT(0); FLUSH; TELL(1, 7); } // @which_message
    ON(1) { usleep(20000); HEAR(0, 7); }
    ON(1 + 2 * !is_clean) HEAR(MPI_ANY_SOURCE, MPI_ANY_TAG);
    ON(1) PUT(0); // @which_message
    ON(1 + 2 * is_clean) HEAR(0, 7);
}

static void receives_out_of_order(void)
{
    MPI_Request waits[2];
    ON(0) { TELL(1, 7); PUT(0); FLUSH; TELL(1, 7); } // @receives_out_of_order
    if (rank != 1)
        return;
    for (int i = 0; i < 2; i++)
        MPI_Irecv(NULL, 0, MPI_BYTE, 0, 7, WORLD, &waits[i]);
    MPI_Wait(&waits[is_clean], MPI_STATUS_IGNORE);
    PUT(0); // @receives_out_of_order
    MPI_Waitall(2, waits, MPI_STATUSES_IGNORE);
}

// By the latest call that this Open MPI has.
static void latest_message(void)
{
    ON(0) { PUT(0); FLUSH; } // @latest_message
    int peer = is_clean && rank < 2 ? 1 - rank : MPI_PROC_NULL;
#if OMPI_MAJOR_VERSION >= 6
    MPI_Sendrecv_replace_c(NULL, 0, MPI_BYTE, peer, 0, peer, 0, WORLD, MPI_STATUS_IGNORE);
#elif OMPI_MAJOR_VERSION == 5
    MPI_Request request = MPI_REQUEST_NULL;
    if (peer != MPI_PROC_NULL)
        MPI_Isendrecv(NULL, 0, MPI_BYTE, peer, 0, NULL, 0, MPI_BYTE, peer, 0, WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
#else
    MPI_Sendrecv_replace(NULL, 0, MPI_BYTE, peer, 0, peer, 0, WORLD, MPI_STATUS_IGNORE);
#endif
    ON(1) PUT(0); // @latest_message
}

// At the ends of a line, Open MPI makes this call from another.
static void shift(void)
{
    for (int i = 0; i < 3; i++) {
        ON(0) { PUT(i); FLUSH; } // @shift
        MPI_Sendrecv_replace(NULL, 0, MPI_BYTE, rank < 2 ? rank + 1 : MPI_PROC_NULL, 0, rank ? rank - 1 : MPI_PROC_NULL, 0, WORLD, MPI_STATUS_IGNORE);
        ON(1) { GET(i + !is_clean); FLUSH; } // @shift
    }
}

static void status_of_request(void)
{
    MPI_Request request;
    MPI_Rget(&got, 1, MPI_LONG, AT(0), 1, MPI_LONG, win, &request); // @+status_of_request
    for (int is_done = !is_clean; !is_done;)
        MPI_Request_get_status(request, &is_done, MPI_STATUS_IGNORE);
    sink = got; // @+status_of_request
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void buffer_in_an_exchange(void)
{
    long other;
    GET(0); // @buffer_in_an_exchange
    if (is_clean)
        FLUSH;
    MPI_Sendrecv(&got, 1, MPI_LONG, rank, 0, &other, 1, MPI_LONG, rank, 0, WORLD, MPI_STATUS_IGNORE); // @buffer_in_an_exchange
}

static void receive_into_the_window(void)
{
    MPI_Request request = MPI_REQUEST_NULL;
    ON(TARGET) MPI_Irecv(own, 2, MPI_LONG, 0, 0, WORLD, &request); // @receive_into_the_window
    ON(0) PUT(is_clean); // @receive_into_the_window
    ON(0) MPI_Send(&one, 1, MPI_LONG, TARGET, 0, WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void posix_mutex(void)
{
    pthread_mutex_t *mutex = (pthread_mutex_t *)(far + 100);
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    ON(0) pthread_mutex_init(mutex, &attributes);
    MPI_Barrier(WORLD);
    if (is_clean)
        pthread_mutex_lock(mutex);
    ON(0) store(far);
    ON(1) sink = *far; // @+posix_mutex
    if (is_clean)
        pthread_mutex_unlock(mutex);
}

static void which_root(void)
{
    ON(0) { PUT(0); FLUSH; } // @which_root
    MPI_Bcast(&(int){0}, 1, MPI_INT, is_clean ? 0 : 1, WORLD);
    ON(1) PUT(0); // @which_root
}

static long fetch(long operand, MPI_Op op)
{
    long old;
    MPI_Fetch_and_op(&operand, &old, MPI_LONG, AT(FLAG), op, win);
    MPI_Win_flush_local(TARGET, win);
    return old;
}

static void atomic_flag_of_rma(void)
{
    ON(0) PUT(0); // @atomic_flag_of_rma
    is_clean ? FLUSH : MPI_Win_flush_local(TARGET, win);
    ON(0) fetch(1, MPI_REPLACE);
    while (rank == 1 && !fetch(0, MPI_NO_OP)) {
    }
    ON(1) GET(0); // @atomic_flag_of_rma
}

static void store_and_put(void)
{
    ON(TARGET) store(own + 3);
    if (is_clean)
        MPI_Barrier(WORLD);
    ON(0) PUT(3); // @+store_and_put
}

static void library_copy(void)
{
    static long copy[WORDS];
    ON(0) { PUT(77); FLUSH; } // @+library_copy
    ON(TARGET) memcpy(copy, own, (is_clean ? 77 : 78) * sizeof *copy); // @+library_copy
    sink = copy[rank];
}

static void *store_in_thread(void *to)
{
    store(to);
    return NULL;
}

static void thread(void)
{
    pthread_t other;
    ON(TARGET) { pthread_create(&other, NULL, store_in_thread, own); pthread_join(other, NULL); }
    if (is_clean)
        MPI_Barrier(WORLD);
    ON(0) GET(0); // @+thread
}

static void store_and_load(void)
{
    ON(0) store(far);
    MPI_Win_sync(win);
    if (is_clean)
        MPI_Barrier(WORLD);
    MPI_Win_sync(win);
    ON(1) sink = *far; // @+store_and_load
}

static void no_sync(void)
{
    ON(0) store(far);
    if (is_clean)
        MPI_Win_sync(win);
    MPI_Barrier(WORLD);
    MPI_Win_sync(win);
    ON(1) sink = *far; // @+no_sync
}

static void c11_flag(void)
{
    ON(0) store(far + !is_clean);
    ON(0) atomic_store((_Atomic long *)far + FLAG, 1);
    ON(is_clean ? -1 : 0) store(far);
    while (rank == 1 && !atomic_load((_Atomic long *)far + FLAG)) {
    }
    ON(1) sink = *far; // @+c11_flag
}

static void volatile_flag(void)
{
    volatile long *flag = far + FLAG;
    ON(is_clean ? 0 : -1) store(far);
    ON(0) *flag = 1;
    ON(is_clean ? -1 : 0) store(far);
    while (rank == 1 && !*flag)
        MPI_Win_sync(win);
    ON(1) sink = *far; // @+volatile_flag
}

static void fences(void)
{
    MPI_Win_fence(0, win);
    ON(0) PUT(0); // @fences
    is_clean ? MPI_Win_fence(0, win) : MPI_Barrier(WORLD);
    ON(1) GET(0); // @fences
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
}

static void false_no_put(void)
{
    MPI_Win_fence(rank == TARGET && !is_clean ? MPI_MODE_NOPUT : 0, win); // @false_no_put
    ON(0) PUT(0); // @false_no_put
    MPI_Win_fence(MPI_MODE_NOSUCCEED | MPI_MODE_NOPUT, win);
}

static void false_no_precede(void)
{
    MPI_Win_fence(MPI_MODE_NOPRECEDE, win);
    ON(0) PUT(0); // @false_no_precede
    MPI_Win_fence(MPI_MODE_NOSUCCEED | (is_clean ? 0 : MPI_MODE_NOPRECEDE), win); // @false_no_precede
}

static MPI_Group group(int count, int first)
{
    MPI_Group all, some;
    MPI_Comm_group(WORLD, &all);
    MPI_Group_incl(all, count, (int[]){first, first + 1}, &some);
    return some;
}

static void exposure_epochs(void)
{
    for (int origin = 0; rank == TARGET && origin <= is_clean; origin++) {
        MPI_Win_post(group(2 - is_clean, origin), 0, win);
        MPI_Win_wait(win);
    }
    if (rank == TARGET)
        return;
    MPI_Win_start(group(1, TARGET), 0, win);
    PUT(0); // @exposure_epochs
    MPI_Win_complete(win);
}

static void store_in_epoch(void)
{
    ON(TARGET) MPI_Win_post(group(1, 0), 0, win);
    ON(0) { MPI_Win_start(group(1, TARGET), 0, win); PUT(0); MPI_Win_complete(win); } // @+store_in_epoch
    ON(is_clean ? -1 : TARGET) store(own);
    ON(TARGET) { MPI_Win_wait(win); store(own); }
}

static void shared_locks(void)
{
    MPI_Win_lock(is_clean || rank == TARGET ? MPI_LOCK_EXCLUSIVE : MPI_LOCK_SHARED, rank == TARGET ? 0 : TARGET, 0, win);
    if (rank != TARGET)
        PUT(0); // @shared_locks
    MPI_Win_unlock(rank == TARGET ? 0 : TARGET, win);
}

static void false_no_check(void)
{
    ON(0) { MPI_Win_lock(MPI_LOCK_EXCLUSIVE, TARGET, 0, win); MPI_Win_unlock(TARGET, win); } // @false_no_check
    if (is_clean)
        MPI_Barrier(WORLD);
    ON(1) MPI_Win_lock(MPI_LOCK_SHARED, TARGET, MPI_MODE_NOCHECK, win); // @false_no_check
    ON(1) MPI_Win_unlock(TARGET, win);
}

static void open_window(void)
{
    const MPI_Aint bytes = WORDS * sizeof(long);
    start = 0;
    if (!strcmp(kind, "shared")) {
        MPI_Win_allocate_shared(bytes, 1, MPI_INFO_NULL, WORLD, &own, &win);
        MPI_Win_shared_query(win, TARGET, &(MPI_Aint){0}, &(int){0}, &far);
    } else if (!strcmp(kind, "allocate")) {
        MPI_Win_allocate(bytes, 1, MPI_INFO_NULL, WORLD, &own, &win);
    } else if (!strcmp(kind, "create")) {
        MPI_Win_create(own = malloc(bytes), bytes, 1, MPI_INFO_NULL, WORLD, &win);
    } else {
        MPI_Win_create_dynamic(MPI_INFO_NULL, WORLD, &win);
        MPI_Win_attach(win, own = malloc(bytes), bytes);
        MPI_Get_address(own, &start);
    }
    memset(own, 0, bytes);
    MPI_Bcast(&start, 1, MPI_AINT, TARGET, WORLD);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
}

static void run(void (*twin)(void), bool locks_all)
{
    open_window();
    if (locks_all)
        MPI_Win_lock_all(0, win);
    twin();
    if (locks_all)
        MPI_Win_unlock_all(win);
    MPI_Barrier(WORLD);
    MPI_Win_free(&win);
}

int main(int argc, char **argv)
{
    void (*const passive[])(void) = {far_apart_in_time, one_origin, barrier_without_flush, after_idle_flushes, derived_types, unlike_types, misaligned, buffer_in_two_calls, buffer_in_a_message, buffer_changed, requests, which_message, receives_out_of_order, which_root, atomic_flag_of_rma, store_and_put, library_copy, thread, latest_message, shift, status_of_request, buffer_in_an_exchange, receive_into_the_window, NULL};
    void (*const sharing[])(void) = {store_and_load, no_sync, c11_flag, volatile_flag, posix_mutex, NULL};
    void (*const others[])(void) = {fences, false_no_put, false_no_precede, exposure_epochs, store_in_epoch, shared_locks, false_no_check, NULL};
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    kind = argv[1];
    is_clean = !strcmp(argv[2], "clean");
    for (int i = 0; passive[i]; i++)
        run(passive[i], true);
    for (int i = 0; sharing[i] && !strcmp(kind, "shared"); i++)
        run(sharing[i], true);
    for (int i = 0; others[i]; i++)
        run(others[i], false);
    MPI_Finalize();
    return EXIT_SUCCESS;
}
