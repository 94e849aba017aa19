// The part of the C++ library that the language needs, or that every program can count on.
#pragma once

namespace std {
using ::ptrdiff_t;
using ::size_t;
typedef decltype(nullptr) nullptr_t;

template <class T> struct initializer_list {
    const T *__items;
    size_t __count;
    constexpr initializer_list() : __items(nullptr), __count(0) {}
    constexpr const T *begin() const { return __items; }
    constexpr const T *end() const { return __items + __count; }
    constexpr size_t size() const { return __count; }
};

struct type_info {
    const char *__name;
    const char *name() const { return __name; }
    bool operator==(const type_info &other) const { return this == &other; }
    bool operator!=(const type_info &other) const { return this != &other; }
};

struct nothrow_t {};
constexpr nothrow_t nothrow{};

template <class T> struct remove_reference { typedef T type; };
template <class T> struct remove_reference<T &> { typedef T type; };
template <class T> struct remove_reference<T &&> { typedef T type; };
template <class T> using remove_reference_t = typename remove_reference<T>::type;

template <class T> constexpr remove_reference_t<T> &&move(T &&x) { return static_cast<remove_reference_t<T> &&>(x); }
template <class T> constexpr T &&forward(remove_reference_t<T> &x) { return static_cast<T &&>(x); }

template <class T> constexpr void swap(T &a, T &b) {
    T held = std::move(a);
    a = std::move(b);
    b = std::move(held);
}

template <class T> constexpr const T &min(const T &a, const T &b) { return b < a ? b : a; }
template <class T> constexpr const T &max(const T &a, const T &b) { return a < b ? b : a; }
} // namespace std
