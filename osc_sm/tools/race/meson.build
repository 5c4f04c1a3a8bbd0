race_sources = files('clock.c', 'shadow.c')
tool_sources += race_sources
