census_sources = files('census.c')
core_tests += {
  'id_pool': files('id_pool.c'),
  'regions': files('regions.c'),
  'pool': files('pool.c') + census_sources,
  'remap': files('remap.c') + census_sources,
  'file_range': files('file_range.c') + census_sources,
}
