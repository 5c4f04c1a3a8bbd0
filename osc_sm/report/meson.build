osc_sources += files('counting.c', 'summary.c', 'tally.c')
