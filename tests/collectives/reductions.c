// MPI_Reduce and MPI_Allreduce for every op and type, against tests/mpi/model/, and who serves
// them.
#include "tests/collectives/served.h"
#include "tests/mpi/model/element.h"

#include <math.h>
#include <string.h>

enum { EVERY_RANK = -1, GUARD = 64, UNTOUCHED = 0x5a };

struct reduction {
    MPI_Comm comm;
    const struct element *element;
    MPI_Op op;
    int count, root;
    bool is_in_place;
};

static struct rng rng = {1}; // the same on all ranks

// Such a field keeps every sum and product of up to 66 of them exact, in any order.
static void set_small_real(struct field field, char *element, int value)
{
    float single = (float)value;
    double twice = value;
    long double wide = value;
    memcpy(element + field.offset,
           field.size == sizeof single  ? (void *)&single
           : field.size == sizeof twice ? (void *)&twice
                                        : (void *)&wide,
           field.size);
}

static void draw(const struct reduction *reduction, char *value, struct rng *from)
{
    const struct element *element = reduction->element;
    if (!(element->family & (FLOATING | COMPLEX))) {
        element_randomize(element, value, from);
        return;
    }
    int real = (int)rng_below(from, 9) - 4, imaginary = (int)rng_below(from, 9) - 4;
    if (reduction->op == MPI_PROD) { // 1, -1, 2, or for a complex number also i
        real = real == 0 ? 2 : real < 0 ? -1 : 1;
        imaginary = element->family == COMPLEX && imaginary > 1;
        real *= !imaginary;
    }
    set_small_real(element->fields[0], value, real);
    if (element->family == COMPLEX)
        set_small_real(element->fields[1], value, imaginary);
}

static bool gets_result(const struct reduction *reduction)
{
    return reduction->root == EVERY_RANK || reduction->root == world.rank;
}

static void predict(const struct reduction *reduction, char *own, char *expected)
{
    const struct element *element = reduction->element;
    uint64_t seed = rng_next(&rng);
    for (int rank = 0; rank < world.size; rank++) {
        if (rank != world.rank && !gets_result(reduction))
            continue;
        struct rng from = {seed + (uint64_t)rank * 1000003};
        for (size_t i = 0; i < (size_t)reduction->count; i++) {
            alignas(16) char value[32] = {0};
            draw(reduction, value, &from);
            element_apply(element, rank ? reduction->op : MPI_REPLACE,
                          expected + i * element->extent, value);
            if (rank == world.rank)
                element_apply(element, MPI_REPLACE, own + i * element->extent, value);
        }
    }
}

static int call(const struct reduction *reduction, const void *input, void *output)
{
    MPI_Datatype type = reduction->element->type;
    if (reduction->root == EVERY_RANK)
        return MPI_Allreduce(input, output, reduction->count, type, reduction->op, reduction->comm);
    return MPI_Reduce(input, output, reduction->count, type, reduction->op, reduction->root,
                      reduction->comm);
}

static void *guarded(size_t bytes)
{
    return memset(check_calloc(bytes + GUARD, 1), UNTOUCHED, bytes + GUARD);
}

static void check_served_reduction(struct reduction reduction)
{
    const struct element *element = reduction.element;
    size_t bytes = (size_t)reduction.count * element->extent;
    char *input = guarded(bytes), *output = guarded(bytes), *expected = guarded(bytes);
    bool has_result = gets_result(&reduction), is_in_place = reduction.is_in_place && has_result;
    predict(&reduction, is_in_place ? output : input, expected);
    CHECK_SERVED_CALLS(world.size > 1, call(&reduction, is_in_place ? MPI_IN_PLACE : input,
                                            has_result ? output : NULL));
    for (size_t at = 0; has_result && at < bytes; at += element->extent)
        element_normalize(element, output + at, expected + at);
    if (has_result)
        CHECK_BYTES(output, expected, bytes + GUARD);
    free(input), free(output), free(expected);
}

static bool has_gaps(const struct element *element)
{
    return element->fields[0].size + element->fields[1].size < element->extent;
}

// Pairs with gaps are Open MPI's in every mode. Fortran's quadruple precision has no C type here.
static bool is_tried(const struct element *element)
{
    return !has_gaps(element) && !strstr(element->name, "REAL16") &&
           !strstr(element->name, "COMPLEX32");
}

static void every_op_on_every_type(void)
{
    MPI_Comm comm = served_communicator("all");
    int turn = 0, step = world.size > 9 ? 23 : 1;
    for (const struct element *element = elements; element->name; element++)
        for (const struct operation *operation = operations; operation->name; operation++) {
            MPI_Op op = operation->op;
            if (!(operation->families & element->family) || op == MPI_REPLACE || op == MPI_NO_OP ||
                !is_tried(element) || turn++ % step)
                continue;
            check_detail("%s of %s", operation->name, element->name);
            for (int count = 1; count < 100; count += 66) {
                check_served_reduction(
                    (struct reduction){comm, element, op, count, EVERY_RANK, turn & 1});
                check_served_reduction(
                    (struct reduction){comm, element, op, count, turn % world.size, turn & 2});
            }
        }
    MPI_Comm_free(&comm);
}

// Around the sizes of a slot, a piece and a buffer, and long enough for the ring.
static void every_size_to_every_root(void)
{
    static const int counts[] = {1, 6, 7, 511, 4096, 4097, 17001, 33001, 150001};
    MPI_Comm comm = served_communicator("all");
    for (int i = 0; i < COUNT_OF(counts) - (world.size > 9); i++) {
        int step = counts[i] > 5000 || world.size > 9 ? world.size / 2 + 1 : 1;
        for (int root = EVERY_RANK; root < world.size; root += step) {
            check_detail("%d elements to root %d", counts[i], root);
            check_served_reduction(
                (struct reduction){comm, element_of(MPI_INT64_T), MPI_SUM, counts[i], root, i & 1});
            check_served_reduction((struct reduction){comm, element_of(MPI_DOUBLE), MPI_SUM,
                                                      counts[i], root, !(i & 1)});
        }
    }
    MPI_Comm_free(&comm);
}

// It does not commute: a and b give the digits of a, then those of b.
static void append_digits(void *first, void *second, int *count, MPI_Datatype *type)
{
    (void)type;
    for (int i = 0; i < *count; i++) {
        uint64_t *a = (uint64_t *)first + 2 * (size_t)i, *b = (uint64_t *)second + 2 * (size_t)i;
        b[0] += a[0] * b[1];
        b[1] *= a[1];
    }
}

static void a_user_op_keeps_rank_order(void)
{
    MPI_Comm comm = served_communicator("all");
    MPI_Datatype digits;
    MPI_Op op;
    MPI_Type_contiguous(2, MPI_UINT64_T, &digits);
    MPI_Type_commit(&digits);
    MPI_Op_create(append_digits, false, &op);
    uint64_t own[] = {(uint64_t)world.rank + 1, 101}, all[2], expected = 0;
    for (int rank = 0; rank < world.size; rank++)
        expected = expected * 101 + (uint64_t)rank + 1;
    CHECK_SERVED_CALLS(0, MPI_Reduce(own, all, 1, digits, op, 0, comm));
    CHECK(world.rank != 0 || all[0] == expected);
    MPI_Allreduce(own, all, 1, digits, op, comm);
    CHECK_EQUAL(all[0], expected);
    MPI_Op_free(&op);
    MPI_Type_free(&digits);
    MPI_Comm_free(&comm);
}

static void by_default_only_exact_reductions_are_served(void)
{
    const struct {
        MPI_Datatype type;
        MPI_Op op;
        bool is_served;
    } cases[] = {
        {MPI_INT, MPI_SUM, true},
        {MPI_UINT8_T, MPI_MAX, true},
        {MPI_C_BOOL, MPI_LAND, true},
        {MPI_2INT, MPI_MINLOC, true},
        {MPI_DOUBLE, MPI_SUM, world.size == 2},
        {MPI_FLOAT, MPI_PROD, world.size == 2},
        {MPI_C_DOUBLE_COMPLEX, MPI_SUM, world.size == 2},
        {MPI_C_DOUBLE_COMPLEX, MPI_PROD, false},
        {MPI_DOUBLE, MPI_MAX, false},
        {MPI_DOUBLE_INT, MPI_MAXLOC, false},
        {MPI_SHORT, MPI_SUM, false},
    };
    MPI_Comm comm = served_communicator("exact");
    for (int i = 0; i < COUNT_OF(cases); i++) {
        static double input[2 * LEAST_SERVED_REDUCE], output[2 * LEAST_SERVED_REDUCE];
        MPI_Datatype type = cases[i].type;
        MPI_Op op = cases[i].op;
        bool is_served = cases[i].is_served && world.size > 1;
        check_detail("case %d", i);
        CHECK_SERVED_CALLS(is_served, MPI_Allreduce(input, output, 1, type, op, comm));
        CHECK_SERVED_CALLS(0, MPI_Reduce(input, output, 1, type, op, 0, comm));
        CHECK_SERVED_CALLS(is_served,
                           MPI_Reduce(input, output, LEAST_SERVED_REDUCE, type, op, 0, comm));
    }
    MPI_Comm_free(&comm);
}

static double *inexact_inputs(int count)
{
    struct rng own = {(uint64_t)world.rank};
    double *values = check_calloc((size_t)count, sizeof *values);
    for (int i = 0; i < count; i++)
        values[i] = ldexp((double)rng_next(&own), (int)rng_below(&own, 20) - 70) - 1.0 / 3;
    return values;
}

static void check_same_bits(MPI_Comm first, MPI_Comm second, int count)
{
    double *a = inexact_inputs(count), *b = inexact_inputs(count);
    MPI_Allreduce(MPI_IN_PLACE, a, count, MPI_DOUBLE, MPI_SUM, first);
    MPI_Allreduce(MPI_IN_PLACE, b, count, MPI_DOUBLE, MPI_SUM, second);
    if (first == second) // then it is also compared between the ranks
        MPI_Bcast(b, count, MPI_DOUBLE, 0, MPI_COMM_WORLD);
    CHECK_BYTES(a, b, (size_t)count * sizeof *a);
    free(a), free(b);
}

static void check_like_open_mpi(MPI_Comm comm, const struct element *element, MPI_Op op)
{
    enum { COUNT = 203, BYTES = COUNT * 32 };
    static char input[BYTES], ours[BYTES], theirs[BYTES];
    struct rng own = {rng_next(&rng) + (uint64_t)world.rank};
    for (size_t i = 0; i < COUNT; i++)
        element_randomize(element, input + i * element->extent, &own);
    MPI_Allreduce(input, ours, COUNT, element->type, op, comm);
    MPI_Allreduce(input, theirs, COUNT, element->type, op, MPI_COMM_WORLD);
    CHECK_BYTES(ours, theirs, COUNT * element->extent);
}

// Here Open MPI is the reference even where it is wrong, since the default promises its bits.
static void integers_keep_their_bits(void)
{
    MPI_Comm comm = served_communicator("exact");
    for (const struct element *element = elements; element->name; element++)
        for (const struct operation *operation = operations; operation->name; operation++) {
            check_detail("%s of %s", operation->name, element->name);
            if (operation->families & element->family & SWAPPABLE && world.size <= 3 &&
                operation->op != MPI_REPLACE && operation->op != MPI_NO_OP)
                check_like_open_mpi(comm, element, operation->op);
        }
    MPI_Comm_free(&comm);
}

// MPI_COMM_WORLD has had no window, so its results are Open MPI's own.
static void sums_keep_their_bits(void)
{
    MPI_Comm exact = served_communicator("exact"), all = served_communicator("all");
    for (int count = 1; count < 50000; count *= 14) {
        check_detail("%d doubles", count);
        check_same_bits(exact, MPI_COMM_WORLD, count);
        check_same_bits(all, all, count);
    }
    MPI_Comm_free(&exact);
    MPI_Comm_free(&all);
}

int main(void)
{
    served_start(MPI_THREAD_SINGLE);
    RUN(every_op_on_every_type);
    RUN(every_size_to_every_root);
    RUN(a_user_op_keeps_rank_order);
    RUN(by_default_only_exact_reductions_are_served);
    RUN(integers_keep_their_bits);
    RUN(sums_keep_their_bits);
    return served_finish();
}
