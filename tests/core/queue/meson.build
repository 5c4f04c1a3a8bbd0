core_tests += {
  'queue_jobs': files('jobs.c', 'world.c'),
  'queue_traffic': files('traffic.c', 'world.c'),
}
