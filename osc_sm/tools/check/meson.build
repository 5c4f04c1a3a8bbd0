tool_sources += files('check.c', 'entries.c', 'epochs.c', 'findings.c', 'messages.c', 'operations.c',
                     'order.c', 'pending.c', 'plain.c', 'racing.c', 'requests.c', 'watched.c')

check_libraries = []
foreach name, sources : {'check': ['library.c', 'runtime.c'], 'check_wide': 'wide_library.c'}
  check_libraries += shared_library('shmwin_' + name, sources, jump_sources,
    c_args: [strict_args, '-fno-sanitize=all'], # it takes a sanitizer's place
    include_directories: root_include,
    dependencies: [dependency('dl'), dependency('threads')],
    gnu_symbol_visibility: 'hidden',
    install: true,
    install_dir: library_dir,
  )
endforeach

# GCC links this name whenever it sees -fsanitize=thread, and finds ours first.
configure_file(input: 'libtsan.so.in', output: 'libtsan.so', copy: true, install_dir: library_dir)
