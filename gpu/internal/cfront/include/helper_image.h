#pragma once
// The comparisons and data files of NVIDIA's samples.
#include <helper_string.h>
#include <math.h>

#ifndef MIN
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#endif
#ifndef MAX
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#endif

// compareData allows the fraction threshold of the elements to differ by more than epsilon.
template <class T, class S> bool compareData(const T *reference, const T *data, unsigned length, S epsilon, float threshold) {
    unsigned wrong = 0;
    for (unsigned i = 0; i < length; i++) wrong += !(fabsf((float)reference[i] - (float)data[i]) <= epsilon);
    if (threshold == 0) return wrong == 0;
    if (wrong) printf("%4.2f(%%) of bytes mismatched (count=%d)\n", wrong * 100.0f / length, wrong);
    return length * threshold > wrong;
}

// sdkCompareL2fe tests the relative error in the Euclidean norm.
inline bool sdkCompareL2fe(const float *reference, const float *data, unsigned length, float epsilon) {
    float error = 0, norm = 0;
    for (unsigned i = 0; i < length; i++) {
        error += (reference[i] - data[i]) * (reference[i] - data[i]);
        norm += reference[i] * reference[i];
    }
    return norm >= 1e-7f && sqrtf(error) / sqrtf(norm) < epsilon;
}

// sdkWriteFile writes a comment line with epsilon, and then the values.
template <class T, class S> bool sdkWriteFile(const char *path, const T *data, unsigned length, S epsilon, bool, bool append = false) {
    FILE *file = fopen(path, append ? "a" : "w");
    if (!file) return false;
    if (!append) fprintf(file, "# %g\n", (double)epsilon);
    for (unsigned i = 0; i < length; i++) fprintf(file, "%g ", (double)data[i]);
    fputc('\n', file);
    return fclose(file) == 0;
}
