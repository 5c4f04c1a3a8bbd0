// What most programs do with shared windows: a table that one rank fills and all read, a halo that
// neighbours load in place, a barrier between the steps, and a sum.
//
// A substance spreads along a ring whose conductivity comes from the table. None is lost, which the
// sum checks.
// usage: diffusion [CELLS_PER_RANK [STEPS]]
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

// Rank 0 allocates all of it, and every rank gets its address.
static double *allocate(MPI_Comm node, int rank, long count, MPI_Win *window)
{
    double *values;
    MPI_Aint bytes = rank == 0 ? count * (MPI_Aint)sizeof *values : 0;
    int unit = sizeof *values;
    MPI_Win_allocate_shared(bytes, unit, MPI_INFO_NULL, node, &values, window);
    MPI_Win_shared_query(*window, 0, &bytes, &unit, &values);
    MPI_Win_lock_all(MPI_MODE_NOCHECK, *window);
    return values;
}

static void release(MPI_Win *window)
{
    MPI_Win_unlock_all(*window);
    MPI_Win_free(window);
}

// After this, every rank sees the stores that any rank made before it.
static void synchronize(MPI_Comm node, MPI_Win window)
{
    MPI_Win_sync(window);
    MPI_Barrier(node);
    MPI_Win_sync(window);
}

// The first and last cell of a rank read a neighbour's. Returns the rank's total.
static double advance(const double *conductivity, const double *old, double *next, long first,
                      long end, long cells)
{
    double total = 0;
    for (long i = first; i < end; i++) {
        long left = i ? i - 1 : cells - 1, right = i + 1 < cells ? i + 1 : 0;
        next[i] = old[i] + conductivity[left] * (old[left] - old[i]) +
                  conductivity[i] * (old[right] - old[i]);
        total += next[i];
    }
    return total;
}

static void print_server(MPI_Win window)
{
    MPI_Info hints;
    char version[MPI_MAX_INFO_VAL + 1], mode[MPI_MAX_INFO_VAL + 1];
    int has_version, has_mode;
    MPI_Win_get_info(window, &hints);
    MPI_Info_get(hints, "shmwin_version", MPI_MAX_INFO_VAL, version, &has_version);
    MPI_Info_get(hints, "shmwin_collectives", MPI_MAX_INFO_VAL, mode, &has_mode);
    MPI_Info_free(&hints);
    if (has_version && has_mode)
        printf("window served by shmwin %s, collectives %s\n", version, mode);
    else
        printf("window served by another component\n");
}

int main(int argc, char *argv[])
{
    MPI_Comm node;
    int rank, ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_rank(node, &rank);
    MPI_Comm_size(node, &ranks);
    long own = argc > 1 ? strtol(argv[1], NULL, 10) : 100;
    long steps = argc > 2 ? strtol(argv[2], NULL, 10) : 100000;
    if (own < 1 || own > 100000000 || steps < 1) {
        fprintf(stderr, "usage: diffusion [CELLS_PER_RANK [STEPS]]\n");
        MPI_Abort(MPI_COMM_WORLD, 2);
    }
    long cells = own * ranks, first = own * rank;

    MPI_Win table, field;
    double *conductivity = allocate(node, rank, cells, &table);
    for (long i = 0; rank == 0 && i < cells; i++)
        conductivity[i] = 0.25 + 0.2 * sin((double)i);
    synchronize(node, table);

    // Steps read one half and write the other in turn.
    double *halves = allocate(node, rank, 2 * cells, &field), total = 0;
    for (long i = first; i < first + own; i++)
        halves[i] = i % 2 ? 0 : 1;
    double start = MPI_Wtime();
    for (long step = 0; step < steps; step++) {
        synchronize(node, field);
        total = advance(conductivity, halves + step % 2 * cells, halves + (step + 1) % 2 * cells,
                        first, first + own, cells);
        MPI_Allreduce(MPI_IN_PLACE, &total, 1, MPI_DOUBLE, MPI_SUM, node);
    }

    int is_right = fabs(total / ceil((double)cells / 2) - 1) < 1e-9;
    if (rank == 0) {
        printf("diffusion: %ld cells, %d ranks, %.0f ns a step, total %g (%s)\n", cells, ranks,
               (MPI_Wtime() - start) / (double)steps * 1e9, total, is_right ? "correct" : "WRONG");
        print_server(field);
    }
    release(&field);
    release(&table);
    MPI_Comm_free(&node);
    MPI_Finalize();
    return is_right ? EXIT_SUCCESS : EXIT_FAILURE;
}
