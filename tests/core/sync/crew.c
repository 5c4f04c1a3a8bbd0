#include "tests/core/sync/crew.h"

#include <pthread.h>
#include <stdlib.h>

struct member {
    team_body *body;
    void *context;
    int rank, size;
    pthread_t thread;
};

static void *run_member(void *argument)
{
    const struct member *member = argument;
    member->body(member->rank, member->size, member->context);
    return NULL;
}

static void run_threads(int rank, int size, void *context)
{
    (void)rank, (void)size;
    const struct member *model = context;
    struct member *members = calloc((size_t)model->size, sizeof *members);
    for (int i = 0; i < model->size; i++) {
        members[i] = *model;
        members[i].rank = i;
        assert_int_equal(pthread_create(&members[i].thread, NULL, run_member, &members[i]), 0);
    }
    for (int i = 0; i < model->size; i++)
        pthread_join(members[i].thread, NULL);
    free(members);
}

// Threads get a process of their own, for its time limit and so that any of them may fail.
void crew_run(void **state, int size, team_body *body, void *context)
{
    if (*state)
        team_run(1, run_threads, &(struct member){.body = body, .context = context, .size = size});
    else
        team_run(size, body, context);
}
