osc_sources += files('flatten.c', 'typemap.c', 'operand.c', 'plan_cache.c')
