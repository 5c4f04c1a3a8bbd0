osc_sources += files('control.c', 'refusal.c', 'window.c')
