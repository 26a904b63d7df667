/* cmocka, with checks that fail on NaN. */
#ifndef TESTS_CHECK_H
#define TESTS_CHECK_H

#include "base/error.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define TEST(name) static void name(void **state __attribute__((unused)))

#define CHECK_ABS(actual, expected, tolerance)                                                     \
    do {                                                                                           \
        double actual_ = (actual), expected_ = (expected);                                         \
        if (!(fabs(actual_ - expected_) <= (tolerance)))                                           \
            fail_msg("%s is %.17g, not %.17g", #actual, actual_, expected_);                       \
    } while (0)

#define CHECK_REL(actual, expected, tolerance)                                                     \
    CHECK_ABS(actual, expected, fabs(expected_) * (tolerance))

/* `call` may name `err`. */
#define CHECK_OK(call)                                                                             \
    do {                                                                                           \
        credo_error err_ = {""}, *err = &err_;                                                     \
        if ((call) != CREDO_OK) fail_msg("%s failed: %s", #call, err->message);                    \
    } while (0)

/* Every instruction set; those that the CPU lacks fall back to the best that it has. */
#define FOR_EACH_ISA                                                                               \
    for (const char *const *isa_ = (const char *const[]){"base", "avx2", "avx512", NULL};          \
         *isa_ ? setenv("CREDO_ISA", *isa_, 1) == 0 : unsetenv("CREDO_ISA") != 0; isa_++)

#endif
