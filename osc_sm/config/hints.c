#include "osc_sm/config/hints.h"

#include "osc_sm/config/settings.h"
#include "osc_sm/window/window.h"

#include <string.h>

enum {
    SHARED = 1 << MPI_WIN_FLAVOR_SHARED,
    ALLOCATING = SHARED | 1 << MPI_WIN_FLAVOR_ALLOCATE,
    EXPOSING = 1 << MPI_WIN_FLAVOR_CREATE | 1 << MPI_WIN_FLAVOR_DYNAMIC,
    ANY = ALLOCATING | EXPOSING,
    USUAL_ALIGNMENT = 4, // 16 bytes
};

static const struct key {
    const char *name;
    const struct shmwin_syntax *syntax;
    int flavors;
    const long *preset; // NULL for the syntax's first value
} keys[SHMWIN_HINTS] = {
    [SHMWIN_HINT_NO_LOCKS] = {"no_locks", &shmwin_truth_syntax, ANY, NULL},
    [SHMWIN_HINT_ORDERING] = {"accumulate_ordering", &shmwin_ordering_syntax, ANY,
                              &(const long){SHMWIN_ALL_ORDERINGS}},
    [SHMWIN_HINT_ACCUMULATE_OPS] = {"accumulate_ops", &shmwin_accumulate_ops_syntax, ANY, NULL},
    [SHMWIN_HINT_SAME_SIZE] = {"same_size", &shmwin_truth_syntax, ANY, NULL},
    [SHMWIN_HINT_SAME_DISP_UNIT] = {"same_disp_unit", &shmwin_truth_syntax, ANY, NULL},
    [SHMWIN_HINT_CHECK] = {"shmwin_check", &shmwin_check_syntax, ANY,
                           &shmwin_settings[SHMWIN_SETTING_CHECK]},
    [SHMWIN_HINT_NONCONTIG] = {"alloc_shared_noncontig", &shmwin_truth_syntax, SHARED, NULL},
    [SHMWIN_HINT_ALIGNMENT] = {"mpi_minimum_memory_alignment", &shmwin_alignment_syntax, ALLOCATING,
                               &(const long){USUAL_ALIGNMENT}},
    [SHMWIN_HINT_ZERO_SIZE_BASE] = {"shmwin_zero_size_base", &shmwin_zero_size_syntax, SHARED,
                                    &shmwin_settings[SHMWIN_SETTING_ZERO_SIZE_BASE]},
    [SHMWIN_HINT_PLACEMENT] = {"shmwin_placement", &shmwin_placement_syntax, ALLOCATING,
                               &shmwin_settings[SHMWIN_SETTING_PLACEMENT]},
    [SHMWIN_HINT_HUGE_PAGES] = {"shmwin_huge_pages", &shmwin_auto_syntax, ALLOCATING,
                                &shmwin_settings[SHMWIN_SETTING_HUGE_PAGES]},
    [SHMWIN_HINT_REMAP] = {"shmwin_remap", &shmwin_truth_syntax, EXPOSING,
                           &shmwin_settings[SHMWIN_SETTING_REMAP]},
    [SHMWIN_HINT_DEFER] = {"shmwin_defer", &shmwin_defer_syntax, EXPOSING,
                           &shmwin_settings[SHMWIN_SETTING_DEFER]},
    [SHMWIN_HINT_ROUTE] = {"shmwin_route", &shmwin_route_syntax, ANY, NULL},
    [SHMWIN_HINT_VERSION] = {"shmwin_version", &shmwin_version_syntax, ANY, NULL},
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

struct shmwin_hints shmwin_hints_read(opal_info_t *info, int flavor)
{
    struct shmwin_hints hints = {0};
    bool has_keys = info && !opal_list_is_empty(&info->super);
    for (int i = 0; i < SHMWIN_HINT_ROUTE; i++) {
        char text[MPI_MAX_INFO_VAL + 1];
        hints.of[i] = keys[i].preset ? (uint8_t)*keys[i].preset : 0;
        if (has_keys && applies(&keys[i], flavor) && shmwin_host_info_get(info, keys[i].name, text))
            parse_into(&hints.of[i], &keys[i], text);
    }
    return hints;
}

void shmwin_hints_reconcile(struct shmwin_hints *own, const struct shmwin_hints *other, int rank)
{
    // A rank that did not allow gaps may compute its neighbours' addresses.
    own->of[SHMWIN_HINT_NONCONTIG] &= other->of[SHMWIN_HINT_NONCONTIG];
    if (other->of[SHMWIN_HINT_ALIGNMENT] > own->of[SHMWIN_HINT_ALIGNMENT])
        own->of[SHMWIN_HINT_ALIGNMENT] = other->of[SHMWIN_HINT_ALIGNMENT];
    for (int i = SHMWIN_HINT_ZERO_SIZE_BASE; rank == 0 && i <= SHMWIN_HINT_HUGE_PAGES; i++)
        own->of[i] = other->of[i];
}

static const char *answer(ompi_win_t *win, const char *name, const char *offered, bool *accepted)
{
    static _Thread_local char number[SHMWIN_NUMBER_TEXT]; // the host copies it at once
    int i = 0;
    while (strcmp(keys[i].name, name) != 0)
        i++;
    uint8_t *value = &shmwin_window_of(win)->hints.of[i];
    if (offered && i < SHMWIN_HINT_CHECK)
        *accepted = parse_into(value, &keys[i], offered);
    else if (offered)
        *accepted = shmwin_value_parse(keys[i].syntax, offered) == *value;
    return shmwin_value_text(keys[i].syntax, *value, number);
}

void shmwin_hints_start(void)
{
    shmwin_host_start_answering(answer);
}

void shmwin_hints_stop(void)
{
    shmwin_host_stop_answering();
}

void shmwin_hints_publish(ompi_win_t *win)
{
    const struct shmwin_hints *hints = &shmwin_window_of(win)->hints;
    for (int i = 0; i < SHMWIN_HINTS; i++) {
        char number[SHMWIN_NUMBER_TEXT];
        if (applies(&keys[i], win->w_flavor))
            shmwin_host_publish_hint(win, keys[i].name,
                                     shmwin_value_text(keys[i].syntax, hints->of[i], number));
    }
}
