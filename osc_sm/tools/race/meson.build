race_sources = files('clock.c', 'shadow.c')
osc_sources += race_sources
