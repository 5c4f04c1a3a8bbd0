#include "shmem/data/element.h"

#define DECLARE_PAIR(name, Value, Index) \
    struct name { \
        Value value; \
        Index index; \
    };
SHMWIN_PAIR_TYPES(DECLARE_PAIR)

#define SCALAR(name, Type) [SHMWIN_##name] = {.size = sizeof(Type), .extent = sizeof(Type)},
#define PAIR(name, Value, Index) \
    [SHMWIN_##name] = {.size = sizeof(Value) + sizeof(Index), \
                       .extent = sizeof(struct name), \
                       .index_size = sizeof(Index), \
                       .index_offset = offsetof(struct name, index)},

const struct shmwin_element shmwin_elements[SHMWIN_TYPES] = {SHMWIN_TYPE_LIST(SCALAR, PAIR)};
