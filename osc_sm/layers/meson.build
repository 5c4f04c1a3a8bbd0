osc_sources += files('counting.c', 'device.c', 'layer.c', 'monitoring.c', 'racing.c', 'stack.c', 'summary.c', 'tally.c')
