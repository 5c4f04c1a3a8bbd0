tool_sources += files('epochs.c', 'operations.c', 'racing.c')
