#include "decoder/kernels.h"

#include <cblas.h>
#include <string.h>

extern const struct kernels kernels_portable, kernels_avx2, kernels_avx512;

const struct kernels *kernels_available(size_t rank)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") && rank-- == 0)
        return &kernels_avx512;
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && rank-- == 0)
        return &kernels_avx2;
#endif
    return rank == 0 ? &kernels_portable : NULL;
}

const struct kernels *kernels_best(void)
{
    return kernels_available(0);
}

static void multiply_with_blas(const struct kernels *kernels, const struct product *p)
{
    for (size_t i = 0; i < p->m && (p->bias || p->addend != p->c); i++) {
        const float *terms[] = {p->addend ? p->addend + i * p->stride : p->bias, p->bias};
        kernels->add_up(p->c + i * p->stride, terms, (size_t) !!p->addend + !!p->bias, p->n);
    }
    bool plain_a = p->a.column == 1, plain_b = p->b.column == 1;
    openblas_set_num_threads(1); /* the threads are ours, and results must not depend on their number */
    cblas_sgemm(CblasRowMajor, plain_a ? CblasNoTrans : CblasTrans, plain_b ? CblasNoTrans : CblasTrans, (int)p->m,
                (int)p->n, (int)p->k, 1, p->a.at, (int)(plain_a ? p->a.row : p->a.column), p->b.at,
                (int)(plain_b ? p->b.row : p->b.column), 1, p->c, (int)p->stride);
    for (size_t i = 0; p->relu && i < p->m; i++)
        kernels->keep_positive(p->c + i * p->stride, p->c + i * p->stride, p->n);
}

void multiply(const struct kernels *kernels, const struct product *product)
{
    /* Below this, OpenBLAS spends more on setting up than it gains. */
    enum { LARGE = 256 };
    if (product->m >= LARGE && product->n >= LARGE && product->k >= LARGE)
        multiply_with_blas(kernels, product);
    else
        kernels->multiply(product);
}
