/* The C end of the protocol in ../README.md. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static inline void fail(const char *name) {
    perror(name);
    exit(1);
}

/* The numbers in the file `name`, and their count. */
static inline double *read_values(const char *name, size_t *count) {
    FILE *file = fopen(name, "rb");
    if (!file || fseek(file, 0, SEEK_END)) fail(name);
    *count = ftell(file) / sizeof(double);
    rewind(file);
    double *values = calloc(*count + 1, sizeof(double));
    if (!values || fread(values, sizeof(double), *count, file) != *count) fail(name);
    fclose(file);
    return values;
}

static inline void write_values(const double *values, size_t count) {
    FILE *file = fopen("output", "wb");
    if (!file || fwrite(values, sizeof(double), count, file) != count || fclose(file)) fail("output");
}

static inline double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + 1e-9 * time.tv_nsec;
}

/* Prints the best time of the statements, and the peer's version. */
#define TIMED(version, ...)                                               \
    do {                                                                  \
        double budget = atof(argv[1]), best = 1e300, total = 0;           \
        int runs = 0;                                                     \
        do {                                                              \
            double start = now();                                         \
            __VA_ARGS__;                                                  \
            double seconds = now() - start;                               \
            total += seconds;                                             \
            if (seconds < best) best = seconds;                           \
        } while (total < (++runs < 3 ? 10 * budget : budget));            \
        printf("%.9g %s\n", best, version);                               \
    } while (0)
