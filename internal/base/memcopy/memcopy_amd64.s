#include "textflag.h"

#define COPY_BLOCK \
	VMOVDQU (SI)(AX*1), Y0; \
	VMOVDQU 32(SI)(AX*1), Y1; \
	VMOVDQU 64(SI)(AX*1), Y2; \
	VMOVDQU 96(SI)(AX*1), Y3; \
	VMOVDQU Y0, (DI)(AX*1); \
	VMOVDQU Y1, 32(DI)(AX*1); \
	VMOVDQU Y2, 64(DI)(AX*1); \
	VMOVDQU Y3, 96(DI)(AX*1); \
	ADDQ    $128, AX

// The CPU's own prefetching stops at each page's end, so a long copy asks for lines this far ahead.
// A short one would only be slowed.
#define AHEAD 1024
#define LONG_COPY 16384

// func copyAVX(to, from *byte, n int), where n is a positive multiple of 128
TEXT ·copyAVX(SB), NOSPLIT, $0-24
	MOVQ to+0(FP), DI
	MOVQ from+8(FP), SI
	MOVQ n+16(FP), CX
	XORQ AX, AX

	// Nothing past the buffers is fetched, since another CPU may be writing there.
	LEAQ -AHEAD(CX), DX
	CMPQ CX, $LONG_COPY
	JLT  rest

prefetching:
	PREFETCHT0 AHEAD(SI)(AX*1)
	PREFETCHT0 (AHEAD+64)(SI)(AX*1)
	PREFETCHT0 AHEAD(DI)(AX*1)
	PREFETCHT0 (AHEAD+64)(DI)(AX*1)
	COPY_BLOCK
	CMPQ AX, DX
	JLT  prefetching

rest:
	COPY_BLOCK
	CMPQ AX, CX
	JLT  rest
	VZEROUPPER
	RET
