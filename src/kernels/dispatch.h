/* Each kernel file is built once for each instruction set, and exports one table of functions:
 *
 *     gram.h:  CR_DECLARE_KERNELS(cr_gram_kernels, cr_gram);
 *     gram.c:  const cr_gram_kernels CR_KERNELS(cr_gram) = {...};
 *     caller:  const cr_gram_kernels *kernels = CR_PICK(cr_gram, cr_isa_in_use()); */
#ifndef CR_KERNELS_DISPATCH_H
#define CR_KERNELS_DISPATCH_H

typedef enum { CR_ISA_BASE, CR_ISA_AVX2, CR_ISA_AVX512 } cr_isa;

/* The best that the CPU has, capped by the environment variable CREDO_ISA. */
cr_isa cr_isa_in_use(void);

#define CR_DECLARE_KERNELS(type, name) extern const type name##_base, name##_avx2, name##_avx512

#ifdef __x86_64__
#define CR_PICK(name, isa)                                                                         \
    ((const __typeof__(name##_base) *[]){&name##_base, &name##_avx2, &name##_avx512}[isa])
#else
#define CR_PICK(name, isa) ((void)(isa), &name##_base)
#endif

#endif
