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

// sdkReadFile reads the numbers of a text file into *data, or into memory from malloc if that is null.
template <class T> bool sdkReadFile(const char *path, T **data, unsigned *length, bool) {
    FILE *file = fopen(path, "r");
    if (!file) return printf("Unable to open input file: %s\n", path), false;
    unsigned count = 0;
    double value;
    while (fscanf(file, "%lf", &value) == 1) count++;
    if (!*data) *data = (T *)malloc(count * sizeof(T)), *length = count;
    rewind(file);
    for (unsigned i = 0; count == *length && fscanf(file, "%lf", &value) == 1; i++) (*data)[i] = (T)value;
    fclose(file);
    return count == *length;
}

// A pixel is a byte, or a float from 0 to 1.
inline void __fromPixel(unsigned char &to, int byte) { to = byte; }
inline void __fromPixel(float &to, int byte) { to = byte / 255.0f; }
inline int __toPixel(unsigned char value) { return value; }
inline int __toPixel(float value) { return (unsigned char)(value * 255.0f); }

template <class T> bool sdkLoadPGM(const char *path, T **data, unsigned *width, unsigned *height) {
    FILE *file = fopen(path, "rb");
    if (!file) return false;
    unsigned brightest, *header[] = {width, height, &brightest};
    bool valid = fgetc(file) == 'P' && fgetc(file) == '5';
    for (int i = 0; valid && i < 3; i++) {
        char comment[2];
        while (fscanf(file, " %1[#]%*[^\n]", comment) == 1) {}
        valid = fscanf(file, "%u%*c", header[i]) == 1;
    }
    size_t pixels = valid ? (size_t)*width * *height : 0;
    if (valid && !*data) *data = (T *)malloc(pixels * sizeof(T));
    for (size_t i = 0; i < pixels; i++) __fromPixel((*data)[i], fgetc(file));
    valid = valid && !feof(file);
    fclose(file);
    return valid;
}

template <class T> bool sdkSavePGM(const char *path, const T *data, unsigned width, unsigned height) {
    FILE *file = fopen(path, "wb");
    if (!file) return false;
    fprintf(file, "P5\n%u\n%u\n255\n", width, height);
    for (size_t i = 0; i < (size_t)width * height; i++) fputc(__toPixel(data[i]), file);
    return fclose(file) == 0;
}
