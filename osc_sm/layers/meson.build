osc_sources += files('counting.c', 'device.c', 'layer.c', 'stack.c', 'summary.c', 'tally.c')
