osc_sources += files('blame.c', 'record.c')
