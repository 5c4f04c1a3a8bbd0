// The MCA parameters osc_shmwin_*.
#pragma once

#include <stdbool.h>

enum shmwin_setting {
    SHMWIN_SETTING_PRIORITY,
    SHMWIN_SETTING_CHECK,
    SHMWIN_SETTING_DEFER,
    SHMWIN_SETTING_COLLECTIVES,
    SHMWIN_SETTING_HELP,
    SHMWIN_SETTING_ZERO_SIZE_BASE,
    SHMWIN_SETTING_PLACEMENT,
    SHMWIN_SETTING_HUGE_PAGES,
    SHMWIN_SETTING_REMAP,
    SHMWIN_SETTING_SPAN_NODES,
    SHMWIN_SETTING_POOL,
    SHMWIN_SETTING_PROCESS_VM,
    SHMWIN_SETTING_MAX_REGIONS,
    SHMWIN_SETTING_REPORT,
    SHMWIN_SETTING_STUCK_AFTER,
    SHMWIN_SETTING_PATIENCE,
    SHMWIN_SETTING_PROFILE_DIR,
    SHMWIN_SETTING_RACES_DIR,
    SHMWIN_SETTINGS
};

// Values as value.h defines them, valid after shmwin_settings_read.
extern long shmwin_settings[SHMWIN_SETTINGS];

bool shmwin_settings_declare(void);

bool shmwin_setting_is_preset(enum shmwin_setting setting);

// The text of a setting that is a path. Its entry in shmwin_settings only says whether it is given.
const char *shmwin_setting_text(enum shmwin_setting setting);

// Parses one setting, which also works before shmwin_settings_read. Returns -1 for a bad value.
long shmwin_setting_peek(enum shmwin_setting setting);

// A bad value gives a warning, and the default.
void shmwin_settings_read(void);
