// Macros with plain names do not break the headers that follow them.
#define T 5
#define N 3
#define x 2
#include <algorithm>
#include <array>
#include <cstdio>

int main() {
    std::array<int, N> a = {T, x, N};
    std::sort(a.begin(), a.end());
    printf("%d %d %d\n", a[0], a[1], a[2]);
}
