// Preloaded into programs that others wrote, to record who serves each of their windows.
// Every rank appends "KIND SERVER" to the file that SHMWIN_WITNESS names, once for each such pair.
#include <mpi.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

enum kind { SHARED, ALLOCATE, CREATE, DYNAMIC, KINDS };

static bool is_shmwin(MPI_Win win)
{
    MPI_Info info;
    int length, found;
    PMPI_Win_get_info(win, &info);
    PMPI_Info_get_valuelen(info, "shmwin_version", &length, &found);
    PMPI_Info_free(&info);
    return found;
}

static void append(const char *kind, const char *server)
{
    const char *path = getenv("SHMWIN_WITNESS");
    FILE *record = path ? fopen(path, "ae") : NULL;
    if (!record || fprintf(record, "%s %s\n", kind, server) < 0 || fclose(record) != 0) {
        fputs("witness: cannot write to the file that SHMWIN_WITNESS names\n", stderr);
        abort();
    }
}

static int witnessed(int status, enum kind kind, const MPI_Win *win)
{
    static const char *const names[KINDS] = {"shared", "allocate", "create", "dynamic"};
    static atomic_bool seen[KINDS][2];
    if (status != MPI_SUCCESS)
        return status;
    bool ours = is_shmwin(*win);
    if (!atomic_exchange(&seen[kind][ours], true))
        append(names[kind], ours ? "shmwin" : "stock");
    return status;
}

int MPI_Win_allocate_shared(MPI_Aint size, int disp_unit, MPI_Info info, MPI_Comm comm,
                            void *baseptr, MPI_Win *win)
{
    return witnessed(PMPI_Win_allocate_shared(size, disp_unit, info, comm, baseptr, win), SHARED,
                     win);
}

int MPI_Win_allocate(MPI_Aint size, int disp_unit, MPI_Info info, MPI_Comm comm, void *baseptr,
                     MPI_Win *win)
{
    return witnessed(PMPI_Win_allocate(size, disp_unit, info, comm, baseptr, win), ALLOCATE, win);
}

int MPI_Win_create(void *base, MPI_Aint size, int disp_unit, MPI_Info info, MPI_Comm comm,
                   MPI_Win *win)
{
    return witnessed(PMPI_Win_create(base, size, disp_unit, info, comm, win), CREATE, win);
}

int MPI_Win_create_dynamic(MPI_Info info, MPI_Comm comm, MPI_Win *win)
{
    return witnessed(PMPI_Win_create_dynamic(info, comm, win), DYNAMIC, win);
}
