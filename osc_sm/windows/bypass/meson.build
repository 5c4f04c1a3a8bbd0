osc_sources += files('entries.c')

bypass_library = shared_library('shmwin_bypass', 'library.c', jump_sources,
  c_args: strict_args,
  include_directories: root_include,
  dependencies: dependency('dl'),
  gnu_symbol_visibility: 'hidden',
  override_options: ['optimization=2'],
  install: true,
  install_dir: library_dir,
)
