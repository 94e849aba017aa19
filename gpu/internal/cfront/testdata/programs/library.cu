// The C++ library.
#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <functional>
#include <iomanip>
#include <iostream>
#include <limits>
#include <map>
#include <memory>
#include <numeric>
#include <random>
#include <set>
#include <sstream>
#include <string>
#include <vector>
using namespace std;

template <class T> ostream &operator<<(ostream &out, const vector<T> &v) {
    for (const auto &x : v) out << x << ' ';
    return out;
}
struct Person { string name; int age; };

int main() {
    vector<int> v(6), w = {3, 1, 2};
    iota(v.begin(), v.end(), -2);
    v.insert(v.begin() + 1, w.begin(), w.end());
    v.erase(remove(v.begin(), v.end(), 1), v.end());
    sort(v.rbegin(), v.rend());
    vector<vector<double>> table(2, vector<double>(2, 0.5));
    table[1].push_back(1e10);
    cout << v << "| " << table << "| " << accumulate(v.begin(), v.end(), 0.5) << ' ' << *max_element(begin(w), end(w)) << ' ' << max({1, 5, 2}) << endl;
    vector<Person> people{{"Bo", 30}, {"Al", 25}};
    people.push_back({"Cy", 20});
    sort(people.begin(), people.end(), [](const Person &a, const Person &b) { return a.name < b.name; });
    string text = people[0].name + ", " + to_string(people[2].age) + '!' + to_string(0.5);
    cout << text << ' ' << text.substr(4, 2) << ' ' << text.find("20") << ' ' << (text == "x") << ' ' << stoi("42") << '\n';
    cout << setw(6) << setfill('*') << 42 << left << setw(4) << "a" << hex << 255 << dec << fixed << setprecision(2) << ' ' << 3.14159f << scientific << ' ' << 1234.5 << defaultfloat << endl;
    stringstream in("7 2.5e1 word\nrest");
    int i; float f; string word, line;
    in >> i >> f >> word;
    in.ignore();
    getline(in, line);
    cout << i << ' ' << f << ' ' << word << ' ' << line << ' ' << boolalpha << bool(in >> i) << setprecision(6) << endl;
    map<string, int> counts{{"b", 1}};
    for (auto s : {"c", "a", "b"}) counts[s]++;
    for (auto &[key, n] : counts) cout << key << n;
    set<int> seen(v.begin(), v.end());
    array<int, 3> fixed3 = {1, 2, 3};
    cout << ' ' << seen.size() << seen.count(3) << *seen.begin() << fixed3.back() << endl;
    auto owned = make_unique<float[]>(3);
    auto shared = make_shared<Person>(people[1]), again = shared;
    function<int(int)> factorial = [&](int n) { return n ? n * factorial(n - 1) : 1; };
    cout << owned[2] << shared->name << again.use_count() << ' ' << factorial(5) << ' ' << numeric_limits<int>::min() << ' ' << numeric_limits<float>::max() << endl;
    cout << sqrt(2) << ' ' << pow(2.f, 10) << ' ' << abs(-1.5) << ' ' << isnan(NAN) << ' ' << NAN << ' ' << floor(-0.5f) << ' ' << lround(2.5) << endl;
    mt19937 engine(1);
    default_random_engine simple;
    mt19937_64 wide(2);
    uniform_int_distribution<int> die(1, 6);
    uniform_real_distribution<float> unit(-1, 1);
    normal_distribution<> bell;
    for (int k = 0; k < 3; k++) cout << die(engine) << ' ' << unit(engine) << ' ' << bell(engine) << ' ' << die(simple) << ' ' << unit(simple) << ' ' << die(wide) << '\n';
    shuffle(v.begin(), v.end(), engine);
    chrono::duration<double, milli> took = chrono::seconds(2) + chrono::microseconds(500);
    auto start = chrono::steady_clock::now();
    cout << v << took.count() << ' ' << chrono::duration_cast<chrono::milliseconds>(took).count() << ' ' << (chrono::steady_clock::now() - start >= chrono::seconds(0)) << endl;
}
