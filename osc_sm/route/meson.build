osc_sources += files('attach.c', 'device.c', 'direct.c', 'dynamic.c', 'job.c', 'large.c', 'queued.c')
