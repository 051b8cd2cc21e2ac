/* liquid BUDGET liquid real|complex RULE TAPS STEP: the outputs of an adaptive filter.
 * The rule `fir` does not adapt, and reads its taps from the file `desired`. */
#pragma GCC diagnostic ignored "-Wdeprecated-declarations" /* liquid 1.5 and 1.6 mark the wrong names */
#include <complex.h>
#include <liquid/liquid.h>
#include "protocol.h"

#define TRAINED(Filter, Sample, start, step)                                       \
    TIMED(liquid_libversion(), Filter filter = Filter##_create(start, taps);       \
          Filter##_set_bw(filter, step);                                           \
          for (size_t i = 0; i < count * sizeof(float) / sizeof(Sample); i++) {    \
              Filter##_push(filter, ((Sample *)input)[i]);                         \
              Filter##_execute(filter, (Sample *)output + i);                      \
              Filter##_step(filter, ((Sample *)desired)[i], ((Sample *)output)[i]); \
          }                                                                        \
          Filter##_destroy(filter))

#define FIXED(Filter, Sample)                                                              \
    TIMED(liquid_libversion(), Filter filter = Filter##_create(desired, taps);             \
          Filter##_execute_block(filter, input, count * sizeof(float) / sizeof(Sample), output); \
          Filter##_destroy(filter))

static void *read_floats(const char *name, size_t *count) {
    double *values = read_values(name, count);
    float *floats = calloc(*count + 1, sizeof(float));
    for (size_t i = 0; i < *count; i++) floats[i] = values[i];
    free(values);
    return floats;
}

int main(int argc, char **argv) {
    if (argc != 7) return 2;
    int is_complex = !strcmp(argv[3], "complex");
    const char *rule = argv[4];
    unsigned taps = atoi(argv[5]);
    float step = atof(argv[6]);
    size_t count;
    void *desired = read_floats("desired", &count), *input = read_floats("input", &count);
    void *output = calloc(count, sizeof(float)), *zeros = calloc(taps, sizeof(float));

    /* liquid always divides an LMS step by the energy of the window. */
    if (is_complex && !strcmp(rule, "cma")) {
        TIMED(liquid_libversion(), eqlms_cccf filter = eqlms_cccf_create(NULL, taps);
              eqlms_cccf_set_bw(filter, step * taps);
              eqlms_cccf_execute_block(filter, 1, input, count / 2, output);
              eqlms_cccf_destroy(filter));
    } else if (is_complex && !strcmp(rule, "lms")) {
        TRAINED(eqlms_cccf, float complex, NULL, step * taps);
    } else if (is_complex && !strcmp(rule, "rls")) {
        TRAINED(eqrls_cccf, float complex, NULL, step);
    } else if (!is_complex && !strcmp(rule, "nlms")) {
        TRAINED(eqlms_rrrf, float, zeros, step);
    } else if (is_complex && !strcmp(rule, "fir")) {
        FIXED(firfilt_cccf, float complex);
    } else if (!strcmp(rule, "fir")) {
        FIXED(firfilt_rrrf, float);
    } else {
        fprintf(stderr, "liquid-dsp is not timed on %s %s\n", argv[3], rule);
        return 2;
    }
    double *values = calloc(count, sizeof(double));
    for (size_t i = 0; i < count; i++) values[i] = ((float *)output)[i];
    write_values(values, count);
}
