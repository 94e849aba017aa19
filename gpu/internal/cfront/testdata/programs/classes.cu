// Constructors, destructors, temporaries, inheritance and operators.
#include <cstdio>

struct Noisy {
    int id;
    Noisy(int id = 0) : id(id) { printf("+%d ", id); }
    Noisy(const Noisy &o) : id(o.id + 100) { printf("c%d ", id); }
    Noisy(Noisy &&o) : id(o.id + 1000) { printf("m%d ", id); }
    Noisy &operator=(const Noisy &o) { printf("=%d ", o.id); return *this; }
    ~Noisy() { printf("-%d ", id); }
};
Noisy global(9);
Noisy make(int n) { Noisy x(n); return x; }
Noisy pick(bool first) { Noisy a(1), b(2); if (first) return a; return b; }
int take(Noisy n) { return n.id; }
struct Both { Noisy a{3}, b[2]; int n = 7; };

class Shape {
protected:
    const char *name;
public:
    static int count;
    explicit Shape(const char *name) : name(name) { count++; }
    virtual ~Shape() { printf("~%s ", name); }
    virtual double area() const = 0;
    virtual void show() const { printf("%s %.1f ", name, area()); }
};
int Shape::count = 0;
struct Square : Shape {
    double side;
    Square(double side) : Shape("square"), side(side) {}
    double area() const override { return side * side; }
};
struct Cube final : Square {
    using Square::Square;
    ~Cube() { printf("~cube "); }
    double area() const override;
};
double Cube::area() const { return 6 * Square::area(); }

struct Mark {};
struct Inner : Mark { int n; };
struct Outer : Mark { Inner first; };
struct A { int a = 1; };
struct B { int b = 2; int twice() const { return 2 * b; } };
struct C : A, B { int c = 3; };

struct V {
    float x, y;
    V operator-() const { return {-x, -y}; }
    V &operator+=(V o) { x += o.x; y += o.y; return *this; }
    float &operator[](int i) { return i ? y : x; }
    float operator()(float s) const { return s * (x + y); }
    explicit operator bool() const { return x || y; }
    friend V operator+(V a, V b) { return a += b; }
};
V operator*(float s, const V &v) { return {s * v.x, s * v.y}; }

struct Flags { unsigned a : 3, b : 7; int c : 4; char d; };
union Word { float f; unsigned u; unsigned char bytes[4]; struct { short lo, hi; }; };
enum Color { Red, Green = 5, Blue };
enum class Size : char { Small = 'a', Big };

int counter() { static Noisy once(5); static int n = once.id; return n++; }

int main() {
    { Noisy a = make(1); Noisy b = pick(false); take(a); take(Noisy(4)); a = b; }
    puts("");
    { Both x; Both y = x; y = x; const Noisy &r = Noisy(8); printf("[%d %d] ", y.n, r.id); }
    puts("");
    for (int i = 0; i < 3; i++) { Noisy n(i); if (i == 0) continue; if (i == 1) break; }
    printf("%d ", false && Noisy(6).id || Noisy(7).id);
    delete[] new Noisy[2];
    counter();
    printf("%d\n", counter());
    Shape *shapes[] = {new Square(2), new Cube(3)};
    for (Shape *s : shapes) { s->show(); delete s; }
    C c;
    B *b = &c;
    printf("%d %d %d %d %zu\n", Shape::count, b->b, c.twice(), static_cast<C *>(b)->c, sizeof(Cube));
    V v = {1, 2}, w = -v + 3 * v;
    w[1]++;
    printf("%g %g %g %d\n", w.x, w.y, w(2), !V{});
    Flags f = {9, 100, -3, 'x'};
    f.a += 2; f.c--;
    Word word = {1.0f};
    printf("%d %d %d %c %zu %x %x %d\n", f.a, f.b, f.c, f.d, sizeof f, word.u, word.hi, word.bytes[3]);
    printf("%d %c %zu %zu %zu\n", Blue, (char)Size::Big, sizeof(Size), sizeof(Inner), sizeof(Outer));
}
