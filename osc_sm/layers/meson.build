osc_sources += files('counting.c', 'device.c', 'summary.c', 'tally.c')
