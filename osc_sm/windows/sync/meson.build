osc_sources += files('active.c', 'epoch.c', 'flush.c', 'passive.c', 'progress.c', 'waits.c')
