//go:build !purego

#include "textflag.h"

// LOAD_SERIES puts in Y9 to Y15 the constants that POWER needs.
#define LOAD_SERIES \
	VBROADCASTSS ·constants+0(SB), Y9   \
	VBROADCASTSS ·constants+4(SB), Y10  \
	VBROADCASTSS ·constants+8(SB), Y11  \
	VBROADCASTSS ·constants+12(SB), Y12 \
	VBROADCASTSS ·constants+16(SB), Y13 \
	VBROADCASTSS ·constants+20(SB), Y14 \
	VBROADCASTSS ·constants+24(SB), Y15

// POWER sets Y1 to 2^Y0, and overwrites Y0 and Y2.
#define POWER \
	VMAXPS      Y14, Y0, Y0 \
	VMINPS      Y15, Y0, Y0 \
	VCVTPS2DQ   Y0, Y2      \
	VCVTDQ2PS   Y2, Y1      \
	VSUBPS      Y1, Y0, Y0  \
	VMOVAPS     Y13, Y1     \
	VFMADD213PS Y12, Y0, Y1 \
	VFMADD213PS Y11, Y0, Y1 \
	VFMADD213PS Y10, Y0, Y1 \
	VFMADD213PS Y9, Y0, Y1  \
	VPSLLD      $23, Y2, Y2 \
	VPADDD      Y2, Y1, Y1

// FOLD combines all the lanes of a register with an operation, leaves the
// result in each of them, and overwrites Y0.
#define FOLD(OPERATION, lanes) \
	VPERM2F128 $1, lanes, lanes, Y0 \
	OPERATION  Y0, lanes, lanes     \
	VPERMILPS  $0x4e, lanes, Y0     \
	OPERATION  Y0, lanes, lanes     \
	VPERMILPS  $0xb1, lanes, Y0     \
	OPERATION  Y0, lanes, lanes

// A tile's sums are in Y0 to Y7, two registers to a row.
#define CLEAR_TILE \
	VPXOR Y0, Y0, Y0 \
	VPXOR Y1, Y1, Y1 \
	VPXOR Y2, Y2, Y2 \
	VPXOR Y3, Y3, Y3 \
	VPXOR Y4, Y4, Y4 \
	VPXOR Y5, Y5, Y5 \
	VPXOR Y6, Y6, Y6 \
	VPXOR Y7, Y7, Y7

// func roundVector(out []int16, values []float32, levels float32) (scale float32)
TEXT ·roundVector(SB), NOSPLIT, $0-60
	MOVQ         out_base+0(FP), DI
	MOVQ         values_base+24(FP), SI
	MOVQ         values_len+32(FP), CX
	VBROADCASTSS levels+48(FP), Y5
	VBROADCASTSS ·constants+40(SB), Y3 // the largest so far
	VPCMPEQD     Y4, Y4, Y4
	VPSRLD       $1, Y4, Y4            // every bit but the sign
	XORQ         AX, AX

largest:
	VANDPS (SI)(AX*4), Y4, Y0
	VANDPS 32(SI)(AX*4), Y4, Y1
	VMAXPS Y0, Y1, Y0
	VMAXPS Y0, Y3, Y3
	ADDQ   $16, AX
	CMPQ   AX, CX
	JLT    largest

	FOLD(VMAXPS, Y3)
	VDIVSS X5, X3, X0
	VMOVSS X0, scale+56(FP)
	VDIVPS Y3, Y5, Y5
	XORQ   AX, AX

convert:
	VMULPS    (SI)(AX*4), Y5, Y0
	VMULPS    32(SI)(AX*4), Y5, Y1
	VCVTPS2DQ Y0, Y0
	VCVTPS2DQ Y1, Y1
	VPACKSSDW Y1, Y0, Y0
	VPERMQ    $0xd8, Y0, Y0 // packing interleaves the halves
	VMOVDQU   Y0, (DI)(AX*2)
	ADDQ      $16, AX
	CMPQ      AX, CX
	JLT       convert

	VZEROUPPER
	RET

// ADD_PAIR adds to a row's sums a pair of its inputs times the weights in Y8 and Y9.
#define ADD_PAIR(pair, low, high) \
	VPBROADCASTD pair, Y10       \
	VPMADDWD     Y8, Y10, Y11    \
	VPMADDWD     Y9, Y10, Y12    \
	VPADDD       Y11, low, low   \
	VPADDD       Y12, high, high

// ADD_PAIRS does that for every row, with the nth pair from SI and DX.
#define ADD_PAIRS(n) \
	VPMOVSXBW (32*n)(DX), Y8          \
	VPMOVSXBW (32*n+16)(DX), Y9       \
	ADD_PAIR((4*n)(SI), Y0, Y1)       \
	ADD_PAIR((4*n)(SI)(R8*1), Y2, Y3) \
	ADD_PAIR((4*n)(SI)(R8*2), Y4, Y5) \
	ADD_PAIR((4*n)(SI)(R9*1), Y6, Y7)

// STORE_SCALED stores the nth row at DI, with the scales in Y8 and Y9 and the biases in Y10 and Y11.
#define STORE_SCALED(n, low, high) \
	VBROADCASTSS (4*n)(AX), Y12  \
	VCVTDQ2PS    low, low        \
	VCVTDQ2PS    high, high      \
	VMULPS       Y12, low, low   \
	VMULPS       Y12, high, high \
	VFMADD213PS  Y10, Y8, low    \
	VFMADD213PS  Y11, Y9, high   \
	STORE_ROW(low, high)

// STORE_ROW stores a row at DI, and moves on by the stride in BX.
#define STORE_ROW(low, high) \
	VMOVUPS low, (DI)    \
	VMOVUPS high, 32(DI) \
	LEAQ    (DI)(BX*4), DI

// func linearTileVector(out []float32, stride int, in []int16, rowScales []float32, panel []int8, scales, biases []float32)
TEXT ·linearTileVector(SB), NOSPLIT, $0-152
	MOVQ in_base+32(FP), SI
	MOVQ panel_base+80(FP), DX
	MOVQ panel_len+88(FP), R10
	LEAQ (DX)(R10*1), CX       // the panel's end
	MOVQ R10, R8
	SHRQ $3, R8                // the bytes in a row of inputs
	LEAQ (R8)(R8*2), R9        // and in three
	CLEAR_TILE
	PCALIGN $64

pairs:
	PREFETCHT1 (DX)(R10*1) // the next panel
	ADD_PAIRS(0)
	ADD_PAIRS(1)
	ADDQ       $8, SI
	ADDQ       $64, DX
	CMPQ       DX, CX
	JNE        pairs

	MOVQ    scales_base+104(FP), AX
	VMOVUPS (AX), Y8
	VMOVUPS 32(AX), Y9
	MOVQ    biases_base+128(FP), AX
	VMOVUPS (AX), Y10
	VMOVUPS 32(AX), Y11
	MOVQ    rowScales_base+56(FP), AX
	MOVQ    out_base+0(FP), DI
	MOVQ    stride+24(FP), BX
	STORE_SCALED(0, Y0, Y1)
	STORE_SCALED(1, Y2, Y3)
	STORE_SCALED(2, Y4, Y5)
	STORE_SCALED(3, Y6, Y7)
	VZEROUPPER
	RET

// ADD_PRODUCT adds to a row's sums a factor times the values in Y8 and Y9.
#define ADD_PRODUCT(factor, low, high) \
	VBROADCASTSS factor, Y10  \
	VFMADD231PS  Y8, Y10, low \
	VFMADD231PS  Y9, Y10, high

// func floatTileVector(out []float32, outStride int, left []float32, leftStride int, right []float32, rightStride, depth int)
TEXT ·floatTileVector(SB), NOSPLIT, $0-104
	MOVQ left_base+32(FP), SI
	MOVQ leftStride+56(FP), R8
	LEAQ (R8)(R8*2), R9
	MOVQ right_base+64(FP), DX
	MOVQ rightStride+88(FP), R10
	MOVQ depth+96(FP), CX
	CLEAR_TILE

products:
	VMOVUPS (DX), Y8
	VMOVUPS 32(DX), Y9
	ADD_PRODUCT((SI), Y0, Y1)
	ADD_PRODUCT((SI)(R8*4), Y2, Y3)
	ADD_PRODUCT((SI)(R8*8), Y4, Y5)
	ADD_PRODUCT((SI)(R9*4), Y6, Y7)
	ADDQ    $4, SI
	LEAQ    (DX)(R10*4), DX
	DECQ    CX
	JNZ     products

	MOVQ out_base+0(FP), DI
	MOVQ outStride+24(FP), BX
	STORE_ROW(Y0, Y1)
	STORE_ROW(Y2, Y3)
	STORE_ROW(Y4, Y5)
	STORE_ROW(Y6, Y7)
	VZEROUPPER
	RET

// func softmaxVector(row []float32)
TEXT ·softmaxVector(SB), NOSPLIT, $0-24
	MOVQ         row_base+0(FP), SI
	MOVQ         row_len+8(FP), CX
	LOAD_SERIES
	VBROADCASTSS ·constants+28(SB), Y8
	VMOVUPS      (SI), Y3
	XORQ         AX, AX

largest:
	VMAXPS (SI)(AX*4), Y3, Y3
	ADDQ   $8, AX
	CMPQ   AX, CX
	JLT    largest

	FOLD(VMAXPS, Y3)
	VXORPS Y4, Y4, Y4 // the sum
	XORQ   AX, AX

powers:
	VMOVUPS (SI)(AX*4), Y0
	VSUBPS  Y3, Y0, Y0
	VMULPS  Y8, Y0, Y0
	POWER
	VMOVUPS Y1, (SI)(AX*4)
	VADDPS  Y1, Y4, Y4
	ADDQ    $8, AX
	CMPQ    AX, CX
	JLT     powers

	FOLD(VADDPS, Y4)
	VDIVPS Y4, Y9, Y4
	XORQ   AX, AX

shares:
	VMULPS  (SI)(AX*4), Y4, Y0
	VMOVUPS Y0, (SI)(AX*4)
	ADDQ    $8, AX
	CMPQ    AX, CX
	JLT     shares

	VZEROUPPER
	RET

// func geluVector(values []float32)
TEXT ·geluVector(SB), NOSPLIT, $0-24
	MOVQ         values_base+0(FP), SI
	MOVQ         values_len+8(FP), CX
	LOAD_SERIES
	VBROADCASTSS ·constants+32(SB), Y7
	VBROADCASTSS ·constants+36(SB), Y8

values:
	VMOVUPS     (SI), Y3
	VMULPS      Y3, Y3, Y0
	VFMADD213PS Y7, Y8, Y0
	VMULPS      Y3, Y0, Y0
	POWER
	VADDPS      Y9, Y1, Y1
	VDIVPS      Y1, Y3, Y3
	VMOVUPS     Y3, (SI)
	ADDQ        $32, SI
	SUBQ        $8, CX
	JGT         values

	VZEROUPPER
	RET

// func dotVector(words []int16, bytes []int8) (sum int32)
TEXT ·dotVector(SB), NOSPLIT, $0-52
	MOVQ  words_base+0(FP), SI
	MOVQ  words_len+8(FP), CX
	MOVQ  bytes_base+24(FP), DX
	VPXOR Y1, Y1, Y1
	XORQ  AX, AX

products:
	VPMOVSXBW (DX)(AX*1), Y0
	VPMADDWD  (SI)(AX*2), Y0, Y0
	VPADDD    Y0, Y1, Y1
	ADDQ      $16, AX
	CMPQ      AX, CX
	JLT       products

	FOLD(VPADDD, Y1)
	VMOVD X1, AX
	MOVL  AX, sum+48(FP)
	VZEROUPPER
	RET
