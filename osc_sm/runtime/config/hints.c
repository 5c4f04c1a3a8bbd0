#include "osc_sm/runtime/config/hints.h"

#include "osc_sm/runtime/config/settings.h"

#include <string.h>

enum {
    SHARED = 1 << MPI_WIN_FLAVOR_SHARED,
    ALLOCATING = SHARED | 1 << MPI_WIN_FLAVOR_ALLOCATE,
    EXPOSING = 1 << MPI_WIN_FLAVOR_CREATE | 1 << MPI_WIN_FLAVOR_DYNAMIC,
    ANY = ALLOCATING | EXPOSING,
    USUAL_ALIGNMENT = 4, // 16 bytes
};

enum role {
    PROMISE,  // the user's promise, which we do not rely on; it may change
    CHOICE,   // each rank chooses its own; this and all below are fixed at creation
    FACT,     // we report it, and the user cannot set it
    SMALLEST, // the smallest of the ranks' values holds for all
    // These shape the layout, so the ranks settle on one value.
    IF_ALL_ASK,
    LARGEST,
    RANK_0_DECIDES,
};

#define SETTING(name) (&shmwin_settings[SHMWIN_SETTING_##name])

static const struct key {
    const char *name;
    const struct shmwin_syntax *syntax;
    enum role role;
    int flavors;
    const long *preset; // NULL for the syntax's first value
} keys[SHMWIN_HINTS] = {
    [SHMWIN_HINT_NO_LOCKS] = {"no_locks", &shmwin_truth_syntax, PROMISE, ANY, NULL},
    [SHMWIN_HINT_ORDERING] = {"accumulate_ordering", &shmwin_ordering_syntax, PROMISE, ANY,
                              &(const long){SHMWIN_ALL_ORDERINGS}},
    [SHMWIN_HINT_ACCUMULATE_OPS] = {"accumulate_ops", &shmwin_accumulate_ops_syntax, PROMISE, ANY,
                                    NULL},
    [SHMWIN_HINT_SAME_SIZE] = {"same_size", &shmwin_truth_syntax, PROMISE, ANY, NULL},
    [SHMWIN_HINT_SAME_DISP_UNIT] = {"same_disp_unit", &shmwin_truth_syntax, PROMISE, ANY, NULL},
    [SHMWIN_HINT_CHECK] = {"shmwin_check", &shmwin_check_syntax, CHOICE, ANY, SETTING(CHECK)},
    // A rank that did not allow gaps may compute its neighbours' addresses.
    [SHMWIN_HINT_NONCONTIG] = {"alloc_shared_noncontig", &shmwin_truth_syntax, IF_ALL_ASK, SHARED,
                               NULL},
    [SHMWIN_HINT_ALIGNMENT] = {"mpi_minimum_memory_alignment", &shmwin_alignment_syntax, LARGEST,
                               ALLOCATING, &(const long){USUAL_ALIGNMENT}},
    [SHMWIN_HINT_ZERO_SIZE_BASE] = {"shmwin_zero_size_base", &shmwin_zero_size_syntax,
                                    RANK_0_DECIDES, SHARED, SETTING(ZERO_SIZE_BASE)},
    [SHMWIN_HINT_PLACEMENT] = {"shmwin_placement", &shmwin_placement_syntax, RANK_0_DECIDES,
                               ALLOCATING, SETTING(PLACEMENT)},
    [SHMWIN_HINT_HUGE_PAGES] = {"shmwin_huge_pages", &shmwin_auto_syntax, RANK_0_DECIDES,
                                ALLOCATING, SETTING(HUGE_PAGES)},
    [SHMWIN_HINT_REMAP] = {"shmwin_remap", &shmwin_truth_syntax, CHOICE, EXPOSING, SETTING(REMAP)},
    [SHMWIN_HINT_DEFER] = {"shmwin_defer", &shmwin_defer_syntax, CHOICE, EXPOSING, SETTING(DEFER)},
    [SHMWIN_HINT_COLLECTIVES] = {"shmwin_collectives", &shmwin_collectives_syntax, SMALLEST, ANY,
                                 NULL},
    [SHMWIN_HINT_HELP] = {"shmwin_help", &shmwin_help_syntax, CHOICE, ANY, SETTING(HELP)},
    [SHMWIN_HINT_SPAN_NODES] = {"shmwin_span_nodes", &shmwin_truth_syntax, CHOICE, ANY & ~SHARED,
                                SETTING(SPAN_NODES)},
    [SHMWIN_HINT_ROUTE] = {"shmwin_route", &shmwin_route_syntax, FACT, ANY, NULL},
    [SHMWIN_HINT_VERSION] = {"shmwin_version", &shmwin_version_syntax, FACT, ANY, NULL},
};

static bool applies(const struct key *key, int flavor)
{
    return key->flavors >> flavor & 1;
}

static bool parse_into(uint8_t *value, const struct key *key, const char *text)
{
    long parsed = shmwin_value_parse(key->syntax, text);
    if (parsed < 0)
        shmwin_value_warn(key->syntax, "", key->name, text);
    else
        *value = (uint8_t)parsed;
    return parsed >= 0;
}

struct shmwin_hints shmwin_hints_read(shmwin_info *info, int flavor)
{
    struct shmwin_hints hints = {0};
    bool has_keys = !shmwin_host_info_is_empty(info);
    for (int i = 0; i < SHMWIN_HINTS; i++) {
        char text[MPI_MAX_INFO_VAL + 1];
        hints.of[i] = keys[i].preset ? (uint8_t)*keys[i].preset : 0;
        if (has_keys && keys[i].role != FACT && applies(&keys[i], flavor) &&
            shmwin_host_info_get(info, keys[i].name, text))
            parse_into(&hints.of[i], &keys[i], text);
    }
    return hints;
}

long shmwin_hint_given(shmwin_info *info, enum shmwin_hint hint)
{
    char text[MPI_MAX_INFO_VAL + 1];
    return !shmwin_host_info_is_empty(info) && shmwin_host_info_get(info, keys[hint].name, text)
               ? shmwin_value_parse(keys[hint].syntax, text)
               : -1;
}

// A kind may have a restrictor, as in "mpi:alloc_mem".
bool shmwin_hints_exclude_devices(shmwin_info *info)
{
    char kinds[MPI_MAX_INFO_VAL + 1], *rest;
    if (shmwin_host_info_is_empty(info) ||
        !shmwin_host_info_get(info, "mpi_assert_memory_alloc_kinds", kinds))
        return false;
    bool any = false;
    for (char *kind = strtok_r(kinds, ",", &rest); kind; kind = strtok_r(NULL, ",", &rest)) {
        kind[strcspn(kind, ":")] = '\0';
        if (shmwin_value_parse(&shmwin_main_memory_syntax, kind) < 0)
            return false;
        any = true;
    }
    return any;
}

void shmwin_hints_reconcile(struct shmwin_hints *own, const struct shmwin_hints *other, int rank)
{
    for (int i = 0; i < SHMWIN_HINTS; i++) {
        enum role role = keys[i].role;
        if (((role == IF_ALL_ASK || role == SMALLEST) && other->of[i] < own->of[i]) ||
            (role == LARGEST && other->of[i] > own->of[i]) || (role == RANK_0_DECIDES && rank == 0))
            own->of[i] = other->of[i];
    }
}

bool shmwin_hints_give_same_layout(const struct shmwin_hints *a, const struct shmwin_hints *b)
{
    for (int i = 0; i < SHMWIN_HINTS; i++) {
        enum role role = keys[i].role;
        if (a->of[i] != b->of[i] &&
            (role == IF_ALL_ASK || role == LARGEST || role == RANK_0_DECIDES))
            return false;
    }
    return true;
}

const char *shmwin_hints_answer(struct shmwin_hints *hints, const char *name, const char *offered,
                                bool *accepted)
{
    static _Thread_local char number[SHMWIN_NUMBER_TEXT]; // the host copies it at once
    const struct key *key = keys;
    while (strcmp(key->name, name) != 0)
        key++;
    uint8_t *value = &hints->of[key - keys];
    if (offered && key->role == PROMISE)
        *accepted = parse_into(value, key, offered);
    else if (offered)
        *accepted = shmwin_value_parse(key->syntax, offered) == *value;
    return shmwin_value_text(key->syntax, *value, number);
}

void shmwin_hints_publish(const struct shmwin_hints *hints, MPI_Win win, int flavor)
{
    for (int i = 0; i < SHMWIN_HINTS; i++) {
        char number[SHMWIN_NUMBER_TEXT];
        if (applies(&keys[i], flavor))
            shmwin_host_publish_hint(win, keys[i].name,
                                     shmwin_value_text(keys[i].syntax, hints->of[i], number));
    }
}
