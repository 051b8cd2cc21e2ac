/* gsl BUDGET ALPHA BETA COUNT: stable draws, from taus2, which is GSL's fastest good generator. */
#include <gsl/gsl_randist.h>
#include <gsl/gsl_version.h>
#include "protocol.h"

int main(int argc, char **argv) {
    if (argc != 5) return 2;
    double alpha = atof(argv[2]), beta = atof(argv[3]);
    size_t count = atol(argv[4]);
    double *draws = calloc(count, sizeof(double));
    gsl_rng *rng = gsl_rng_alloc(gsl_rng_taus2);
    TIMED(gsl_version, for (size_t i = 0; i < count; i++) {
        draws[i] = beta == 0 ? gsl_ran_levy(rng, 1, alpha) : gsl_ran_levy_skew(rng, 1, alpha, beta);
    });
    write_values(draws, count);
}
