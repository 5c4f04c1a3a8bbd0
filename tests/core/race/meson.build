if with_mpi
  core_tests += {'shadow': [files('shadow.c'), race_sources],
                 'instruction': [files('instruction.c'), instruction_sources]}
endif
