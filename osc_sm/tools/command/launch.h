// Starting a job so that its ranks find the plug-ins.
#pragma once

// Open MPI prefers this long name to OMPI_MCA_mca_base_component_path, which Debian 13's mpirun
// overwrites. So the launcher's arguments need no rewriting, whichever launcher it is.
#define SHMWIN_PATH_VARIABLE "OMPI_MCA_opal_mca_base_component_path"

const char *shmwin_launcher(void);

// `plugin_path` and then the directories that a job with these arguments would search; to be freed.
char *shmwin_search_path(const char *plugin_path, char *const arguments[]);

// Puts that search path into the environment.
void shmwin_launch_with(const char *plugin_path, char *const arguments[]);

// Becomes the launcher; `command[0]` is overwritten with its name.
_Noreturn void shmwin_launch(char *command[]);
