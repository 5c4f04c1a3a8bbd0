// cmocka exits with 0 after a skip, which Meson takes for a pass. With these in place of its own
// macros, a program that skipped a test and failed none counts as skipped. TAP would not do: Meson
// passes such a program, and cmocka 1.1 reports a skip as "not ok".
#pragma once

void verdict_note_skip(const char *reason);
int verdict_exit_status(int failures);

// Not for the members of a team.
#undef skip
#define skip_because(reason) (verdict_note_skip(reason), _skip(__FILE__, __LINE__))

#undef cmocka_run_group_tests
#define cmocka_run_group_tests(tests, setup, teardown) \
    verdict_exit_status(cmocka_run_group_tests_name(#tests, tests, setup, teardown))
