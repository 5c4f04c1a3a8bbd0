#include "shmem/remote/office.h"

#include <errno.h>
#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <unistd.h>

struct shmwin_office *_Atomic shmwin_own_office;
uint64_t shmwin_own_office_id;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct shmwin_ticket own_ticket;
static struct shmwin_segment *own_segment;
static bool may_use_vm;
static void *links;
static uint64_t proof;

static int create_office(void)
{
    int fd = shmwin_file_create(sizeof(struct shmwin_office), &own_ticket);
    if (fd < 0)
        return fd;
    int error =
        shmwin_segment_map(fd, own_ticket.id, sizeof(struct shmwin_office), 0, &own_segment);
    if (error) {
        close(fd);
        return error;
    }
    struct shmwin_office *office = (void *)own_segment->base;
    shmwin_own_office_id = proof = own_ticket.id;
    office->proof_address = (uintptr_t)&proof;
    shmwin_own_office = office; // publishes the id to threads that are polling
    return 0;
}

int shmwin_office_open(bool process_vm, struct shmwin_ticket *ticket)
{
    pthread_mutex_lock(&mutex);
    int error = shmwin_own_office ? 0 : create_office();
    may_use_vm = process_vm;
    *ticket = own_ticket;
    pthread_mutex_unlock(&mutex);
    return error;
}

static int by_id(const void *left, const void *right)
{
    const struct shmwin_link *a = left, *b = right;
    return (a->ticket.id > b->ticket.id) - (a->ticket.id < b->ticket.id);
}

static struct shmwin_link *find_link(uint64_t id)
{
    struct shmwin_link key = {.ticket.id = id};
    struct shmwin_link **found = tfind(&key, &links, by_id);
    return found ? *found : NULL;
}

static void free_link(void *node)
{
    struct shmwin_link *link = node;
    shmwin_segment_release(link->segment);
    free(link);
}

static int map_office(struct shmwin_link *link, int fd)
{
    int error = shmwin_segment_map(fd, link->ticket.id, sizeof *link->office, 0, &link->segment);
    if (!error)
        link->office = (void *)link->segment->base;
    return error;
}

static int sign_in(struct shmwin_link *link)
{
    link->caller_index = atomic_fetch_add(&link->office->caller_count, 1);
    if (link->caller_index >= SHMWIN_MOST_CALLERS)
        return -EUSERS;
    link->office->callers[link->caller_index].id = own_ticket.id;
    return 0;
}

static int add_link(struct shmwin_ticket ticket, int fd)
{
    struct shmwin_link *link = calloc(1, sizeof *link);
    if (!link)
        return -ENOMEM;
    link->ticket = ticket;
    link->vm = may_use_vm ? SHMWIN_VM_UNTRIED : SHMWIN_VM_DENIED;
    int error = map_office(link, fd);
    if (!error)
        error = sign_in(link);
    if (!error && !tsearch(link, &links, by_id))
        error = -ENOMEM;
    if (error)
        free_link(link);
    return error;
}

int shmwin_office_link(struct shmwin_ticket ticket, int fd)
{
    pthread_mutex_lock(&mutex);
    int error = find_link(ticket.id) ? 0 : add_link(ticket, fd);
    pthread_mutex_unlock(&mutex);
    return error;
}

struct shmwin_link *shmwin_office_find(uint64_t id)
{
    pthread_mutex_lock(&mutex);
    struct shmwin_link *link = find_link(id);
    pthread_mutex_unlock(&mutex);
    return link;
}

void shmwin_office_close(void)
{
    if (!shmwin_own_office)
        return;
    shmwin_own_office = NULL;
    tdestroy(links, free_link);
    links = NULL;
    shmwin_segment_release(own_segment);
    close(own_ticket.fd);
}

void shmwin_office_call(const struct shmwin_link *link, uint32_t lane)
{
    // Each pairs with an exchange in the inbox, which takes them in the opposite order.
    atomic_store_explicit(&link->office->callers[link->caller_index].lane, lane + 1,
                          memory_order_release);
    atomic_fetch_or(&link->office->doorbell, UINT64_C(1) << link->caller_index % 64);
}
