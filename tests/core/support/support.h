// What the core's tests share: cmocka, teams of real processes and seeded random numbers.
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "shmem/base.h"
#include "tests/core/support/random.h"
#include "tests/core/support/team.h"
#include "tests/core/support/verdict.h"
