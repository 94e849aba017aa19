//go:build !purego

#include "textflag.h"

// Every loop takes 8 lanes a turn. An operand that is one value for all lanes is first
// spread over 64 bytes of the frame, and its pointer then does not advance.

// OPERAND leaves the pointer to an operand in ptr and its advance in step.
#define OPERAND(BROADCAST, ptr, step, room, bytes, each) \
	ANDQ $bytes, step \
	JNE  each \
	BROADCAST (ptr), Y0 \
	LEAQ room(SP), ptr \
	VMOVDQU Y0, (ptr) \
	VMOVDQU Y0, 32(ptr) \
each:

#define BEGIN(BROADCAST, bytes) \
	MOVQ dst+0(FP), DI \
	MOVQ a+8(FP), SI \
	MOVQ b+16(FP), DX \
	MOVQ ma+24(FP), R8 \
	MOVQ mb+32(FP), R9 \
	MOVQ n+40(FP), CX \
	OPERAND(BROADCAST, SI, R8, 0, bytes, eachA) \
	OPERAND(BROADCAST, DX, R9, 64, bytes, eachB)

#define BEGIN3(BROADCAST, bytes) \
	MOVQ dst+0(FP), DI \
	MOVQ a+8(FP), SI \
	MOVQ b+16(FP), DX \
	MOVQ c+24(FP), BX \
	MOVQ ma+32(FP), R8 \
	MOVQ mb+40(FP), R9 \
	MOVQ mc+48(FP), R10 \
	MOVQ n+56(FP), CX \
	OPERAND(BROADCAST, SI, R8, 0, bytes, eachA) \
	OPERAND(BROADCAST, DX, R9, 64, bytes, eachB) \
	OPERAND(BROADCAST, BX, R10, 128, bytes, eachC)

#define FUSED(OP, at) \
	VMOVDQU at(SI), Y0 \
	VMOVDQU at(BX), Y1 \
	OP at(DX), Y0, Y1 \
	VMOVDQU Y1, at(DI)

#define NEXT(bytes) \
	ADDQ R8, SI \
	ADDQ R9, DX \
	ADDQ $bytes, DI \
	SUBQ $8, CX \
	JGT  loop \
	VZEROUPPER \
	RET

// An OP(B, A) leaves its result in A. It may use Y4 to Y7.
#define LOOP32(OP) \
	BEGIN(VPBROADCASTD, 32) \
	PCALIGN $32 \
loop: \
	VMOVDQU (SI), Y0 \
	OP((DX), Y0) \
	VMOVDQU Y0, (DI) \
	NEXT(32)

#define LOOP64(OP) \
	BEGIN(VPBROADCASTQ, 64) \
	PCALIGN $32 \
loop: \
	VMOVDQU (SI), Y0 \
	VMOVDQU 32(SI), Y1 \
	OP((DX), Y0) \
	OP(32(DX), Y1) \
	VMOVDQU Y0, (DI) \
	VMOVDQU Y1, 32(DI) \
	NEXT(64)

#define COMPARE32(OP) \
	BEGIN(VPBROADCASTD, 32) \
	PCALIGN $32 \
loop: \
	VMOVDQU (SI), Y0 \
	OP((DX), Y0) \
	VMOVMSKPS Y0, AX \
	MOVB AX, (DI) \
	NEXT(1)

#define COMPARE64(OP) \
	BEGIN(VPBROADCASTQ, 64) \
	PCALIGN $32 \
loop: \
	VMOVDQU (SI), Y0 \
	VMOVDQU 32(SI), Y1 \
	OP((DX), Y0) \
	OP(32(DX), Y1) \
	VSHUFPS $0x88, Y1, Y0, Y0 \
	VPERMQ $0xd8, Y0, Y0 \
	VMOVMSKPS Y0, AX \
	MOVB AX, (DI) \
	NEXT(1)

#define OP_ADD(B, A) VPADDQ B, A, A
TEXT ·addAVX2(SB), NOSPLIT, $128-48
	LOOP64(OP_ADD)

#define OP_SUB(B, A) VPSUBQ B, A, A
TEXT ·subAVX2(SB), NOSPLIT, $128-48
	LOOP64(OP_SUB)

#define OP_AND(B, A) VPAND B, A, A
TEXT ·andAVX2(SB), NOSPLIT, $128-48
	LOOP64(OP_AND)

#define OP_OR(B, A) VPOR B, A, A
TEXT ·orAVX2(SB), NOSPLIT, $128-48
	LOOP64(OP_OR)

#define OP_XOR(B, A) VPXOR B, A, A
TEXT ·xorAVX2(SB), NOSPLIT, $128-48
	LOOP64(OP_XOR)

#define OP_SHL(B, A) VPSLLVQ B, A, A
TEXT ·shlAVX2(SB), NOSPLIT, $128-48
	LOOP64(OP_SHL)

#define OP_SHRU(B, A) VPSRLVQ B, A, A
TEXT ·shrUAVX2(SB), NOSPLIT, $128-48
	LOOP64(OP_SHRU)

// There is no arithmetic shift of 64 bits: a negative number is complemented, before and after.
#define OP_SHR(B, A) \
	VPXOR Y4, Y4, Y4 \
	VPCMPGTQ A, Y4, Y4 \
	VPXOR Y4, A, A \
	VPSRLVQ B, A, A \
	VPXOR Y4, A, A
TEXT ·shrAVX2(SB), NOSPLIT, $128-48
	LOOP64(OP_SHR)

// The low half of the product, from three products of 32 bits.
#define OP_MUL(B, A) \
	VMOVDQU B, Y4 \
	VPSRLQ $32, A, Y5 \
	VPSRLQ $32, Y4, Y6 \
	VPMULUDQ Y4, Y5, Y5 \
	VPMULUDQ A, Y6, Y6 \
	VPADDQ Y6, Y5, Y5 \
	VPSLLQ $32, Y5, Y5 \
	VPMULUDQ Y4, A, A \
	VPADDQ Y5, A, A
TEXT ·mulAVX2(SB), NOSPLIT, $128-48
	LOOP64(OP_MUL)

#define OP_MIN(B, A) \
	VMOVDQU B, Y4 \
	VPCMPGTQ Y4, A, Y5 \
	VBLENDVPD Y5, Y4, A, A
TEXT ·minAVX2(SB), NOSPLIT, $128-48
	LOOP64(OP_MIN)

#define OP_MAX(B, A) \
	VMOVDQU B, Y4 \
	VPCMPGTQ A, Y4, Y5 \
	VBLENDVPD Y5, Y4, A, A
TEXT ·maxAVX2(SB), NOSPLIT, $128-48
	LOOP64(OP_MAX)

#define OP_EXTEND(B, A) \
	VMOVDQU B, Y4 \
	VPAND Y4, A, A \
	VPSRLQ $1, Y4, Y5 \
	VPXOR Y4, Y5, Y5 \
	VPXOR Y5, A, A \
	VPSUBQ Y5, A, A
TEXT ·extendAVX2(SB), NOSPLIT, $128-48
	LOOP64(OP_EXTEND)

#define OP_LESS(B, A) \
	VMOVDQU B, Y4 \
	VPCMPGTQ A, Y4, A
TEXT ·lessAVX2(SB), NOSPLIT, $128-48
	COMPARE64(OP_LESS)

// Flipping the top bits, which Y7 holds, turns unsigned order into signed.
#define OP_LESSU(B, A) \
	VPXOR B, Y7, Y4 \
	VPXOR Y7, A, A \
	VPCMPGTQ A, Y4, A
TEXT ·lessUAVX2(SB), NOSPLIT, $128-48
	VPCMPEQQ Y7, Y7, Y7
	VPSLLQ $63, Y7, Y7
	COMPARE64(OP_LESSU)

#define OP_EQUAL(B, A) VPCMPEQQ B, A, A
TEXT ·equalAVX2(SB), NOSPLIT, $128-48
	COMPARE64(OP_EQUAL)

#define OP_COPY32(B, A)
TEXT ·copy32AVX2(SB), NOSPLIT, $128-48
	LOOP32(OP_COPY32)

#define OP_COPY64(B, A)
TEXT ·copy64AVX2(SB), NOSPLIT, $128-48
	LOOP64(OP_COPY64)

// Taken both ways round and joined, NaN wins and -0 is below +0, as in Go.
#define OP_MIN32(B, A) \
	VMOVDQU B, Y4 \
	VMINPS A, Y4, Y5 \
	VMINPS Y4, A, A \
	VPOR Y5, A, A
TEXT ·min32AVX2(SB), NOSPLIT, $128-48
	LOOP32(OP_MIN32)

// max(a, b) is -min(-a, -b); Y7 holds the sign bits.
#define OP_MAX32(B, A) \
	VPXOR B, Y7, Y4 \
	VPXOR Y7, A, A \
	VMINPS A, Y4, Y5 \
	VMINPS Y4, A, A \
	VPOR Y5, A, A \
	VPXOR Y7, A, A
TEXT ·max32AVX2(SB), NOSPLIT, $128-48
	VPCMPEQD Y7, Y7, Y7
	VPSLLD $31, Y7, Y7
	LOOP32(OP_MAX32)

#define OP_ADD32(B, A) VADDPS B, A, A
TEXT ·add32AVX2(SB), NOSPLIT, $128-48
	LOOP32(OP_ADD32)

#define OP_SUB32(B, A) VSUBPS B, A, A
TEXT ·sub32AVX2(SB), NOSPLIT, $128-48
	LOOP32(OP_SUB32)

#define OP_MUL32(B, A) VMULPS B, A, A
TEXT ·mul32AVX2(SB), NOSPLIT, $128-48
	LOOP32(OP_MUL32)

#define OP_DIV32(B, A) VDIVPS B, A, A
TEXT ·div32AVX2(SB), NOSPLIT, $128-48
	LOOP32(OP_DIV32)

#define OP_SQRT32(B, A) VSQRTPS A, A
TEXT ·sqrt32AVX2(SB), NOSPLIT, $128-48
	LOOP32(OP_SQRT32)

#define OP_LESS32(B, A) VCMPPS $1, B, A, A
TEXT ·less32AVX2(SB), NOSPLIT, $128-48
	COMPARE32(OP_LESS32)

#define OP_LESSEQUAL32(B, A) VCMPPS $2, B, A, A
TEXT ·lessEqual32AVX2(SB), NOSPLIT, $128-48
	COMPARE32(OP_LESSEQUAL32)

#define OP_EQUAL32(B, A) VCMPPS $0, B, A, A
TEXT ·equal32AVX2(SB), NOSPLIT, $128-48
	COMPARE32(OP_EQUAL32)

#define OP_ADD64(B, A) VADDPD B, A, A
TEXT ·add64AVX2(SB), NOSPLIT, $128-48
	LOOP64(OP_ADD64)

#define OP_SUB64(B, A) VSUBPD B, A, A
TEXT ·sub64AVX2(SB), NOSPLIT, $128-48
	LOOP64(OP_SUB64)

#define OP_MUL64(B, A) VMULPD B, A, A
TEXT ·mul64AVX2(SB), NOSPLIT, $128-48
	LOOP64(OP_MUL64)

#define OP_DIV64(B, A) VDIVPD B, A, A
TEXT ·div64AVX2(SB), NOSPLIT, $128-48
	LOOP64(OP_DIV64)

#define OP_SQRT64(B, A) VSQRTPD A, A
TEXT ·sqrt64AVX2(SB), NOSPLIT, $128-48
	LOOP64(OP_SQRT64)

#define OP_LESS64(B, A) VCMPPD $1, B, A, A
TEXT ·less64AVX2(SB), NOSPLIT, $128-48
	COMPARE64(OP_LESS64)

#define OP_LESSEQUAL64(B, A) VCMPPD $2, B, A, A
TEXT ·lessEqual64AVX2(SB), NOSPLIT, $128-48
	COMPARE64(OP_LESSEQUAL64)

#define OP_EQUAL64(B, A) VCMPPD $0, B, A, A
TEXT ·equal64AVX2(SB), NOSPLIT, $128-48
	COMPARE64(OP_EQUAL64)

TEXT ·fma32AVX2(SB), NOSPLIT, $192-64
	BEGIN3(VPBROADCASTD, 32)
	PCALIGN $32
loop:
	FUSED(VFMADD231PS, 0)
	ADDQ R10, BX
	NEXT(32)

TEXT ·fma64AVX2(SB), NOSPLIT, $192-64
	BEGIN3(VPBROADCASTQ, 64)
	PCALIGN $32
loop:
	FUSED(VFMADD231PD, 0)
	FUSED(VFMADD231PD, 32)
	ADDQ R10, BX
	NEXT(64)
