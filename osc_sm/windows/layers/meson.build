osc_sources += files('counting.c', 'device_buffers.c', 'layer.c', 'monitoring.c', 'stack.c',
                     'summary.c', 'tally.c', 'tool.c')
