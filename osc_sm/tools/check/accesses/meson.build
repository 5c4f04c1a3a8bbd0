tool_sources += files('bounds.c', 'freed.c', 'pending.c', 'plain.c', 'polls.c', 'signals.c',
                      'verdict.c', 'volatiles.c', 'watched.c')
