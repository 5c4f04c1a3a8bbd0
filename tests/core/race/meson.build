core_tests += {'shadow': files('shadow.c')}
