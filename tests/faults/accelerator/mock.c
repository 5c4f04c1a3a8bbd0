// An accelerator component for Open MPI 5.0 and later that needs no device. As with a GPU, the CPU
// faults on its memory, and only the component's copy functions reach the bytes.
#include <opal_config.h>

#include <opal/constants.h>
#include <opal/mca/accelerator/accelerator.h>
#include <string.h>
#include <sys/mman.h>

#define ARENA_BYTES ((size_t)256 << 20)

// The addresses that users get, without access. The bytes lie ARENA_BYTES above them.
static char *arena;
static size_t arena_used;

static bool is_on_device(const void *address)
{
    return (uintptr_t)address - (uintptr_t)arena < ARENA_BYTES;
}

static void *bytes_of(const void *address)
{
    return (char *)address + (is_on_device(address) ? ARENA_BYTES : 0);
}

static int check_address(const void *address, int *device, uint64_t *flags)
{
    *device = is_on_device(address) ? 0 : MCA_ACCELERATOR_NO_DEVICE_ID;
    *flags = 0;
    return is_on_device(address);
}

static int copy(int to_device, int from_device, void *to, const void *from, size_t bytes,
                opal_accelerator_transfer_type_t direction)
{
    (void)to_device, (void)from_device, (void)direction;
    memmove(bytes_of(to), bytes_of(from), bytes);
    return OPAL_SUCCESS;
}

static int allocate(int device, void **address, size_t bytes)
{
    (void)device;
    if (bytes > ARENA_BYTES - arena_used)
        return OPAL_ERR_OUT_OF_RESOURCE;
    *address = arena + arena_used;
    arena_used += (bytes + 4095) & ~(size_t)4095;
    return OPAL_SUCCESS;
}

static int release(int device, void *address)
{
    (void)device, (void)address;
    return OPAL_SUCCESS;
}

static int register_host_memory(int device, void *address, size_t bytes)
{
    (void)bytes;
    return release(device, address);
}

// The rest is what pml/ob1 needs to start: streams and events on which all is done at once.
static int create_stream(int device, opal_accelerator_stream_t **stream)
{
    (void)device;
    *stream = OBJ_NEW(opal_accelerator_stream_t);
    return OPAL_SUCCESS;
}

#if OPAL_MAJOR_VERSION >= 6
static int create_event(int device, opal_accelerator_event_t **event, bool for_other_processes)
{
    (void)for_other_processes;
#else
static int create_event(int device, opal_accelerator_event_t **event)
{
#endif
    (void)device;
    *event = OBJ_NEW(opal_accelerator_event_t);
    return OPAL_SUCCESS;
}

static int record_event(int device, opal_accelerator_event_t *event,
                        opal_accelerator_stream_t *stream)
{
    (void)device, (void)event, (void)stream;
    return OPAL_SUCCESS;
}

static int query_event(int device, opal_accelerator_event_t *event)
{
    return record_event(device, event, NULL);
}

static int copy_on_stream(int to_device, int from_device, void *to, const void *from, size_t bytes,
                          opal_accelerator_stream_t *stream,
                          opal_accelerator_transfer_type_t direction)
{
    (void)stream;
    return copy(to_device, from_device, to, from, bytes, direction);
}

#if OPAL_MAJOR_VERSION >= 6
static bool has_no_ipc(void)
{
    return false;
}

static int count_devices(int *count)
{
    *count = 1;
    return OPAL_SUCCESS;
}

static void name_memory(ompi_memkind_t *kind)
{
    *kind = (ompi_memkind_t){.im_name = strdup("cuda"), .im_no_restrictors = true};
}
#endif

static opal_accelerator_base_module_t *start(void)
{
    static opal_accelerator_base_module_t module = {
        .check_addr = check_address,
        .mem_copy = copy,
        .mem_move = copy,
        .mem_alloc = allocate,
        .mem_release = release,
        .host_register = register_host_memory,
        .host_unregister = release,
        .create_stream = create_stream,
        .create_event = create_event,
        .record_event = record_event,
        .query_event = query_event,
        .mem_copy_async = copy_on_stream,
#if OPAL_MAJOR_VERSION >= 6
        .is_ipc_enabled = has_no_ipc,
        .num_devices = count_devices,
        .get_memkind = name_memory,
#endif
    };
    arena = mmap(NULL, 2 * ARENA_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (arena == MAP_FAILED || mprotect(arena, ARENA_BYTES, PROT_NONE) != 0)
        return NULL;
    return &module;
}

static void stop(opal_accelerator_base_module_t *module)
{
    (void)module;
    munmap(arena, 2 * ARENA_BYTES);
}

opal_accelerator_base_component_t mca_accelerator_mock_component = {
    .base_version = {OPAL_ACCELERATOR_BASE_VERSION_1_0_0, .mca_component_name = "mock"},
    .accelerator_init = start,
    .accelerator_finalize = stop,
};
