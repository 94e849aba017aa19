// Deduction, specialization, packs, constexpr and lambdas.
#include <cstdio>
#include <type_traits>
#include <typeinfo>
#include <utility>

template <class T> const char *kind(T) { return "any"; }
template <class T> const char *kind(T *) { return "pointer"; }
template <> const char *kind<char>(char) { return "char"; }
const char *kind(double) { return "double"; }
template <class T, int N> constexpr int length(T (&)[N]) { return N; }

template <int N> struct Fib { static const int value = Fib<N - 1>::value + Fib<N - 2>::value; };
template <> struct Fib<1> { static const int value = 1; };
template <> struct Fib<0> { enum { value = 0 }; };

template <class T, int N = 4> class Stack {
    T items[N];
    int top = 0;
public:
    typedef T value_type;
    static int made;
    Stack();
    void push(const T &v);
    template <class U> U sum(U start) const;
    value_type pop() { return items[--top]; }
};
template <class T, int N> int Stack<T, N>::made = 10;
template <class T, int N> Stack<T, N>::Stack() { made++; }
template <class T, int N> void Stack<T, N>::push(const T &v) { items[top++] = v; }
template <class T, int N> template <class U> U Stack<T, N>::sum(U s) const { for (int i = 0; i < top; i++) s += items[i]; return s; }

template <class T> struct Name { static const char *of() { return "thing"; } };
template <class T> struct Name<T *> { static const char *of() { return "pointer"; } };
template <class T> struct Name<const T *> { static const char *of() { return "const pointer"; } };

template <class T> typename std::enable_if<std::is_integral<T>::value, int>::type which(T) { return 1; }
template <class T, std::enable_if_t<std::is_floating_point_v<T>, int> = 0> int which(T) { return 2; }

int total() { return 0; }
template <class T, class... Rest> auto total(T first, Rest... rest) { return first + total(rest...); }
template <class... T> void show(const T &...all) { (printf("%d ", (int)all), ...); printf("(%zu)\n", sizeof...(all)); }
template <class F, class... Args> auto apply(F f, Args &&...args) -> decltype(f(args...)) { return f(std::forward<Args>(args)...); }
template <class T> T later(T);
template <float (*F)(float)> float at2() { return F(2); }
float half(float x) { return x / 2; }
template <template <class, int> class Box> int boxed() { Box<int, 2> b; b.push(4); return b.pop(); }

constexpr int log2of(unsigned n) { int r = 0; while (n >>= 1) r++; return r; }
struct Point { int x, y; constexpr int sum() const { return x + y; } };
constexpr Point corner{3, 4};
constexpr int table[] = {5, 6, 7};
template <class T> constexpr T pi = T(3.1415926);

namespace outer::inner { struct Tag {}; int find(Tag) { return 42; } }

int main() {
    int a[7], n = 3;
    printf("%s %s %s %s %d %d\n", kind(1), kind(a), kind('c'), kind(1.0), length(a), Fib<20>::value);
    Stack<short> s, t;
    s.push(2), s.push(3);
    printf("%g %d %s %s %s\n", s.sum(0.5), Stack<short>::made, Name<int>::of(), Name<int *>::of(), Name<const int *>::of());
    printf("%d %d %g %d %g %d\n", which(1L), which(1.f), total(1, 2.5, 'a'), later(4), at2<half>(), boxed<Stack>());
    show(1, 2.9, 'a');
    int sized[log2of(1024) + corner.sum() + table[1]];
    printf("%zu %d %g %d %s\n", sizeof sized, find(outer::inner::Tag()), pi<float>, typeid(n) == typeid(int), typeid(1.f).name());
    auto add = [n](int x) mutable { return n += x; };
    auto scale = [&](auto x) { return x * n; };
    auto nested = [=, k = n * 2] { return [&] { return k + n; }(); };
    int (*plain)(int, int) = [](int x, int y) { return x - y; };
    add(1), n = 10;
    printf("%d %g %d %d %d\n", add(1), scale(0.25), nested(), plain(5, 3), apply(plain, 9, n));
    auto [x, y] = corner;
    if constexpr (sizeof(x) == 1) puts("never"); else printf("%d\n", x * y);
}
template <class T> T later(T v) { return v + 1; }
