#include "kernels/dispatch.h"

#include <credo/base.h>
#include <stdlib.h>
#include <string.h>

static const char *const NAMES[] = {"base", "avx2", "avx512"};

/* The features match the flags that CMakeLists.txt gives each build. */
static cr_isa best_supported(void) {
#ifdef __x86_64__
#define HAS __builtin_cpu_supports
    if (!(HAS("avx2") && HAS("fma") && HAS("bmi") && HAS("bmi2") && HAS("pclmul")))
        return CR_ISA_BASE;
    bool avx512 = HAS("avx512f") && HAS("avx512bw") && HAS("avx512dq") && HAS("avx512vl") &&
                  HAS("avx512cd") && HAS("avx512vbmi") && HAS("avx512vbmi2") && HAS("avx512ifma");
    return avx512 ? CR_ISA_AVX512 : CR_ISA_AVX2;
#else
    return CR_ISA_BASE;
#endif
}

cr_isa cr_isa_in_use(void) {
    cr_isa best = best_supported();
    const char *cap = getenv("CREDO_ISA");
    for (cr_isa isa = CR_ISA_BASE; cap && isa < best; isa++)
        if (strcmp(cap, NAMES[isa]) == 0) return isa;
    return best;
}

const char *credo_instruction_set(void) { return NAMES[cr_isa_in_use()]; }
