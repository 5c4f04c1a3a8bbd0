// The heat equation on the unit square. Each rank of a node holds a band of rows in a shared
// window and reads its neighbours' edge rows in place, so there is no halo exchange.
// usage: stencil [POINTS [STEPS]]
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

#define PI 3.14159265358979323846
#define RATE 0.2 // time step over the square of the spacing; stable up to 0.25

// One rank's rows, twice: steps read one plane and write the other in turn.
struct band {
    double *cells;
    long rows;
};

struct grid {
    MPI_Win window;
    long points; // inner points on a side
    long first_row;
    struct band own, above, below;
    double *edge; // a row of the cold boundary
};

static double *row_of(const struct grid *grid, struct band band, long plane, long row)
{
    return band.cells ? band.cells + (plane * band.rows + row) * (grid->points + 2) : grid->edge;
}

static long rows_of(long points, int rank, int ranks)
{
    return points * (rank + 1) / ranks - points * rank / ranks;
}

static struct band band_of(const struct grid *grid, int rank, int ranks)
{
    struct band band = {0};
    if (rank >= 0 && rank < ranks) {
        MPI_Aint bytes;
        int unit;
        MPI_Win_shared_query(grid->window, rank, &bytes, &unit, &band.cells);
        band.rows = rows_of(grid->points, rank, ranks);
    }
    return band;
}

static struct grid open_grid(MPI_Comm node, int rank, int ranks, long points)
{
    struct grid grid = {.points = points, .first_row = points * rank / ranks};
    long rows = rows_of(points, rank, ranks);
    MPI_Aint bytes = 2 * rows * (points + 2) * (MPI_Aint)sizeof(double);

    // Separate pages let each band lie in its owner's NUMA node.
    MPI_Info hints;
    MPI_Info_create(&hints);
    MPI_Info_set(hints, "alloc_shared_noncontig", "true");
    MPI_Win_allocate_shared(bytes, sizeof(double), hints, node, &grid.own.cells, &grid.window);
    MPI_Info_free(&hints);

    grid.own.rows = rows;
    grid.above = band_of(&grid, rank - 1, ranks);
    grid.below = band_of(&grid, rank + 1, ranks);
    MPI_Alloc_mem((points + 2) * (MPI_Aint)sizeof(double), MPI_INFO_NULL, &grid.edge);
    for (long column = 0; column < points + 2; column++)
        grid.edge[column] = 0;
    return grid;
}

// A product of sines keeps its shape under the scheme and shrinks by the same factor each step.
static double exact(const struct grid *grid, long row, long column, long steps)
{
    double angle = PI / (double)(grid->points + 1);
    double factor = 1 - 4 * RATE * (1 - cos(angle));
    return pow(factor, (double)steps) * sin(angle * (double)(grid->first_row + row + 1)) *
           sin(angle * (double)column);
}

static void fill(const struct grid *grid)
{
    for (long plane = 0; plane < 2; plane++)
        for (long row = 0; row < grid->own.rows; row++) {
            double *cells = row_of(grid, grid->own, plane, row);
            cells[0] = cells[grid->points + 1] = 0;
            for (long column = 1; column <= grid->points; column++)
                cells[column] = exact(grid, row, column, 0);
        }
}

static void advance(const struct grid *grid, long plane)
{
    for (long row = 0; row < grid->own.rows; row++) {
        const double *up = row > 0 ? row_of(grid, grid->own, plane, row - 1)
                                   : row_of(grid, grid->above, plane, grid->above.rows - 1);
        const double *down = row < grid->own.rows - 1 ? row_of(grid, grid->own, plane, row + 1)
                                                      : row_of(grid, grid->below, plane, 0);
        const double *old = row_of(grid, grid->own, plane, row);
        double *next = row_of(grid, grid->own, 1 - plane, row);
        for (long i = 1; i <= grid->points; i++)
            next[i] = old[i] + RATE * (up[i] + down[i] + old[i - 1] + old[i + 1] - 4 * old[i]);
    }
}

static double largest_error(const struct grid *grid, MPI_Comm node, long steps)
{
    double largest = 0;
    for (long row = 0; row < grid->own.rows; row++) {
        const double *cells = row_of(grid, grid->own, steps % 2, row);
        for (long column = 1; column <= grid->points; column++) {
            double error = fabs(cells[column] - exact(grid, row, column, steps));
            largest = isnan(error) ? INFINITY : fmax(largest, error);
        }
    }
    MPI_Allreduce(MPI_IN_PLACE, &largest, 1, MPI_DOUBLE, MPI_MAX, node);
    return largest;
}

static void print_server(MPI_Win window)
{
    MPI_Info hints;
    char version[64] = "";
    int found;
    MPI_Win_get_info(window, &hints);
    MPI_Info_get(hints, "shmwin_version", sizeof version - 1, version, &found);
    MPI_Info_free(&hints);
    printf("window served by %s%s\n", found ? "shmwin " : "another component", version);
}

static int solve(MPI_Comm node, int rank, int ranks, long points, long steps)
{
    struct grid grid = open_grid(node, rank, ranks, points);
    fill(&grid);
    MPI_Win_fence(0, grid.window);

    double start = MPI_Wtime();
    for (long step = 0; step < steps; step++) {
        advance(&grid, step % 2);
        MPI_Win_fence(0, grid.window);
    }
    double seconds = MPI_Wtime() - start;

    double error = largest_error(&grid, node, steps);
    int correct = error < 1e-9;
    if (rank == 0) {
        printf("heat equation: %ld x %ld points, %ld steps, %d ranks, %.3f s\n", points, points,
               steps, ranks, seconds);
        printf("largest difference from the exact solution: %.1e (%s)\n", error,
               correct ? "correct" : "WRONG");
        print_server(grid.window);
    }
    MPI_Free_mem(grid.edge);
    MPI_Win_free(&grid.window);
    return correct ? EXIT_SUCCESS : EXIT_FAILURE;
}

// Gives -1 for anything but a whole number up to a million.
static long number(const char *text)
{
    char *end;
    long value = strtol(text, &end, 10);
    return end == text || *end || value > 1000000 ? -1 : value;
}

int main(int argc, char **argv)
{
    MPI_Comm node;
    int rank, ranks, status = EXIT_FAILURE;
    MPI_Init(&argc, &argv);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_rank(node, &rank);
    MPI_Comm_size(node, &ranks);

    long points = argc > 1 ? number(argv[1]) : 512;
    long steps = argc > 2 ? number(argv[2]) : 2000;
    if (argc <= 3 && points >= ranks && steps >= 0)
        status = solve(node, rank, ranks, points, steps);
    else if (rank == 0)
        fputs("usage: stencil [POINTS [STEPS]], each up to a million, with a row for each rank\n",
              stderr);

    MPI_Comm_free(&node);
    MPI_Finalize();
    return status;
}
