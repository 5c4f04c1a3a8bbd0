#include "shmem/queue/endpoint.h"

#include "shmem/memory/layout.h"
#include "shmem/sync/mutex.h"

#include <errno.h>
#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

struct shmwin_endpoint *_Atomic shmwin_own_endpoint;
uint64_t shmwin_own_endpoint_id;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct shmwin_handle own_handle;
static struct shmwin_segment *own_segment;
static bool may_use_vm;
static void *connections;
static uint64_t identity;

static int create_endpoint(void)
{
    int fd = shmwin_file_create(sizeof(struct shmwin_endpoint), &own_handle);
    if (fd < 0)
        return fd;
    int error =
        shmwin_segment_map(fd, own_handle.id, sizeof(struct shmwin_endpoint), 0, &own_segment);
    if (error) {
        close(fd);
        return error;
    }
    shmwin_segment_hide_from_core(own_segment);
    struct shmwin_endpoint *endpoint = (void *)own_segment->base;
    shmwin_own_endpoint_id = identity = own_handle.id;
    endpoint->identity_address = (uintptr_t)&identity;
    endpoint->has_threads = *shmwin_threads_in_use;
    shmwin_own_endpoint = endpoint; // publishes the id to threads that are polling
    return 0;
}

int shmwin_endpoint_open(bool process_vm, struct shmwin_handle *handle)
{
    pthread_mutex_lock(&mutex);
    int error = shmwin_own_endpoint ? 0 : create_endpoint();
    may_use_vm = process_vm;
    *handle = own_handle;
    pthread_mutex_unlock(&mutex);
    return error;
}

static int by_id(const void *left, const void *right)
{
    const struct shmwin_connection *a = left, *b = right;
    return (a->handle.id > b->handle.id) - (a->handle.id < b->handle.id);
}

static struct shmwin_connection *find_connection(uint64_t id)
{
    struct shmwin_connection key = {.handle.id = id};
    struct shmwin_connection **found = tfind(&key, &connections, by_id);
    return found ? *found : NULL;
}

static size_t pair_lane_offset(size_t client_index)
{
    size_t page = shmwin_page_size();
    return shmwin_round_up(sizeof(struct shmwin_endpoint), page) +
           client_index * shmwin_round_up(sizeof(struct shmwin_lane), page);
}

static struct shmwin_lane *map_pair_lane(int fd, size_t client_index)
{
    void *lane = mmap(NULL, sizeof(struct shmwin_lane), PROT_READ | PROT_WRITE, MAP_SHARED, fd,
                      (off_t)pair_lane_offset(client_index));
    if (lane == MAP_FAILED)
        return NULL;
    madvise(lane, sizeof(struct shmwin_lane), MADV_DONTDUMP);
    return lane;
}

static void free_connection(void *node)
{
    struct shmwin_connection *connection = node;
    if (connection->pair_out)
        munmap(connection->pair_out, sizeof *connection->pair_out);
    if (connection->pair_in)
        munmap(connection->pair_in, sizeof *connection->pair_in);
    shmwin_segment_release(connection->segment);
    free(connection);
}

static int map_endpoint(struct shmwin_connection *connection, int fd)
{
    int error = shmwin_segment_map(fd, connection->handle.id, sizeof *connection->endpoint, 0,
                                   &connection->segment);
    if (error)
        return error;
    shmwin_segment_hide_from_core(connection->segment);
    struct shmwin_endpoint *endpoint = connection->endpoint = (void *)connection->segment->base;
    connection->process = (struct shmwin_process){
        {connection->handle.pid, endpoint->identity_address, connection->handle.id},
        &endpoint->vm_gate,
        may_use_vm ? SHMWIN_VM_UNTRIED : SHMWIN_VM_DENIED};
    if (endpoint->has_threads && !shmwin_vm_is_allowed(&connection->process))
        endpoint->orders_threads = true;
    return 0;
}

// Takes the first entry that is free, or ours from an attempt that failed later.
static int register_as_client(struct shmwin_connection *connection)
{
    struct shmwin_endpoint *endpoint = connection->endpoint;
    for (uint32_t i = 0; i < SHMWIN_MOST_CLIENTS; i++) {
        uint64_t id = endpoint->clients[i].id;
        if (id == own_handle.id ||
            (!id && atomic_compare_exchange_strong(&endpoint->clients[i].id, &id, own_handle.id))) {
            uint32_t count = endpoint->client_count;
            while (count <= i &&
                   !atomic_compare_exchange_weak(&endpoint->client_count, &count, i + 1)) {
            }
            connection->client_index = i;
            return 0;
        }
    }
    return -EUSERS;
}

static int add_connection(struct shmwin_handle handle, int fd)
{
    struct shmwin_connection *connection = calloc(1, sizeof *connection);
    if (!connection)
        return -ENOMEM;
    connection->handle = handle;
    int error = map_endpoint(connection, fd);
    if (!error)
        error = register_as_client(connection);
    if (!error && shmwin_file_grow(fd, pair_lane_offset(connection->client_index + 1)) == 0)
        connection->pair_out = map_pair_lane(fd, connection->client_index);
    if (!error && !tsearch(connection, &connections, by_id))
        error = -ENOMEM;
    if (error)
        free_connection(connection);
    return error;
}

int shmwin_endpoint_connect(struct shmwin_handle handle, int fd)
{
    pthread_mutex_lock(&mutex);
    int error = find_connection(handle.id) ? 0 : add_connection(handle, fd);
    pthread_mutex_unlock(&mutex);
    return error;
}

struct shmwin_connection *shmwin_endpoint_find(uint64_t id)
{
    pthread_mutex_lock(&mutex);
    struct shmwin_connection *connection = find_connection(id);
    pthread_mutex_unlock(&mutex);
    return connection;
}

struct shmwin_connection *shmwin_endpoint_hold(uint64_t id)
{
    pthread_mutex_lock(&mutex);
    struct shmwin_connection *connection = find_connection(id);
    if (connection)
        connection->holders++;
    pthread_mutex_unlock(&mutex);
    return connection;
}

void shmwin_endpoint_let_go(struct shmwin_connection *connection)
{
    pthread_mutex_lock(&mutex);
    if (connection && shmwin_own_endpoint)
        connection->holders--;
    pthread_mutex_unlock(&mutex);
}

// What the walk finds, under the mutex. glibc 2.28 has no walk that passes an argument.
static struct shmwin_connection *found_dead;

static void look_for_dead(const void *node, VISIT visit, int depth)
{
    (void)depth;
    struct shmwin_connection *connection = *(struct shmwin_connection *const *)node;
    if ((visit == postorder || visit == leaf) && !connection->holders &&
        connection->endpoint->is_closed)
        found_dead = connection;
}

static struct shmwin_connection *take_dead_connection(void)
{
    pthread_mutex_lock(&mutex);
    found_dead = NULL;
    twalk(connections, look_for_dead);
    struct shmwin_connection *dead = found_dead;
    if (dead)
        tdelete(dead, &connections, by_id);
    pthread_mutex_unlock(&mutex);
    return dead;
}

// The next client that gets this entry must find its lane zeroed.
static void remove_client(uint64_t id)
{
    struct shmwin_endpoint *endpoint = shmwin_own_endpoint;
    for (size_t i = 0; i < endpoint->client_count; i++) {
        if (endpoint->clients[i].id == id &&
            shmwin_file_erase(own_handle.fd, pair_lane_offset(i), pair_lane_offset(i + 1))) {
            endpoint->clients[i].lane = 0;
            endpoint->clients[i].id = 0;
        }
    }
}

void shmwin_endpoint_sweep(void (*forget)(struct shmwin_connection *connection))
{
    for (struct shmwin_connection *dead; (dead = take_dead_connection()); free_connection(dead)) {
        forget(dead);
        remove_client(dead->handle.id);
    }
}

struct shmwin_lane *shmwin_endpoint_lane_from(struct shmwin_connection *connection,
                                              struct shmwin_client *client, uint32_t lane)
{
    struct shmwin_endpoint *endpoint = shmwin_own_endpoint;
    size_t index = (size_t)(client - endpoint->clients);
    if (lane != SHMWIN_PAIR_LANE)
        return &connection->endpoint->lanes[lane];
    if (!connection->pair_in && !(connection->pair_in = map_pair_lane(own_handle.fd, index))) {
        atomic_compare_exchange_strong(&client->lane, &(uint32_t){0}, lane + 1);
        atomic_fetch_or(&endpoint->doorbell, UINT64_C(1) << index % 64);
    }
    return connection->pair_in;
}

void shmwin_endpoint_close(void)
{
    if (!shmwin_own_endpoint)
        return;
    shmwin_own_endpoint->is_closed = true;
    shmwin_own_endpoint = NULL;
    tdestroy(connections, free_connection);
    connections = NULL;
    shmwin_segment_release(own_segment);
    close(own_handle.fd);
}

void shmwin_endpoint_call(const struct shmwin_connection *connection, uint32_t lane)
{
    // Each pairs with an exchange in the inbox, which takes them in the opposite order.
    atomic_store_explicit(&connection->endpoint->clients[connection->client_index].lane, lane + 1,
                          memory_order_release);
    atomic_fetch_or(&connection->endpoint->doorbell, UINT64_C(1) << connection->client_index % 64);
}
