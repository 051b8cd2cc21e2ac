/* pair_sum BUDGET WIDTH: the information potential by the double sum that a C user writes, which gcc vectorizes with
 * glibc's libmvec. REAL and DIMENSIONS are set at compile time. */
#include <tgmath.h>
#include "protocol.h"

/* The sum over all pairs of exp(-distance²). Each axis is contiguous. */
static double pair_sum(const REAL *axes, size_t count) {
    double sum = 0;
    for (size_t i = 1; i < count; i++) {
        REAL row = 0;
        for (size_t j = 0; j < i; j++) {
            REAL square = 0;
            for (int axis = 0; axis < DIMENSIONS; axis++) {
                REAL offset = axes[axis * count + i] - axes[axis * count + j];
                square += offset * offset;
            }
            row += exp(-fmin(square, (REAL)80)); /* The clamp keeps libmvec off its scalar path. */
        }
        sum += row;
    }
    return 2 * sum + count;
}

int main(int argc, char **argv) {
    if (argc != 3) return 2;
    size_t length;
    double width = atof(argv[2]), *points = read_values("input", &length);
    size_t count = length / DIMENSIONS;
    REAL *axes = calloc(length, sizeof(REAL));
    for (size_t i = 0; i < length; i++) axes[i % DIMENSIONS * count + i / DIMENSIONS] = points[i] / (2 * width);
    volatile double sum;
    TIMED(__VERSION__, sum = pair_sum(axes, count));
    double potential = sum / count / count * pow(4 * M_PI * width * width, -DIMENSIONS / 2.0);
    write_values(&potential, 1);
}
