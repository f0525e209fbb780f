/* Heat diffusion by Jacobi iteration. Each PE owns a strip of rows and, at every step, sends its
 * edge rows into its neighbours' halos. A PE waits for those two neighbours only.
 *
 *   stencil [ROWS_PER_PE [COLUMNS [STEPS]]]
 */
#include "example.h"

static long rows, columns;
/* The last step whose halo row has arrived from each side. */
static long step_from_above, step_from_below;

/* Rows 0 and rows + 1 are halos; columns 0 and columns + 1 are the boundary. */
static double *row(double *strip, long y)
{
    return strip + y * (columns + 2);
}

/* The mean of this function at a point's four neighbours is its value there one step later,
 * without rounding. It gives the start, the boundary and the right answer. */
static double exact(long x, long y, long step)
{
    y += shmem_my_pe() * rows;
    return (double)(x * x + y * y + step);
}

static void set_exact_row(double *strip, long y, long step)
{
    for (long x = 0; x <= columns + 1; x++)
        row(strip, y)[x] = exact(x, y, step);
}

static void relax(double *next, double *last, long step)
{
    for (long y = 1; y <= rows; y++) {
        const double *above = row(last, y - 1), *here = row(last, y), *below = row(last, y + 1);
        double *result = row(next, y);
        for (long x = 1; x <= columns; x++)
            result[x] = 0.25 * (above[x] + below[x] + here[x - 1] + here[x + 1]);
        result[0] = exact(0, y, step);
        result[columns + 1] = exact(columns + 1, y, step);
    }
}

static void send_row(double *halo, const double *edge, long *arrived, long step, int pe)
{
    shmem_double_put(halo, edge, (size_t)columns + 2, pe);
    shmem_fence(); /* the row lands before the flag does */
    shmem_long_atomic_set(arrived, step, pe);
}

static void exchange_halos(double *strip, long step)
{
    int me = shmem_my_pe(), last_pe = shmem_n_pes() - 1;
    if (me > 0)
        send_row(row(strip, rows + 1), row(strip, 1), &step_from_below, step, me - 1);
    if (me < last_pe)
        send_row(row(strip, 0), row(strip, rows), &step_from_above, step, me + 1);

    if (me > 0)
        shmem_long_wait_until(&step_from_above, SHMEM_CMP_GE, step);
    else
        set_exact_row(strip, 0, step);
    if (me < last_pe)
        shmem_long_wait_until(&step_from_below, SHMEM_CMP_GE, step);
    else
        set_exact_row(strip, rows + 1, step);
}

int main(int argc, char **argv)
{
    shmem_init();
    rows = size_argument(argc, argv, 1, 64);
    columns = size_argument(argc, argv, 2, 256);
    long steps = size_argument(argc, argv, 3, 100);

    /* Steps alternate between two strips, so a neighbour that is one step ahead never writes
     * the halo that this PE is reading. */
    double *strips[2];
    for (int i = 0; i < 2; i++)
        strips[i] = symmetric_array((rows + 2) * (columns + 2), sizeof(double));
    for (long y = 0; y <= rows + 1; y++)
        set_exact_row(strips[0], y, 0);
    shmem_barrier_all();

    double start = seconds();
    for (long step = 1; step <= steps; step++) {
        relax(strips[step % 2], strips[(step - 1) % 2], step);
        exchange_halos(strips[step % 2], step);
    }
    shmem_barrier_all();
    double elapsed = seconds() - start;

    unsigned long errors = 0;
    for (long y = 1; y <= rows; y++)
        for (long x = 1; x <= columns; x++)
            errors += row(strips[steps % 2], y)[x] != exact(x, y, steps);

    shmem_free(strips[1]);
    shmem_free(strips[0]);
    return finish("heat stencil", elapsed, errors);
}
