osc_sources += files('demand.c', 'export.c', 'foreign.c', 'free.c', 'imports.c', 'pool.c')
