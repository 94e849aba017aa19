#include "textflag.h"

// R26 is the context register and R27 is scratch in Go's internal calling convention.
#define STUB(i) MOVD ·targets+((i)*8)(SB), R26; MOVD (R26), R27; JMP (R27)
#include "stubs.h"

TEXT stubs<>(SB), NOSPLIT|NOFRAME, $0-0
	STUBS4096(0)
	STUBS4096(4096)
	STUBS4096(8192)
	STUBS4096(12288)

TEXT ·firstStub(SB), NOSPLIT, $0-8
	MOVD $stubs<>(SB), R0
	MOVD R0, ret+0(FP)
	RET

TEXT ·Goroutine(SB), NOSPLIT, $0-8
	MOVD g, ret+0(FP)
	RET
