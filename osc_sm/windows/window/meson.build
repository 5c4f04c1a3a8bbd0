osc_sources += files('control.c', 'query.c', 'refusal.c', 'window.c')
