tool_sources += files('blame.c', 'profiling.c', 'record.c')
