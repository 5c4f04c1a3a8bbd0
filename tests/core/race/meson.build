if with_mpi
  core_tests += {'shadow': [files('shadow.c'), race_sources]}
endif
