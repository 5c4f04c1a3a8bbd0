#include "osc_sm/windows/layers/tool.h"

#include "osc_sm/runtime/config/message.h"
#include "osc_sm/runtime/config/settings.h"

#include <dlfcn.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const struct shmwin_tool *shmwin_tool;

// Open MPI may have opened the plug-in through a link in another directory.
static void *open_beside_plugin(const char *name)
{
    char plugin[PATH_MAX], path[2 * PATH_MAX];
    Dl_info self;
    bool is_found = dladdr(&shmwin_tool, &self) && realpath(self.dli_fname, plugin);
    snprintf(path, sizeof path, "%s%s%s", is_found ? dirname(plugin) : "", is_found ? "/" : "",
             name);
    return dlopen(path, RTLD_NOW);
}

static const struct shmwin_tool *load(void)
{
    void *library = open_beside_plugin("libshmwin_tools.so");
    const struct shmwin_tool *tool = library ? dlsym(library, "shmwin_tools") : NULL;
    if (tool && strcmp(tool->version, SHMWIN_VERSION) == 0)
        return tool;
    shmwin_say("cannot load the tools: %s; install shmwin again",
               tool ? "libshmwin_tools.so is not of version " SHMWIN_VERSION : dlerror());
    return NULL;
}

void shmwin_tool_start(void)
{
    if (!shmwin_tool &&
        (shmwin_settings[SHMWIN_SETTING_PROFILE_DIR] || shmwin_settings[SHMWIN_SETTING_RACES_DIR]))
        shmwin_tool = load();
    if (shmwin_tool)
        shmwin_tool->start();
}

void shmwin_tool_stop(void)
{
    if (shmwin_tool)
        shmwin_tool->stop();
}
