# library and system are preloaded into the ranks. The others are part of libshmwin_tools.so.
foreach part : ['library', 'system', 'order', 'accesses', 'sampling', 'rma', 'calls']
  subdir(part)
endforeach
tool_sources += files('check.c', 'hooks.c')

check_libraries = []
foreach name, sources : {'check': [library_sources, jump_sources],
                         'check_wide': [wide_library_sources, jump_sources],
                         'check_system': system_sources}
  check_libraries += shared_library('shmwin_' + name, sources,
    c_args: [strict_args, '-fno-sanitize=all'], # it takes a sanitizer's place
    include_directories: root_include,
    dependencies: [dependency('dl'), dependency('threads')],
    # Before glibc 2.34, some of the functions that are looked up at run time are in these.
    link_args: ['-Wl,--no-as-needed', '-lpthread', '-lrt'],
    gnu_symbol_visibility: 'hidden',
    override_options: name == 'check_system' ? ['b_lundef=false'] : [], # it uses the first
    install: true,
    install_dir: library_dir,
  )
endforeach

# GCC links this name whenever it sees -fsanitize=thread, and finds ours first.
configure_file(input: 'library/libtsan.so.in', output: 'libtsan.so', copy: true,
               install_dir: library_dir)
