core_tests += {
  'remote_jobs': files('jobs.c', 'world.c'),
  'remote_traffic': files('traffic.c', 'world.c'),
}
