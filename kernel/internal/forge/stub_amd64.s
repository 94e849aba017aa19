#include "textflag.h"

// DX is the context register and R12 is scratch in Go's internal calling convention.
#define STUB(i) MOVQ ·targets+((i)*8)(SB), DX; MOVQ (DX), R12; JMP R12
#include "stubs.h"

TEXT stubs<>(SB), NOSPLIT|NOFRAME, $0-0
	STUBS4096(0)
	STUBS4096(4096)
	STUBS4096(8192)
	STUBS4096(12288)

TEXT ·firstStub(SB), NOSPLIT, $0-8
	LEAQ stubs<>(SB), AX
	MOVQ AX, ret+0(FP)
	RET

TEXT ·Goroutine(SB), NOSPLIT, $0-8
	MOVQ (TLS), AX
	MOVQ AX, ret+0(FP)
	RET
