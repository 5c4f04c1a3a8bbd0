#include "tests/mpi/model/typemap.h"

#include <stdlib.h>
#include <string.h>

#include "tests/mpi/support/check.h"

enum { MOST_DEPTH = 4, MOST_BLOCKS = 300, MOST_MEMBERS = 3, DIMENSIONS = 3, TRIES = 60 };

// A type under construction. A length above MOST_ELEMENTS marks one that has grown too large.
struct draft {
    MPI_Datatype type;
    int length;
    MPI_Aint *offsets;
};

struct builder {
    const struct element *element;
    struct rng *rng;
};

static struct draft draw_draft(const struct builder *builder, int depth);

static int between(const struct builder *builder, int low, int high)
{
    return low + (int)rng_below(builder->rng, (size_t)high - (size_t)low + 1);
}

static bool one_in(const struct builder *builder, int chances)
{
    return between(builder, 1, chances) == 1;
}

static int draw_count(const struct builder *builder)
{
    return one_in(builder, 6) ? between(builder, 5, MOST_BLOCKS) : between(builder, 1, 4);
}

static MPI_Aint extent_of(MPI_Datatype type)
{
    MPI_Aint lower, extent;
    MPI_Type_get_extent(type, &lower, &extent);
    return extent;
}

static void free_type(MPI_Datatype *type)
{
    if (*type == MPI_DATATYPE_NULL)
        return;
    int integers, addresses, types, combiner;
    MPI_Type_get_envelope(*type, &integers, &addresses, &types, &combiner);
    if (combiner != MPI_COMBINER_NAMED)
        MPI_Type_free(type);
    *type = MPI_DATATYPE_NULL;
}

static struct draft empty_draft(void)
{
    MPI_Aint *offsets = malloc(MOST_ELEMENTS * sizeof *offsets);
    CHECK(offsets);
    return (struct draft){MPI_DATATYPE_NULL, 0, offsets};
}

static void discard(struct draft *draft)
{
    free_type(&draft->type);
    free(draft->offsets);
}

// Every constructor of the standard is made of these: copies of a type, one extent apart.
static void append_block(struct draft *to, const struct draft *part, int copies, MPI_Aint start)
{
    if ((long)copies * part->length > MOST_ELEMENTS - to->length) {
        to->length = MOST_ELEMENTS + 1;
        return;
    }
    MPI_Aint extent = extent_of(part->type);
    for (int copy = 0; copy < copies; copy++)
        for (int i = 0; i < part->length; i++)
            to->offsets[to->length++] = start + copy * extent + part->offsets[i];
}

static void make_contiguous(const struct builder *builder, struct draft *to,
                            const struct draft *part)
{
    int count = draw_count(builder);
    MPI_Type_contiguous(count, part->type, &to->type);
    append_block(to, part, count, 0);
}

// Open MPI takes a stride of -1 byte to mean "none given", so the model avoids it.
static void make_vector(const struct builder *builder, struct draft *to, const struct draft *part)
{
    int count = draw_count(builder), block = one_in(builder, 2) ? 1 : between(builder, 1, 9);
    int stride = (block + between(builder, 0, 3)) * (one_in(builder, 4) ? -1 : 1);
    MPI_Aint step = stride * extent_of(part->type);
    if (step == -1 || one_in(builder, 2)) {
        step += (MPI_Aint)(step < 0 ? -1 : 1) * between(builder, step == -1, 9);
        MPI_Type_create_hvector(count, block, step, part->type, &to->type);
    } else {
        MPI_Type_vector(count, block, stride, part->type, &to->type);
    }
    for (int i = 0; i < count; i++)
        append_block(to, part, block, i * step);
}

struct blocks {
    int count, lengths[MOST_BLOCKS], starts[MOST_BLOCKS];
};

static void swap(int *a, int *b)
{
    int held = *a;
    *a = *b;
    *b = held;
}

static struct blocks draw_blocks(const struct builder *builder, bool uniform)
{
    struct blocks blocks = {.count = draw_count(builder)};
    int length = between(builder, 1, 3), next = between(builder, -4, 2);
    for (int i = 0; i < blocks.count; i++) {
        blocks.lengths[i] = uniform ? length : between(builder, i == 0, 3);
        blocks.starts[i] = next;
        next += blocks.lengths[i] + between(builder, 0, 2);
    }
    for (int i = one_in(builder, 2) ? blocks.count - 1 : 0; i > 0; i--) {
        int other = between(builder, 0, i);
        swap(&blocks.lengths[i], &blocks.lengths[other]);
        swap(&blocks.starts[i], &blocks.starts[other]);
    }
    return blocks;
}

static void make_indexed(const struct builder *builder, struct draft *to, const struct draft *part)
{
    bool uniform = one_in(builder, 2), in_bytes = one_in(builder, 2);
    struct blocks blocks = draw_blocks(builder, uniform);
    MPI_Aint unit = extent_of(part->type) + (in_bytes ? between(builder, 0, 3) : 0);
    MPI_Aint starts[MOST_BLOCKS];
    for (int i = 0; i < blocks.count; i++) {
        starts[i] = blocks.starts[i] * unit;
        append_block(to, part, blocks.lengths[i], starts[i]);
    }
    int count = blocks.count, length = blocks.lengths[0];
    if (uniform && in_bytes)
        MPI_Type_create_hindexed_block(count, length, starts, part->type, &to->type);
    else if (uniform)
        MPI_Type_create_indexed_block(count, length, blocks.starts, part->type, &to->type);
    else if (in_bytes)
        MPI_Type_create_hindexed(count, blocks.lengths, starts, part->type, &to->type);
    else
        MPI_Type_indexed(count, blocks.lengths, blocks.starts, part->type, &to->type);
}

static void make_struct(const struct builder *builder, struct draft *to, const struct draft *part)
{
    int count = between(builder, 1, MOST_MEMBERS), lengths[MOST_MEMBERS];
    MPI_Aint starts[MOST_MEMBERS], next = between(builder, -20, 20);
    MPI_Datatype types[MOST_MEMBERS];
    struct draft other = draw_draft(builder, between(builder, 0, 1));
    for (int i = 0; i < count; i++) {
        const struct draft *member = one_in(builder, 2) ? part : &other;
        types[i] = member->type;
        lengths[i] = between(builder, 1, 3);
        starts[i] = next;
        append_block(to, member, lengths[i], next);
        next += lengths[i] * extent_of(member->type);
        next += one_in(builder, 2) ? 0 : between(builder, 1, 40);
    }
    MPI_Type_create_struct(count, lengths, starts, types, &to->type);
    discard(&other);
}

static void make_subarray(const struct builder *builder, struct draft *to, const struct draft *part)
{
    int sizes[DIMENSIONS], taken[DIMENSIONS], starts[DIMENSIONS];
    for (int i = 0; i < DIMENSIONS; i++) {
        sizes[i] = between(builder, 1, 7);
        taken[i] = between(builder, 1, sizes[i]);
        starts[i] = between(builder, 0, sizes[i] - taken[i]);
    }
    int order = one_in(builder, 2) ? MPI_ORDER_C : MPI_ORDER_FORTRAN;
    MPI_Type_create_subarray(DIMENSIONS, sizes, taken, starts, order, part->type, &to->type);

    int slow = order == MPI_ORDER_C ? 0 : 2, fast = 2 - slow;
    for (int plane = starts[slow]; plane < starts[slow] + taken[slow]; plane++)
        for (int row = starts[1]; row < starts[1] + taken[1]; row++)
            append_block(to, part, taken[fast],
                         ((plane * sizes[1] + row) * sizes[fast] + starts[fast]) *
                             extent_of(part->type));
}

// Wider, backwards, or one element wide so that copies interleave.
static void make_resized(const struct builder *builder, struct draft *to, const struct draft *part)
{
    MPI_Aint old = labs(extent_of(part->type));
    const MPI_Aint extents[] = {old + between(builder, 0, 24), old, -old - 2,
                                (MPI_Aint)builder->element->extent};
    MPI_Aint extent = extents[between(builder, 0, COUNT_OF(extents) - 1)];
    MPI_Type_create_resized(part->type, between(builder, -16, 16), extent, &to->type);
    append_block(to, part, 1, 0);
}

static void make_duplicate(const struct builder *builder, struct draft *to,
                           const struct draft *part)
{
    (void)builder;
    MPI_Type_dup(part->type, &to->type);
    append_block(to, part, 1, 0);
}

static struct draft draw_draft(const struct builder *builder, int depth)
{
    static void (*const constructors[])(const struct builder *, struct draft *,
                                        const struct draft *) = {
        make_contiguous, make_vector,   make_vector,  make_indexed,  make_indexed,
        make_struct,     make_subarray, make_resized, make_duplicate};

    struct draft draft = empty_draft();
    if (depth == 0) {
        draft.type = builder->element->type;
        draft.offsets[draft.length++] = 0;
        return draft;
    }
    struct draft part = draw_draft(builder, depth - 1);
    constructors[between(builder, 0, COUNT_OF(constructors) - 1)](builder, &draft, &part);
    if (draft.length > MOST_ELEMENTS || labs(extent_of(draft.type)) > MOST_REACH) {
        discard(&draft);
        return part;
    }
    discard(&part);
    return draft;
}

// Returns false if the elements reach too far.
static bool measure(struct typemap *map, const struct element *element)
{
    static _Thread_local bool taken[2 * MOST_REACH];
    const struct field *last = &element->fields[element->fields[1].size > 0];
    MPI_Aint width = (MPI_Aint)(last->offset + last->size);
    map->low = MOST_REACH;
    map->high = -MOST_REACH;
    for (int i = 0; i < map->length; i++) {
        map->low = map->offsets[i] < map->low ? map->offsets[i] : map->low;
        map->high = map->offsets[i] + width > map->high ? map->offsets[i] + width : map->high;
    }
    if (map->low < -MOST_REACH || map->high > MOST_REACH)
        return false;

    memset(taken, false, sizeof taken);
    for (int i = 0; i < map->length; i++) {
        bool *bytes = taken + (map->offsets[i] - map->low);
        map->overlaps |= memchr(bytes, true, (size_t)width) != NULL;
        memset(bytes, true, (size_t)width);
    }
    return true;
}

static bool try_draft(const struct builder *builder, struct typemap_wish wish, int depth,
                      struct typemap *map)
{
    struct draft draft = draw_draft(builder, depth), whole = empty_draft();
    int count = wish.length ? wish.length / draft.length : draw_count(builder);
    bool divides = wish.length % draft.length == 0;
    if (divides)
        append_block(&whole, &draft, count + wish.with_spare, 0);
    free(draft.offsets);

    *map = (struct typemap){.type = draft.type,
                            .count = count + wish.with_spare,
                            .length = whole.length,
                            .offsets = whole.offsets};
    bool fits_as_run = (size_t)map->length * wish.element->extent <= MOST_REACH;
    if (divides && map->length <= MOST_ELEMENTS && fits_as_run && measure(map, wish.element) &&
        (wish.may_overlap || !map->overlaps))
        return true;
    typemap_free(map);
    return false;
}

// A plain run of elements is the last resort, and fits whenever another map of that length did.
struct typemap typemap_draw(struct typemap_wish wish, struct rng *rng)
{
    const struct builder builder = {wish.element, rng};
    struct typemap map;
    int tries = one_in(&builder, 6) ? 0 : TRIES;
    while (!try_draft(&builder, wish, tries > 0 ? between(&builder, 1, MOST_DEPTH) : 0, &map))
        wish.with_spare &= --tries > 0;
    MPI_Type_commit(&map.type);
    return map;
}

void typemap_free_type(struct typemap *map)
{
    free_type(&map->type);
}

void typemap_free(struct typemap *map)
{
    free_type(&map->type);
    free(map->offsets);
}
