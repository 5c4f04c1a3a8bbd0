osc_sources += files('create.c', 'guard.c', 'rma.c', 'sync.c')
