#include "tests/bench/shape.h"

#include <stdbool.h>
#include <string.h>

#include "tests/bench/fail.h"

enum { WORD = sizeof(double), MOST_SCATTERED = 4096, LARGEST_NUMBER = 1 << 28 };

// Whether name is form followed by exactly count positive numbers, each after a colon.
static bool matches(const char *name, const char *form, int count, int numbers[])
{
    if (strncmp(name, form, strlen(form)) != 0)
        return false;
    const char *rest = name + strlen(form);
    for (int i = 0; i < count; i++) {
        char *end;
        if (*rest != ':')
            return false;
        long number = strtol(rest + 1, &end, 10);
        if (number < 1 || number > LARGEST_NUMBER)
            return false;
        numbers[i] = (int)number;
        rest = end;
    }
    return *rest == '\0';
}

struct shape shape_named(const char *name)
{
    int n[3];
    if (matches(name, "bytes", 1, n))
        return (struct shape){BYTES, 1, n[0], n[0]};
    if (matches(name, "vector", 3, n) && n[1] <= n[2])
        return (struct shape){VECTOR, n[0], n[1], n[2]};
    if (matches(name, "patch", 2, n) && n[0] <= n[1] && n[1] < LARGEST_NUMBER)
        return (struct shape){PATCH, n[0], n[0] * WORD, n[1] * WORD};
    if (matches(name, "face", 2, n) && n[0] <= n[1] && n[1] <= LARGEST_NUMBER / n[1])
        return (struct shape){FACE, n[1] * n[1], n[0] * WORD, n[1] * WORD};
    if (matches(name, "scatter", 2, n) && n[0] <= n[1] && n[0] <= MOST_SCATTERED &&
        n[1] < LARGEST_NUMBER)
        return (struct shape){SCATTER, n[0], WORD, n[1] * WORD};
    fail("not a shape", name);
}

size_t shape_target_offset(const struct shape *shape, int block)
{
    if (shape->form == SCATTER)
        return (size_t)block * 2654435761U * WORD % (size_t)shape->stride;
    return (size_t)block * (size_t)shape->stride;
}

size_t shape_origin_offset(const struct shape *shape, int block)
{
    return (size_t)block * (size_t)(shape->form == FACE ? shape->stride : shape->block_bytes);
}

size_t shape_span(const struct shape *shape)
{
    return (size_t)shape->stride * (size_t)(shape->form == SCATTER ? 1 : shape->blocks);
}

static struct extent one_block(const struct shape *shape)
{
    if (shape->block_bytes % WORD == 0)
        return (struct extent){shape->block_bytes / WORD, MPI_DOUBLE};
    return (struct extent){shape->block_bytes, MPI_BYTE};
}

struct extent shape_packed(const struct shape *shape)
{
    struct extent block = one_block(shape);
    return (struct extent){block.count * shape->blocks, block.type};
}

// The first doubles of every row in a corner of a matrix or cube.
static void build_corner(const struct shape *shape, MPI_Datatype *type)
{
    int edge = shape->stride / WORD, width = shape->block_bytes / WORD;
    int whole[] = {edge, edge, edge}, start[] = {0, 0, 0};
    int face[] = {edge, edge, width}, patch[] = {width, width};
    if (shape->form == FACE)
        MPI_Type_create_subarray(3, whole, face, start, MPI_ORDER_C, MPI_DOUBLE, type);
    else
        MPI_Type_create_subarray(2, whole, patch, start, MPI_ORDER_C, MPI_DOUBLE, type);
}

static void build_scatter(const struct shape *shape, MPI_Datatype *type)
{
    int places[MOST_SCATTERED];
    for (int block = 0; block < shape->blocks; block++)
        places[block] = (int)(shape_target_offset(shape, block) / WORD);
    MPI_Type_create_indexed_block(shape->blocks, 1, places, MPI_DOUBLE, type);
}

struct extent shape_build(const struct shape *shape)
{
    struct extent block = one_block(shape), built = {1, MPI_DATATYPE_NULL};
    switch (shape->form) {
    case BYTES:
        return block;
    case VECTOR:
        MPI_Type_create_hvector(shape->blocks, block.count, shape->stride, block.type, &built.type);
        break;
    case PATCH:
    case FACE:
        build_corner(shape, &built.type);
        break;
    case SCATTER:
        build_scatter(shape, &built.type);
        break;
    }
    MPI_Type_commit(&built.type);
    return built;
}

void shape_free(const struct shape *shape, struct extent *built)
{
    if (shape->form != BYTES)
        MPI_Type_free(&built->type);
}
