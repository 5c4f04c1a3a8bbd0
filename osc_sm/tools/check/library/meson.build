library_sources = files('atomics.c', 'gomp.c', 'jumps.c', 'locks.c', 'ompt.c', 'runs.c', 'stack.c',
                        'state.c', 'strings.c')
wide_library_sources = files('wide_jumps.c')
