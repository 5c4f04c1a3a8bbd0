// The lines that "shmwin info" prints, from the command itself and from the probe's ranks.
#pragma once

// The probe's last line is one of these, and the command looks for them.
#define SHMWIN_ROW_SERVED "shmwin served every window."
#define SHMWIN_ROW_NOT_SERVED "shmwin did NOT serve every window."

__attribute__((format(printf, 2, 3))) void shmwin_row(const char *label, const char *format, ...);

#define SHMWIN_PROBLEM(...) shmwin_row("  problem", __VA_ARGS__)
#define SHMWIN_REMEDY(...) shmwin_row("  remedy", __VA_ARGS__)
