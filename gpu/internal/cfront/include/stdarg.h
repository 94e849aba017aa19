#pragma once
// The further arguments of a call are 8 bytes each, and a va_list points to the next.
typedef char *va_list;
extern "C" char *__builtin_va_args();
#define va_start(list, last) ((void)((list) = __builtin_va_args()))
#define va_arg(list, type) (*(type *)(((list) += 8) - 8))
#define va_copy(to, from) ((void)((to) = (from)))
#define va_end(list) ((void)0)
