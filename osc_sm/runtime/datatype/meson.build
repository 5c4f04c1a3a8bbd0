osc_sources += files('operand.c', 'plan_cache.c', 'typemap.c')
