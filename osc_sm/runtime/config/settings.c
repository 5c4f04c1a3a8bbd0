#include "osc_sm/runtime/config/settings.h"

#include "osc_sm/runtime/config/value.h"
#include "osc_sm/runtime/host/component.h"
#include "osc_sm/runtime/host/fit.h"

// All are registered as strings, so that we decide which spellings pass and what message a bad one
// gets.
static const struct setting {
    const char *name, *preset;
    const struct shmwin_syntax *syntax;
    int level;
    const char *help;
} settings[SHMWIN_SETTINGS] = {
    [SHMWIN_SETTING_PRIORITY] = {"priority", "110", &shmwin_priority_syntax, 3,
                                 "Priority among the osc components, from 0 to 1000000. The stock "
                                 "ones have at most 101"},
    [SHMWIN_SETTING_CHECK] =
        {"check", "true", &shmwin_check_syntax, 3,
         "Check ranges and epochs: true (a harmless misuse of epochs only warns), "
         "strict (it is an error too) or false. Info key: shmwin_check"},
    [SHMWIN_SETTING_DEFER] = {"defer", "none", &shmwin_defer_syntax, 3,
                              "Which operations on a peer's private memory may wait for the flush: "
                              "none, writes or all. Info key: shmwin_defer"},
    [SHMWIN_SETTING_COLLECTIVES] =
        {"collectives", "exact", &shmwin_collectives_syntax, 3,
         "Barriers and collectives to serve on communicators that have had a window: exact (those "
         "whose results cannot change), all or none. Info key: shmwin_collectives"},
    [SHMWIN_SETTING_HELP] =
        {"help", "true", &shmwin_help_syntax, 3,
         "Let a target that waits in MPI do part of large transfers: true, false "
         "or force (always, in tiny pieces, for tests). Info key: shmwin_help"},
    [SHMWIN_SETTING_ZERO_SIZE_BASE] = {"zero_size_base", "address", &shmwin_zero_size_syntax, 3,
                                       "Base of a rank with size 0 in a contiguous shared window: "
                                       "address (where its memory would start) or null. Info key: "
                                       "shmwin_zero_size_base"},
    [SHMWIN_SETTING_PLACEMENT] = {"placement", "auto", &shmwin_placement_syntax, 3,
                                  "NUMA nodes of allocated window memory: auto, first_touch, local "
                                  "or interleave. Info key: shmwin_placement"},
    [SHMWIN_SETTING_HUGE_PAGES] = {"huge_pages", "auto", &shmwin_auto_syntax, 3,
                                   "Huge pages for allocated window memory: auto (by first touch), "
                                   "true (committed at once if "
                                   "there is no other way) or false. Info key: shmwin_huge_pages"},
    [SHMWIN_SETTING_REMAP] =
        {"remap", "false", &shmwin_truth_syntax, 3,
         "Move ordinary memory of created and dynamic windows into shared "
         "memory, in place: true or false. Unsafe if it is pinned for a device "
         "or written meanwhile. Info key: shmwin_remap"},
    [SHMWIN_SETTING_SPAN_NODES] =
        {"span_nodes", "false", &shmwin_truth_syntax, 3,
         "Serve windows that span nodes, with shared memory for puts and gets within a node: true "
         "or false. Info key: shmwin_span_nodes"},
    [SHMWIN_SETTING_POOL] =
        {"pool", "false", &shmwin_truth_syntax, 3,
         "Serve MPI_Alloc_mem from shareable memory, so that windows on it take "
         "the direct route: true or false. The info key mpool_hints, with mpool=shmwin, asks for "
         "one block"},
    [SHMWIN_SETTING_PROCESS_VM] = {"process_vm", "true", &shmwin_truth_syntax, 5,
                                   "Reach the private memory of a target that is outside MPI with "
                                   "process_vm_readv and process_vm_writev: true or false"},
    [SHMWIN_SETTING_MAX_REGIONS] =
        {"max_regions", "131072", &shmwin_region_count_syntax, 5,
         "The most regions that a rank can attach to one dynamic window, "
         "up to 16777216"},
    [SHMWIN_SETTING_REPORT] = {"report", "false", &shmwin_truth_syntax, 2,
                               "Count operations and waits, for MPI_T and for a summary of the "
                               "windows when the job ends: true or false"},
    [SHMWIN_SETTING_STUCK_AFTER] =
        {"stuck_after", "300", &shmwin_seconds_syntax, 2,
         "Seconds after which a waiting rank says for whom it waits; 0 for never"},
    [SHMWIN_SETTING_PATIENCE] = {"patience", "10000", &shmwin_microseconds_syntax, 6,
                                 "Microseconds after which a broadcast or MPI_Reduce that waits "
                                 "for a late rank is left to Open MPI"},
    [SHMWIN_SETTING_PROFILE_DIR] =
        {"profile_dir", "", NULL, 9,
         "Where the ranks leave their figures; \"shmwin profile\" sets it"},
    [SHMWIN_SETTING_RACES_DIR] =
        {"races_dir", "", NULL, 9,
         "Where the ranks leave the races that they find; \"shmwin check\" sets it"},
};

static char *texts[SHMWIN_SETTINGS];

long shmwin_settings[SHMWIN_SETTINGS];

bool shmwin_settings_declare(void)
{
    for (int i = 0; i < SHMWIN_SETTINGS; i++) {
        texts[i] = (char *)settings[i].preset;
        if (!shmwin_host_declare_setting(settings[i].name, settings[i].help, settings[i].level,
                                         &texts[i]))
            return false;
    }
    return true;
}

const char *shmwin_setting_text(enum shmwin_setting setting)
{
    return texts[setting] ? texts[setting] : "";
}

long shmwin_setting_peek(enum shmwin_setting setting)
{
    const char *text = shmwin_setting_text(setting);
    return settings[setting].syntax ? shmwin_value_parse(settings[setting].syntax, text)
                                    : *text != 0;
}

void shmwin_settings_read(void)
{
    for (enum shmwin_setting i = 0; i < SHMWIN_SETTINGS; i++) {
        const struct setting *setting = &settings[i];
        shmwin_settings[i] = shmwin_setting_peek(i);
        if (shmwin_settings[i] >= 0)
            continue;
        if (shmwin_host_speaks_for_job())
            shmwin_value_warn(setting->syntax, "osc_shmwin_", setting->name,
                              shmwin_setting_text(i));
        shmwin_settings[i] = shmwin_value_parse(setting->syntax, setting->preset);
    }
}

bool shmwin_setting_is_preset(enum shmwin_setting setting)
{
    return shmwin_settings[setting] ==
           shmwin_value_parse(settings[setting].syntax, settings[setting].preset);
}
