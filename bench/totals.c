/* Sums over the PEs, for kernels that time themselves. */
#include "kernels.h"

/* The others write to PE 0, so that its own count of messages stays that of the kernel. */
double sum_on_pe_0(double value)
{
    static double *values;
    if (values == NULL)
        values = shmem_malloc((size_t)processes * sizeof *values);
    require(values != NULL);
    shmem_double_p(&values[me], value, 0);
    shmem_barrier_all();
    double sum = 0;
    for (int pe = 0; me == 0 && pe < processes; pe++)
        sum += values[pe];
    shmem_barrier_all();
    return sum;
}

void require_total(const long *table, size_t words, double contributed)
{
    long held = 0;
    for (size_t i = 0; i < words; i++)
        held += table[i];
    require(sum_on_pe_0((double)held - contributed) == 0);
}
