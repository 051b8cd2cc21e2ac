/* speexdsp BUDGET TAPS: the microphone less its echo, at 16 kHz. Full scale is 1. */
#include <math.h>
#include <speex/speex_echo.h>
#include "protocol.h"

enum { FRAME = 128, FULL_SCALE = 32768 };

/* The samples as 16-bit integers, with silence up to a whole frame. */
static spx_int16_t *read_samples(const char *name, size_t *count) {
    double *values = read_values(name, count);
    spx_int16_t *samples = calloc(*count + FRAME, sizeof *samples);
    for (size_t i = 0; i < *count; i++) samples[i] = lrint(fmin(values[i] * FULL_SCALE, FULL_SCALE - 1));
    free(values);
    return samples;
}

int main(int argc, char **argv) {
    if (argc != 3) return 2;
    int taps = atoi(argv[2]), rate = 16000;
    size_t count;
    spx_int16_t *loudspeaker = read_samples("input", &count), *microphone = read_samples("desired", &count);
    spx_int16_t *residual = calloc(count + FRAME, sizeof *residual);
    TIMED(VERSION, SpeexEchoState *state = speex_echo_state_init(FRAME, taps);
          speex_echo_ctl(state, SPEEX_ECHO_SET_SAMPLING_RATE, &rate);
          for (size_t i = 0; i < count; i += FRAME) {
              speex_echo_cancellation(state, microphone + i, loudspeaker + i, residual + i);
          }
          speex_echo_state_destroy(state));
    double *values = calloc(count + 1, sizeof(double));
    for (size_t i = 0; i < count; i++) values[i] = (double)residual[i] / FULL_SCALE;
    write_values(values, count);
}
