core_tests += {'collective_results': files('results.c'), 'collective_traffic': files('traffic.c')}
