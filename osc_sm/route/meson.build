osc_sources += files('attach.c', 'device.c', 'direct.c', 'dynamic.c', 'job.c', 'queued.c')
