core_tests += {
  'bulk': files('test_bulk.c', 'reference.c', 'shape.c'),
  'plan': files('test_plan.c', 'shape.c'),
  'reduce': files('test_reduce.c', 'reference.c'),
  'transfer': files('test_transfer.c', 'shape.c'),
}
