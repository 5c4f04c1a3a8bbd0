rmabench = executable(
  'rmabench',
  files('collective.c', 'model.c', 'operation.c', 'rmabench.c', 'shape.c', 'window.c'),
  include_directories: root_include,
  c_args: strict_args,
  dependencies: mpi_dep,
)

# Every workload once, for the benchmark's own checks of the data; its times mean nothing here.
test(
  'bench',
  find_program('bench.py'),
  args: [meson.project_build_root(), '--quick', '--plot', meson.current_build_dir() / 'sweep.svg'],
  env: {'MPIRUN': mpirun.full_path()},
  depends: [rmabench, plugins, bypass_library],
  suite: ['examples', 'thorough'],
  is_parallel: false,
  timeout: 300,
)
