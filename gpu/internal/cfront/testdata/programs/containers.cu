#include <algorithm>
#include <bitset>
#include <complex>
#include <cstdint>
#include <cstdio>
#include <deque>
#include <iostream>
#include <list>
#include <map>
#include <numeric>
#include <optional>
#include <queue>
#include <random>
#include <set>
#include <sstream>
#include <stack>
#include <thread>
#include <stdexcept>
#include <tuple>
using namespace std;

#pragma pack(push, 2)
struct Header { uint16_t type; uint32_t size; char flag; double x; };
#pragma pack(pop)
struct Plain { char c; int n; };
struct __attribute__((packed)) Before { char c; int n; };
typedef struct { char c; long n; } __attribute__((packed)) After;

tuple<int, string, double> three() { return make_tuple(1, string("two"), 3.5); }
void check(bool ok) { if (!ok) throw runtime_error("failed"); }

template <class T> T twice(T x) { return 2 * x; }
template <class T> using Step = T (*)(T);
template <class T, Step<T> step> T apply(T x) { return step(x); }

int main() {
    int length = rand() % 1 + 4;
    float weights[length] = {1, 2.5};
    cout << weights[1] << weights[3] << apply<double, twice>(1.25) << endl;

    auto [a, b, c] = three();
    int x;
    double y;
    tie(x, ignore, y) = three();
    tuple<int, char> t{4, 'q'}, u;
    get<0>(u) = get<0>(t) + 1;
    cout << a << b << c << x << y << (t < u) << (t == t) << (tie(x, y) < tie(a, c)) << get<1>(t) << endl;

    deque<int> d = {3, 1};
    int &kept = d.front();
    for (int i = 0; i < 20; i++) i % 2 ? d.push_back(i * 7 % 11) : d.push_front(i);
    d.pop_front(), kept = 30;
    sort(d.begin(), d.end());
    for (int n : d) cout << n << ' ';
    queue<pair<int, int>> q;
    stack<string> s;
    q.push({1, 2}), q.emplace(3, 4), q.pop(), s.push("a"), s.push("b"), s.pop();
    cout << q.front().second << s.top() << d[5] << endl;

    auto byFirst = [](pair<int, int> l, pair<int, int> r) { return l.first > r.first; };
    priority_queue<pair<int, int>, vector<pair<int, int>>, decltype(byFirst)> heap(byFirst);
    for (int i = 0; i < 25; i++) heap.push({i * 5 % 4, i});
    for (; !heap.empty(); heap.pop()) cout << heap.top().second << ' ';

    list<int> l = {1, 2, 3, 2};
    l.push_front(0), l.remove(2), l.insert(next(l.begin()), 9), l.pop_back();
    for (int n : l) cout << n;
    multimap<int, char> m;
    for (char ch = 'a'; ch < 'h'; ch++) m.insert({ch % 3, ch});
    m.erase(next(m.find(1)));
    for (auto range = m.equal_range(1); range.first != range.second; ++range.first) cout << range.first->second;
    multiset<int> bag = {2, 1, 2};
    cout << m.count(2) << bag.erase(2) << bag.size() << ' ' << bitset<8>(37).set(7) << bitset<40>(255).count() << endl;

    complex<double> z(3, -4), w = polar(2.0, 0.5);
    cout << z * w << z / w << 2.0 * conj(z) - 1.0 << abs(z) << norm(z) << sqrt(z) << exp(w) << w / z << endl;

    vector<int> v = {1, 5, 2, 2, 7, 4}, back(6);
    cout << *adjacent_find(v.begin(), v.end()) << partition(v.begin(), v.end(), [](int n) { return n % 2 == 0; }) - v.begin();
    for (int i = 0; i < 9; i++) next_permutation(v.begin(), v.end());
    reverse_copy(v.begin(), v.end(), back.begin()), copy_backward(v.begin(), v.end() - 1, v.end());
    adjacent_difference(back.begin(), back.end(), back.begin());
    for (int i = 0; i < 6; i++) cout << ' ' << v[i] << back[i];
    optional<string> name, other = "x";
    name = other, other = nullopt;
    stringstream from("copied"), to;
    to << from.rdbuf();
    mt19937 engine(1);
    this_thread::sleep_for(chrono::microseconds(1));
    cout << transform_reduce(v.begin(), v.end(), back.begin(), 0) << transform_reduce(v.begin(), v.end(), 0, plus<>(), [](int n) { return n * n; })
         << *name << other.value_or("none") << to.str() << exponential_distribution<>(2)(engine) << __builtin_ffs(12) << __builtin_bswap32(0x01020304) << endl;

    Header h = {1, 2, 3, 4.5};
    long double mean = 10 / 4.0L;
    try {
        check(h.size == 2);
        printf("%zu %zu %zu %zu %zu %g %.2Lf\n", sizeof h, offsetof(Header, x), sizeof(Plain), sizeof(Before), sizeof(After), h.x, mean);
    } catch (const exception &e) {
        puts(e.what());
    }
}
