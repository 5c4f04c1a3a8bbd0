// The coll component that coll.h describes, and what differs about it between Open MPI's series.
#include "osc_sm/runtime/host/coll.h"

#include "osc_sm/runtime/host/fit.h"

#include <ompi/communicator/communicator.h>
#include <ompi/datatype/ompi_datatype.h>
#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

// Above the components that implement collectives, and below those that wrap them.
enum { PRIORITY = 40 };

#define EACH_CALL(X) X(barrier) X(bcast) X(reduce) X(allreduce) X(allgather)

#if OMPI_MAJOR_VERSION >= 6
#define VERSION MCA_COLL_BASE_VERSION_3_0_0
typedef mca_coll_base_component_3_0_0_t coll_component;
#elif OMPI_MAJOR_VERSION == 5
#define VERSION MCA_COLL_BASE_VERSION_2_4_0
typedef mca_coll_base_component_2_4_0_t coll_component;
#else
#define VERSION MCA_COLL_BASE_VERSION_2_0_0
typedef mca_coll_base_component_2_0_0_t coll_component;
#endif

__attribute__((visibility("default"))) extern coll_component mca_coll_shmwin_component;

static bool offers;
static const struct shmwin_coll_calls *in_front;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static void *modules; // a search tree, by communicator

static struct shmwin_coll_module *ours(shmwin_coll_base *base)
{
    return (struct shmwin_coll_module *)(void *)base;
}

// A hash, so that the calls of some roots do not add up to those of others.
static uint64_t weigh(int root, bool is_bcast)
{
    uint64_t mixed = (2 * (uint64_t)root + is_bcast + 1) * UINT64_C(0x9e3779b97f4a7c15);
    return mixed ^ mixed >> 32;
}

// Defines the function that the host calls, and the one that hands the call down.
#define DEFINE(call, weight, parameters, ...) \
    static int enter_##call parameters \
    { \
        return ours(base)->calls->call(__VA_ARGS__, base); \
    } \
    static int forward_##call parameters \
    { \
        ours(base)->tally += (weight); \
        return ours(base)->beneath.call(__VA_ARGS__, ours(base)->modules_beneath.call); \
    }

DEFINE(barrier, 0, (MPI_Comm comm, shmwin_coll_base *base), comm)
DEFINE(bcast, weigh(root, true),
       (void *data, shmwin_count count, MPI_Datatype type, int root, MPI_Comm comm,
        shmwin_coll_base *base),
       data, count, type, root, comm)
DEFINE(reduce, weigh(root, false),
       (const void *input, void *output, shmwin_count count, MPI_Datatype type, MPI_Op op, int root,
        MPI_Comm comm, shmwin_coll_base *base),
       input, output, count, type, op, root, comm)
DEFINE(allreduce, 0,
       (const void *input, void *output, shmwin_count count, MPI_Datatype type, MPI_Op op,
        MPI_Comm comm, shmwin_coll_base *base),
       input, output, count, type, op, comm)
DEFINE(allgather, 0,
       (const void *input, shmwin_count input_count, MPI_Datatype input_type, void *output,
        shmwin_count output_count, MPI_Datatype output_type, MPI_Comm comm, shmwin_coll_base *base),
       input, input_count, input_type, output, output_count, output_type, comm)

#define ENTRY(call) (in_front ? in_front->call : enter_##call)
#define FORWARD(call) .call = forward_##call,
const struct shmwin_coll_calls shmwin_coll_forwarding = {EACH_CALL(FORWARD)};

int shmwin_host_forward_whole_bcast(void *data, shmwin_count count, MPI_Datatype type, int root,
                                    MPI_Comm comm, shmwin_coll_base *base)
{
    if (count == 1)
        return forward_bcast(data, count, type, root, comm, base);
    MPI_Datatype whole;
    int status = ompi_datatype_create_contiguous(count, type, &whole);
    if (status != OMPI_SUCCESS)
        return status;
    status = ompi_datatype_commit(&whole);
    if (status == OMPI_SUCCESS)
        status = forward_bcast(data, 1, whole, root, comm, base);
    ompi_datatype_destroy(&whole);
    return status;
}

// The communicator's table of collectives. Releases within a series add members in front of c_coll,
// so its offset is counted from the end of the struct.
static mca_coll_base_comm_coll_t *table_of(MPI_Comm comm)
{
    size_t from_end = sizeof(ompi_communicator_t) - offsetof(ompi_communicator_t, c_coll);
    char *end = (char *)comm + OBJ_CLASS(ompi_communicator_t)->cls_sizeof;
    return *(mca_coll_base_comm_coll_t **)(void *)(end - from_end);
}

static int by_communicator(const void *a, const void *b)
{
    uintptr_t left = (uintptr_t)((const struct shmwin_coll_module *)a)->comm;
    uintptr_t right = (uintptr_t)((const struct shmwin_coll_module *)b)->comm;
    return (left > right) - (left < right);
}

struct shmwin_coll_module *shmwin_host_coll_module(MPI_Comm comm)
{
    struct shmwin_coll_module key;
    key.comm = comm;
    pthread_mutex_lock(&mutex);
    void **found = tfind(&key, &modules, by_communicator);
    struct shmwin_coll_module *module = found ? *found : NULL;
    pthread_mutex_unlock(&mutex);
    return module;
}

// Up to 5.0 the host installs a module's calls, and a module holds references to those beneath it.
// From 6.0 on the module installs its calls, and takes them out again.
#if OMPI_MAJOR_VERSION >= 6

#define TAKE_OVER(call) table->coll_##call = ENTRY(call), table->coll_##call##_module = base;
#define LET_GO(call)
#define GIVE_BACK(call) \
    if (table->coll_##call##_module == base) { \
        table->coll_##call = ours(base)->beneath.call; \
        table->coll_##call##_module = ours(base)->modules_beneath.call; \
    }

static int disable(shmwin_coll_base *base, MPI_Comm comm)
{
    mca_coll_base_comm_coll_t *table = table_of(comm);
    EACH_CALL(GIVE_BACK)
    return OMPI_SUCCESS;
}

#else

#define TAKE_OVER(call) \
    base->coll_##call = ENTRY(call); \
    OBJ_RETAIN(table->coll_##call##_module);
#define LET_GO(call) OBJ_RELEASE(module->modules_beneath.call);

#endif

#define IS_THERE(call) &&table->coll_##call
#define SAVE(call) \
    module->beneath.call = table->coll_##call; \
    module->modules_beneath.call = table->coll_##call##_module;

// A module that has nothing beneath it stays out of the way, and so serves nothing.
static int enable(shmwin_coll_base *base, MPI_Comm comm)
{
    struct shmwin_coll_module *module = ours(base);
    mca_coll_base_comm_coll_t *table = table_of(comm);
    if (!(table EACH_CALL(IS_THERE)))
        return OMPI_SUCCESS;
    EACH_CALL(SAVE)
    EACH_CALL(TAKE_OVER)
    module->comm = comm;
    if (!offers)
        return OMPI_SUCCESS;
    pthread_mutex_lock(&mutex);
    tsearch(module, &modules, by_communicator); // without memory, the module only ever forwards
    pthread_mutex_unlock(&mutex);
    return OMPI_SUCCESS;
}

static void destroy(struct shmwin_coll_module *module)
{
    if (!module->comm)
        return;
    pthread_mutex_lock(&mutex);
    tdelete(module, &modules, by_communicator);
    pthread_mutex_unlock(&mutex);
    if (module->state)
        module->free_state(module->state);
    EACH_CALL(LET_GO)
}

typedef struct shmwin_coll_module coll_module;
static OBJ_CLASS_INSTANCE(coll_module, mca_coll_base_module_t, NULL, destroy);

MPI_Group shmwin_host_comm_group(MPI_Comm comm)
{
    MPI_Group group;
    ompi_comm_group(comm, &group);
    shmwin_host_release_group(group);
    return group;
}

// Across nodes, coll/han counts on being the top module. The last two tests check that table_of has
// the right offset: the host has just made an empty table, whereas the pointers beside it lead to
// objects, whose first word is never 0.
static bool suits(MPI_Comm comm)
{
    ompi_group_t *group = shmwin_host_comm_group(comm);
    return !OMPI_COMM_IS_INTER(comm) && ompi_group_size(group) > 1 &&
           !ompi_group_have_remote_peers(group) && table_of(comm) &&
           !table_of(comm)->coll_allgather;
}

static shmwin_coll_base *query(MPI_Comm comm, int *priority)
{
    coll_module *module = (offers || in_front) && suits(comm) ? calloc(1, sizeof *module) : NULL;
    if (!module)
        return NULL;
    OBJ_CONSTRUCT(module, coll_module);
    module->calls = &shmwin_coll_forwarding;
    module->base.coll_module_enable = enable;
#if OMPI_MAJOR_VERSION >= 6
    module->base.coll_module_disable = disable;
#endif
    *priority = PRIORITY;
    return &module->base;
}

#if OMPI_MAJOR_VERSION >= 5

// Only a host that was built with fault tolerance has these.
extern int PMPIX_Comm_is_revoked(MPI_Comm comm, int *is_revoked) __attribute__((weak));
extern int PMPIX_Comm_get_failed(MPI_Comm comm, MPI_Group *failed) __attribute__((weak));

int shmwin_host_comm_failure(MPI_Comm comm)
{
    int is_revoked = 0, dead = 0;
    MPI_Group failed;
    if (PMPIX_Comm_is_revoked)
        PMPIX_Comm_is_revoked(comm, &is_revoked);
    if (PMPIX_Comm_get_failed && PMPIX_Comm_get_failed(comm, &failed) == MPI_SUCCESS) {
        PMPI_Group_size(failed, &dead);
        PMPI_Group_free(&failed);
    }
    return is_revoked ? MPI_ERR_REVOKED : dead ? MPI_ERR_PROC_FAILED : MPI_SUCCESS;
}

// Fault tolerance adds members to the end of a communicator.
static bool communicators_end_alike(void)
{
    return (PMPIX_Comm_is_revoked != NULL) == OPAL_ENABLE_FT_MPI;
}

#else

int shmwin_host_comm_failure(MPI_Comm comm)
{
    (void)comm;
    return MPI_SUCCESS;
}

static bool communicators_end_alike(void)
{
    return true;
}

#endif

void shmwin_host_offer_coll(bool is_offered)
{
    offers = is_offered;
}

void shmwin_host_put_before_coll(const struct shmwin_coll_calls *front)
{
    in_front = front;
}

static int register_component(void)
{
    bool fits = shmwin_host_fits("coll") && communicators_end_alike() &&
                OBJ_CLASS(mca_coll_base_module_t)->cls_sizeof <= offsetof(coll_module, calls);
    return fits ? OPAL_SUCCESS : OPAL_ERR_NOT_AVAILABLE;
}

static int init(bool has_progress_threads, bool has_mpi_threads)
{
    (void)has_progress_threads, (void)has_mpi_threads;
    return OPAL_SUCCESS;
}

coll_component mca_coll_shmwin_component = {
    .collm_version =
        {
            VERSION,
            .mca_component_name = "shmwin",
            MCA_BASE_MAKE_VERSION(component, SHMWIN_VERSION_MAJOR, SHMWIN_VERSION_MINOR,
                                  SHMWIN_VERSION_RELEASE),
            .mca_register_component_params = register_component,
        },
    .collm_init_query = init,
    .collm_comm_query = query,
};
