// Windows under MPI Sessions, with no MPI_Init: in a first session, in two at once, and in one
// opened after all were finalised.
#include "tests/mpi/support/words.h"

struct session {
    MPI_Session session;
    MPI_Comm comm;
};

static struct session current;

static struct session session_open(const char *tag)
{
    struct session opened;
    MPI_Group group;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &opened.session);
    MPI_Group_from_session_pset(opened.session, "mpi://WORLD", &group);
    MPI_Comm_create_from_group(group, tag, MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &opened.comm);
    MPI_Group_free(&group);
    return opened;
}

static void session_close(struct session *session)
{
    MPI_Comm_free(&session->comm);
    MPI_Session_finalize(&session->session);
}

// A long irregular type, whose plan is cached and must not outlive the session.
static void use_window(const struct kind *kind)
{
    enum { BLOCKS = 100 };
    int rank, size, places[BLOCKS];
    int64_t sent[BLOCKS];
    MPI_Comm_rank(current.comm, &rank);
    MPI_Comm_size(current.comm, &size);
    for (int i = 0; i < BLOCKS; i++) {
        places[i] = 4 * i + i * i % 3;
        sent[i] = i + 1;
    }
    MPI_Datatype type;
    MPI_Type_create_indexed_block(BLOCKS, 1, places, MPI_INT64_T, &type);
    MPI_Type_commit(&type);

    struct window window = window_open_on(current.comm, kind, 4 * WORD * BLOCKS);
    if (kind->flavor == MPI_WIN_FLAVOR_CREATE && !kind_is_private(kind))
        CHECK_HINT(window.win, "shmwin_route", "direct");
    int next = (rank + 1) % size;
    MPI_Win_fence(0, window.win);
    MPI_Put(sent, BLOCKS, MPI_INT64_T, next, word_at(&window, next, 0), 1, type, window.win);
    MPI_Win_fence(0, window.win);
    MPI_Win_lock_all(0, window.win);
    CHECK_EQUAL(word_fetch(&window, next, places[1], MPI_SUM, 0), 2);
    MPI_Win_unlock_all(window.win);
    window_settle(&window);
    for (int i = 0; i < BLOCKS; i++)
        CHECK_EQUAL(own_words(&window)[places[i]], i + 1);
    MPI_Type_free(&type);
    window_close(&window);
}

static void use_every_kind(const char *stage)
{
    for (const struct kind *kind = kinds; kind->name; kind++) {
        check_begin("%s on %s", stage, kind->name);
        buffer_lend_stack(use_window, kind);
    }
}

int main(void)
{
    check_begin("MPI_Session_init");
    struct session first = current = session_open("first");
    use_every_kind("the first session");
    current = session_open("second");
    use_every_kind("a second session beside it");
    session_close(&first);
    use_every_kind("the second session alone");
    session_close(&current);

    current = session_open("third");
    use_every_kind("a session after all were finalised");
    session_close(&current);
    return 0;
}
