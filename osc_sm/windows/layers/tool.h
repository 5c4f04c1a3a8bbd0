// The one interface by which a tool watches a job. The tools are a library of their own, which lies
// beside the plug-in and is loaded only when a setting asks for it. What they may call in return is
// listed in osc_sm/exports.map.
#pragma once

#include "osc_sm/windows/layers/layer.h"

typedef int shmwin_creator(const struct shmwin_request *request);

struct shmwin_tool {
    const char *version;
    void (*start)(void); // when MPI starts, which with MPI Sessions may happen again
    void (*stop)(void);
    // For each window of the program, before it is known which component will serve it.
    void (*request)(const struct shmwin_request *request, bool spans_nodes);
    // Wraps the creation of a window of the program: it calls `create`, and returns its result.
    int (*create)(const struct shmwin_request *request, shmwin_creator *create);
    // These go on top of each window's own layers, from the bottom up. NULL ends the list.
    const struct shmwin_layer_class *const *layers;
};

// NULL unless the library is loaded.
extern const struct shmwin_tool *shmwin_tool;

// Loads the library if the settings ask for it, and starts it. A failure only gives a message.
void shmwin_tool_start(void);
void shmwin_tool_stop(void);
