#include "shmem/remote/office.h"

#include "shmem/memory/layout.h"

#include <errno.h>
#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <sys/mman.h>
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
    shmwin_segment_hide_from_core(own_segment);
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

static size_t pair_lane_offset(size_t caller_index)
{
    size_t page = shmwin_page_size();
    return shmwin_round_up(sizeof(struct shmwin_office), page) +
           caller_index * shmwin_round_up(sizeof(struct shmwin_lane), page);
}

static struct shmwin_lane *map_pair_lane(int fd, size_t caller_index)
{
    void *lane = mmap(NULL, sizeof(struct shmwin_lane), PROT_READ | PROT_WRITE, MAP_SHARED, fd,
                      (off_t)pair_lane_offset(caller_index));
    if (lane == MAP_FAILED)
        return NULL;
    madvise(lane, sizeof(struct shmwin_lane), MADV_DONTDUMP);
    return lane;
}

static void free_link(void *node)
{
    struct shmwin_link *link = node;
    if (link->pair_out)
        munmap(link->pair_out, sizeof *link->pair_out);
    if (link->pair_in)
        munmap(link->pair_in, sizeof *link->pair_in);
    shmwin_segment_release(link->segment);
    free(link);
}

static int map_office(struct shmwin_link *link, int fd)
{
    int error = shmwin_segment_map(fd, link->ticket.id, sizeof *link->office, 0, &link->segment);
    if (error)
        return error;
    shmwin_segment_hide_from_core(link->segment);
    link->office = (void *)link->segment->base;
    return 0;
}

// Takes the first entry that is free, or ours from an attempt that failed later.
static int sign_in(struct shmwin_link *link)
{
    struct shmwin_office *office = link->office;
    for (uint32_t i = 0; i < SHMWIN_MOST_CALLERS; i++) {
        uint64_t id = office->callers[i].id;
        if (id == own_ticket.id ||
            (!id && atomic_compare_exchange_strong(&office->callers[i].id, &id, own_ticket.id))) {
            uint32_t count = office->caller_count;
            while (count <= i &&
                   !atomic_compare_exchange_weak(&office->caller_count, &count, i + 1)) {
            }
            link->caller_index = i;
            return 0;
        }
    }
    return -EUSERS;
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
    if (!error && shmwin_file_grow(fd, pair_lane_offset(link->caller_index + 1)) == 0)
        link->pair_out = map_pair_lane(fd, link->caller_index);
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

struct shmwin_link *shmwin_office_hold(uint64_t id)
{
    pthread_mutex_lock(&mutex);
    struct shmwin_link *link = find_link(id);
    if (link)
        link->holders++;
    pthread_mutex_unlock(&mutex);
    return link;
}

void shmwin_office_let_go(struct shmwin_link *link)
{
    pthread_mutex_lock(&mutex);
    if (link && shmwin_own_office)
        link->holders--;
    pthread_mutex_unlock(&mutex);
}

static void look_for_dead(const void *node, VISIT visit, void *dead)
{
    struct shmwin_link *link = *(struct shmwin_link *const *)node;
    if ((visit == postorder || visit == leaf) && !link->holders && link->office->is_closed)
        *(struct shmwin_link **)dead = link;
}

static struct shmwin_link *take_dead_link(void)
{
    struct shmwin_link *dead = NULL;
    pthread_mutex_lock(&mutex);
    twalk_r(links, look_for_dead, &dead);
    if (dead)
        tdelete(dead, &links, by_id);
    pthread_mutex_unlock(&mutex);
    return dead;
}

// The next caller in this entry must find its lane zeroed.
static void sign_out(uint64_t id)
{
    struct shmwin_office *office = shmwin_own_office;
    for (size_t i = 0; i < office->caller_count; i++) {
        if (office->callers[i].id == id &&
            shmwin_file_erase(own_ticket.fd, pair_lane_offset(i), pair_lane_offset(i + 1))) {
            office->callers[i].lane = 0;
            office->callers[i].id = 0;
        }
    }
}

void shmwin_office_sweep(void (*forget)(struct shmwin_link *link))
{
    for (struct shmwin_link *dead; (dead = take_dead_link()); free_link(dead)) {
        forget(dead);
        sign_out(dead->ticket.id);
    }
}

struct shmwin_lane *shmwin_office_lane_from(struct shmwin_link *link, struct shmwin_caller *caller,
                                            uint32_t lane)
{
    struct shmwin_office *office = shmwin_own_office;
    size_t index = (size_t)(caller - office->callers);
    if (lane != SHMWIN_PAIR_LANE)
        return &link->office->lanes[lane];
    if (!link->pair_in && !(link->pair_in = map_pair_lane(own_ticket.fd, index))) {
        atomic_compare_exchange_strong(&caller->lane, &(uint32_t){0}, lane + 1);
        atomic_fetch_or(&office->doorbell, UINT64_C(1) << index % 64);
    }
    return link->pair_in;
}

void shmwin_office_close(void)
{
    if (!shmwin_own_office)
        return;
    shmwin_own_office->is_closed = true;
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
