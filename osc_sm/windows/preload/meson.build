osc_sources += files('link.c')
jump_sources = files('resolve.c')
library_dir = get_option('prefix') / (is_bundle ? 'lib' : get_option('libdir')) / 'shmwin'
