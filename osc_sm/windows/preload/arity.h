// A preloaded library serves every series of Open MPI, so it can include no mpi.h. But MPI passes
// only integers and pointers, and to pass a call on needs no more than the number of its arguments:
// LIST_3(PARAMETER) declares three, and LIST_3(ARGUMENT) names them.
#pragma once

#include <stdint.h>

#define LIST_0(X) X##_NONE
#define LIST_1(X) X(1)
#define LIST_2(X) LIST_1(X), X(2)
#define LIST_3(X) LIST_2(X), X(3)
#define LIST_4(X) LIST_3(X), X(4)
#define LIST_5(X) LIST_4(X), X(5)
#define LIST_6(X) LIST_5(X), X(6)
#define LIST_7(X) LIST_6(X), X(7)
#define LIST_8(X) LIST_7(X), X(8)
#define LIST_9(X) LIST_8(X), X(9)
#define LIST_10(X) LIST_9(X), X(10)
#define LIST_11(X) LIST_10(X), X(11)
#define LIST_12(X) LIST_11(X), X(12)
#define LIST_13(X) LIST_12(X), X(13)
#define PARAMETER_NONE void
#define ARGUMENT_NONE
#define PARAMETER(i) uintptr_t argument##i
#define ARGUMENT(i) argument##i
