#pragma once
// Its memory lasts to the program's end, not the function's.
#define alloca(size) __vla(size, "from alloca")
