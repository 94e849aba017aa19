// The operators as objects.
#pragma once

namespace std {

#define __OPERATOR(name, op)                                                                       \
    template <class T = void> struct name {                                                        \
        constexpr auto operator()(const T &a, const T &b) const { return a op b; }                 \
    };                                                                                             \
    template <> struct name<void> {                                                                \
        template <class A, class B> constexpr auto operator()(const A &a, const B &b) const { return a op b; } \
    };
__OPERATOR(plus, +) __OPERATOR(minus, -) __OPERATOR(multiplies, *) __OPERATOR(divides, /) __OPERATOR(modulus, %)
__OPERATOR(equal_to, ==) __OPERATOR(not_equal_to, !=) __OPERATOR(less, <) __OPERATOR(less_equal, <=) __OPERATOR(greater, >) __OPERATOR(greater_equal, >=)
__OPERATOR(logical_and, &&) __OPERATOR(logical_or, ||) __OPERATOR(bit_and, &) __OPERATOR(bit_or, |) __OPERATOR(bit_xor, ^)
#undef __OPERATOR

template <class T> struct negate { constexpr T operator()(const T &a) const { return -a; } };

} // namespace std
