osc_sources += files('flatten.c', 'layout.c', 'operand.c', 'plan_cache.c')
