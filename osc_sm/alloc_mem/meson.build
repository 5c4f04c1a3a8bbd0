osc_sources += files('export.c', 'foreign.c', 'pool.c')
