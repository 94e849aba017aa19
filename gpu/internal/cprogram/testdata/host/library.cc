#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

struct Entry { int key; char tag; };
int byKey(const void *a, const void *b) { return ((const Entry *)a)->key - ((const Entry *)b)->key; }
void last() { puts("last"); }
void first() { puts("first"); }
void *work(void *n) { *(int *)n *= 2; pthread_exit(n); }
int sign(int n) { return (n > 0) - (n < 0); }

void numbers() {
    for (unsigned seed = 0; seed < 4000000000u; seed += 1000000007) {
        srand(seed), srand48(seed);
        unsigned state = seed;
        printf("%d %d %ld ", rand(), rand(), random());
        printf("%.17g %ld %d\n", drand48(), lrand48(), rand_r(&state));
    }
    const char *texts[] = {" 42x", "-0x1fz", "077", "+", "0x", "99999999999999999999", "-1", "1e3", ".5e-", "0x1.8p1", "-inf", "1e999"};
    for (const char *text : texts) {
        char *a, *b, *c;
        errno = 0;
        long n = strtol(text, &a, 0);
        unsigned long u = strtoul(text, &b, 10);
        double x = strtod(text, &c);
        printf("%ld %d %lu %d %g %d %d %d\n", n, (int)(a - text), u, (int)(b - text), x, (int)(c - text), atoi(text), errno);
    }
    for (volatile double x = 1; x < 1e16; x *= 10) printf("%d %.17g ", (int)log10(x), pow(10, log10(x)));
    for (volatile int i = 1; i < 40; i += 3) printf("%d %d %.17g ", (int)log2(pow(2, i)), (int)(log(pow(2, i)) / log(2.0)), pow(3, i));
    for (volatile float x = 0.3f; x < 50; x *= 2.7f)
        printf("\n%.6g %.6g %.6g %.6g %.14g %.14g %g %ld", sinf(x), expf(x), logf(x), powf(x, 1.5f), tan((double)x), erf((double)x), fmod(x, 2), lround(x));
    int exponent;
    double fraction = frexp(48.0, &exponent);
    printf("\n%g %d %g %g %d %d\n", fraction, exponent, rint(2.5), fmax(NAN, 1), div(-7, 2).rem, abs(-3));
}

void strings() {
    char text[40] = "one, two;;three", copy[8];
    for (char *word = strtok(text, ",; "); word; word = strtok(0, ",; ")) printf("<%s>", word);
    strncpy(copy, "ab", sizeof copy);
    strncat(strcat(strcpy(text, copy), "cd"), "efgh", 2);
    memmove(text + 1, text, 7);
    printf("%s %zu %d %d %d %s %s %zu %d\n", text, strlen(text), copy[7], sign(strcmp("a", text)), strncasecmp("AAB", text, 3), strrchr(text, 'a'), strstr(text, "de"),
           strcspn(text, "fe"), strchr(text, 0) == text + 7);
    for (int c = -1; c < 130; c += 5) printf("%d%d%d%d%d ", !!isalnum(c), !!isspace(c), !!ispunct(c), !!isxdigit(c), toupper(c));
    char *grown = (char *)realloc(strdup("kept"), 100);
    puts(grown), free(grown);

    int a, n;
    short h;
    float f;
    double d;
    char word[8], set[8], c;
    int got = sscanf(" 12,0x1f 2.5e1x 1e-2 abcdefghi-]z 7%", "%d,%hi %f%c%lf %4s%*2c%[^z]z %n7%%", &a, &h, &f, &c, &d, word, set, &n);
    printf("%d: %d %d %g %c %g %s %s %d, %d %d\n", got, a, h, f, c, d, word, set, n, sscanf("", "%d", &a), sscanf("x", "%d", &a));
}

void files() {
    printf("%d %s\n", fopen("missing", "r") == 0, strerror(ENOENT));
    FILE *file = fopen("scratch.txt", "w+");
    fprintf(file, "first line\n%d %d\n", 3, 4);
    int values[] = {1, -2, 3}, back[8], a, b;
    fwrite(values, sizeof *values, 3, file);
    long size = ftell(file);
    rewind(file);
    char line[8];
    while (fgets(line, sizeof line, file) && !strchr(line, '\n')) printf("[%s]", line);
    int got = fscanf(file, "%d %d", &a, &b);
    ungetc(fgetc(file), file);
    long at = ftell(file);
    fseek(file, 1, SEEK_CUR);
    size_t n = fread(back, sizeof *back, 100, file);
    printf("%ld %d %d %ld %zu %d %d\n", size, got, a * b, at, n, back[1], !!feof(file));
    fseek(file, 0, SEEK_SET), fgetc(file), fseek(file, 0, SEEK_CUR), fputc('I', file), fclose(file);
    file = fopen("scratch.txt", "r");
    char *whole = 0;
    size_t room = 0;
    ssize_t length = getline(&whole, &room, file);
    printf("%zd %s", length, whole);
    free(whole), fclose(file);
    printf("%d\n", remove("scratch.txt"));
}

int main() {
    atexit(last), atexit(first);
    numbers(), strings(), files();

    Entry entries[20], wanted = {3};
    for (int i = 0; i < 20; i++) entries[i] = {i * 7 % 5, (char)('a' + i)};
    qsort(entries, 20, sizeof(Entry), byKey);
    for (Entry &e : entries) putchar(e.tag);
    printf(" %d\n", ((Entry *)bsearch(&wanted, entries, 20, sizeof(Entry), byKey))->key);

    time_t moment = 1000000000;
    char date[64];
    strftime(date, sizeof date, "%a %d %b %Y %T %j", gmtime(&moment));
    printf("%s|%s", date, asctime(gmtime(&moment)));

    pthread_t thread;
    int n = 21;
    void *result;
    pthread_create(&thread, 0, work, &n), pthread_join(thread, &result);
    printf("%d\n", *(int *)result);
    printf("%d ", __sync_fetch_and_or(&n, 1)), printf("%d ", __sync_val_compare_and_swap(&n, 43, 1)), printf("%d\n", n);
    setenv("A_SETTING", "1", 0), setenv("A_SETTING", "2", 0), puts(getenv("A_SETTING"));

    const char *argv[] = {"x", "-vn", "5", "-ofile", "rest", 0};
    for (int c; (c = getopt(5, (char **)argv, "vn:o:")) != -1;) printf("%c=%s ", c, optarg ? optarg : "");
    printf("%d\n", optind);
    const char *longer[] = {"x", "--size", "8", "--mode=fast", "-v", 0};
    option longs[] = {{"size", required_argument, 0, 's'}, {"mode", required_argument, 0, 'm'}, {0}};
    optind = 1;
    for (int c; (c = getopt_long(5, (char **)longer, "v", longs, 0)) != -1;) printf("%c=%s ", c, optarg ? optarg : "");
    exit(3);
}
