#include "osc_sm/runtime/stuck/stuck.h"

#include "osc_sm/runtime/config/settings.h"

#include <pthread.h>
#include <stdio.h>

enum {
    FRESH_NS = 5 * SHMWIN_TELL_NS, // a wait that was last shown this long ago has ended
    MOST_CIRCLES_TOLD = 256,
    LONGEST_CYCLE = 6,
    TEXT_BYTES = 160
};

#define NS_PER_SECOND UINT64_C(1000000000)

struct wait {
    struct shmwin_circle *circle;
    int count, blockers[SHMWIN_MOST_BLOCKERS]; // the first of the ranks that it waits for
};

struct text {
    int length;
    char of[TEXT_BYTES];
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, shmwin_circle) circles;

void shmwin_circle_add(struct shmwin_circle *circle)
{
    pthread_mutex_lock(&mutex);
    LIST_INSERT_HEAD(&circles, circle, link);
    pthread_mutex_unlock(&mutex);
}

void shmwin_circle_remove(struct shmwin_circle *circle)
{
    pthread_mutex_lock(&mutex);
    LIST_REMOVE(circle, link);
    pthread_mutex_unlock(&mutex);
}

// The result stays valid, since the caller is in a call on it.
static struct shmwin_circle *find_circle(const struct shmwin_cause *cause)
{
    pthread_mutex_lock(&mutex);
    struct shmwin_circle *circle = LIST_FIRST(&circles);
    while (circle && !circle->class->has(circle, cause))
        circle = LIST_NEXT(circle, link);
    pthread_mutex_unlock(&mutex);
    return circle;
}

static int count_named(const struct wait *wait)
{
    return wait->count < SHMWIN_MOST_BLOCKERS ? wait->count : SHMWIN_MOST_BLOCKERS;
}

static void show_in(const struct shmwin_circle *circle, const struct wait *wait, uint64_t now)
{
    struct shmwin_presence *own = &circle->presences[circle->rank];
    int ranks[SHMWIN_MOST_BLOCKERS];
    PMPI_Group_translate_ranks(wait->circle->group, count_named(wait), wait->blockers,
                               circle->group, ranks);
    for (int i = 0; i < SHMWIN_MOST_BLOCKERS; i++)
        own->blockers[i] = i < count_named(wait) && ranks[i] >= 0 && ranks[i] < UINT16_MAX
                               ? (uint16_t)(ranks[i] + 1)
                               : 0;
    own->blocked_ns = now;
}

static void show(const struct wait *wait, uint64_t now)
{
    int told = 0;
    show_in(wait->circle, wait, now);
    pthread_mutex_lock(&mutex);
    for (const struct shmwin_circle *circle = LIST_FIRST(&circles);
         circle && told++ < MOST_CIRCLES_TOLD; circle = LIST_NEXT(circle, link))
        show_in(circle, wait, now);
    pthread_mutex_unlock(&mutex);
}

// Extends `path`, which begins with this rank, until it comes back there. Returns its length, or 0.
static int find_cycle(const struct shmwin_circle *circle, int *path, int length, uint64_t now)
{
    const struct shmwin_presence *last = &circle->presences[path[length - 1]];
    for (int i = 0; (int64_t)(now - last->blocked_ns) < FRESH_NS && i < SHMWIN_MOST_BLOCKERS; i++) {
        int next = last->blockers[i] - 1, found;
        if (next == path[0])
            return length;
        if (next < 0 || length == LONGEST_CYCLE)
            continue;
        path[length] = next;
        if ((found = find_cycle(circle, path, length + 1, now)))
            return found;
    }
    return 0;
}

static struct text list(const int *ranks, int count, const char *separator)
{
    struct text text = {0};
    for (int i = 0; i < count; i++)
        text.length += snprintf(text.of + text.length, sizeof text.of - (size_t)text.length, "%s%d",
                                i ? separator : "", ranks[i]);
    return text;
}

static void complain(const struct wait *wait, const struct shmwin_cause *cause, uint64_t now,
                     uint64_t seconds)
{
    char more[32] = "", deadlock[2 * TEXT_BYTES] = "", waited[2 * TEXT_BYTES], end[3 * TEXT_BYTES];
    int path[LONGEST_CYCLE + 1] = {wait->circle->rank};
    int length = find_cycle(wait->circle, path, 1, now);
    path[length] = path[0];
    if (length)
        snprintf(deadlock, sizeof deadlock, "; this is a deadlock: %s",
                 list(path, length + 1, " waits for ").of);
    if (wait->count > count_named(wait))
        snprintf(more, sizeof more, " and %d more", wait->count - count_named(wait));
    snprintf(waited, sizeof waited, "has waited %lu s for rank%s %s%s", seconds,
             wait->count > 1 ? "s" : "", list(wait->blockers, count_named(wait), ", ").of, more);
    snprintf(end, sizeof end, "%s; it keeps waiting (osc_shmwin_stuck_after)", deadlock);
    wait->circle->class->complain(wait->circle, cause, waited, end);
}

// Ranks publish their waits once half of osc_shmwin_stuck_after has passed, so that the first to
// complain can already see a cycle.
static void hear_of_wait(struct shmwin_waiter *waiter, uint64_t now)
{
    struct wait wait = {.circle = find_circle(&waiter->cause)};
    if (!wait.circle)
        return;
    const struct shmwin_circle_class *class = wait.circle->class;
    waiter->is_abandoned = class->is_cut_off && class->is_cut_off(wait.circle);
    uint64_t limit = (uint64_t)shmwin_settings[SHMWIN_SETTING_STUCK_AFTER] * NS_PER_SECOND;
    if (!limit || now - waiter->since < limit / 2)
        return;
    for (int rank = 0; rank < wait.circle->ranks; rank++)
        if (class->awaits(wait.circle, &waiter->cause, rank) && wait.count++ < SHMWIN_MOST_BLOCKERS)
            wait.blockers[wait.count - 1] = rank;
    show(&wait, now);
    if (now - waiter->since >= limit && wait.count && !waiter->has_complained) {
        complain(&wait, &waiter->cause, now, (now - waiter->since) / NS_PER_SECOND);
        waiter->has_complained = true;
    }
}

void shmwin_stuck_start(void)
{
    shmwin_wait_set_listener(hear_of_wait);
}
