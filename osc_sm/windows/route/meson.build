osc_sources += files('attach.c', 'device_memory.c', 'direct.c', 'dynamic.c', 'work.c', 'large.c', 'queued.c')
