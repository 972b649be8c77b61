//go:build !purego

#include "textflag.h"

// Go's assembler lacks these instructions. They take the numbers of vector
// registers, with the destination last, and work on four floats unless noted.
#define ENCODE(code, m, n, d) WORD $(code | (m)<<16 | (n)<<5 | (d))
#define FADD4(m, n, d)  ENCODE(0x4e20d400, m, n, d)
#define FSUB4(m, n, d)  ENCODE(0x4ea0d400, m, n, d) // n - m
#define FMUL4(m, n, d)  ENCODE(0x6e20dc00, m, n, d)
#define FDIV4(m, n, d)  ENCODE(0x6e20fc00, m, n, d) // n / m
#define FMAX4(m, n, d)  ENCODE(0x4e20f400, m, n, d)
#define FMIN4(m, n, d)  ENCODE(0x4ea0f400, m, n, d)
#define FADDP4(m, n, d) ENCODE(0x6e20d400, m, n, d) // sums of neighbours
#define FMAXP4(m, n, d) ENCODE(0x6e20f400, m, n, d) // the larger of neighbours
#define FABS4(n, d)     ENCODE(0x4ea0f800, 0, n, d)
#define SCVTF4(n, d)    ENCODE(0x4e21d800, 0, n, d) // integers to floats
#define FCVTNS4(n, d)   ENCODE(0x4e21a800, 0, n, d) // floats to the nearest integers

// These widen the low half of a register, or the high half if they end in 2.
#define SXTL(n, d)      ENCODE(0x0f08a400, 0, n, d) // bytes to words
#define SXTL2(n, d)     ENCODE(0x4f08a400, 0, n, d)
#define SMLAL(m, n, d)  ENCODE(0x0e608000, m, n, d) // d += words of n * words of m
#define SMLAL2(m, n, d) ENCODE(0x4e608000, m, n, d)
#define SMLAL_BY(m, i, n, d)  ENCODE(0x0f402000 | (i)<<20, m, n, d) // d += words of n * word i of m
#define SMLAL2_BY(m, i, n, d) ENCODE(0x4f402000 | (i)<<20, m, n, d)

// These are the same as Go's own, but take numbers too.
#define FMLA4(m, n, d) ENCODE(0x4e20cc00, m, n, d) // d += n * m
#define CLEAR(d)       ENCODE(0x6e201c00, d, d, d)

// LOAD_CONSTANTS fills V20 to V30 with the constants, in their order.
#define LOAD_CONSTANTS \
	MOVD    $·constants(SB), R9                      \
	VLD4R.P 16(R9), [V20.S4, V21.S4, V22.S4, V23.S4] \
	VLD4R.P 16(R9), [V24.S4, V25.S4, V26.S4, V27.S4] \
	VLD3R   (R9), [V28.S4, V29.S4, V30.S4]

// TERM sets V1 to a coefficient plus V0 times V1.
#define TERM(coefficient) \
	FMUL4(0, 1, 1) \
	FADD4(coefficient, 1, 1)

// POWER sets V1 to 2^V0, and overwrites V0 and V2.
#define POWER \
	FMAX4(25, 0, 0)          \
	FMIN4(26, 0, 0)          \
	FCVTNS4(0, 2)            \
	SCVTF4(2, 1)             \
	FSUB4(1, 0, 0)           \
	VMOV V24.B16, V1.B16     \
	TERM(23)                 \
	TERM(22)                 \
	TERM(21)                 \
	TERM(20)                 \
	VSHL $23, V2.S4, V2.S4   \
	VADD V2.S4, V1.S4, V1.S4

// FOLD combines all the lanes of a register, and leaves the result in each of them.
#define FOLD(PAIRWISE, lanes) \
	PAIRWISE(lanes, lanes, lanes) \
	PAIRWISE(lanes, lanes, lanes)

// A tile's sums are in V16 to V31, four registers to a row.
#define CLEAR_ROW(row) \
	CLEAR(row)   \
	CLEAR(row+1) \
	CLEAR(row+2) \
	CLEAR(row+3)

#define CLEAR_TILE \
	CLEAR_ROW(16) \
	CLEAR_ROW(20) \
	CLEAR_ROW(24) \
	CLEAR_ROW(28)

// STORE_TILE stores the sums at R0, in rows that are R1 floats apart.
#define STORE_TILE \
	LSL    $2, R1                                     \
	VST1.P [V16.S4, V17.S4, V18.S4, V19.S4], (R0)(R1) \
	VST1.P [V20.S4, V21.S4, V22.S4, V23.S4], (R0)(R1) \
	VST1.P [V24.S4, V25.S4, V26.S4, V27.S4], (R0)(R1) \
	VST1   [V28.S4, V29.S4, V30.S4, V31.S4], (R0)

// func roundVector(out []int16, values []float32, levels float32) (scale float32)
TEXT ·roundVector(SB), NOSPLIT, $0-60
	MOVD  out_base+0(FP), R0
	MOVD  values_base+24(FP), R1
	MOVD  values_len+32(FP), R2
	FMOVS levels+48(FP), F5
	LOAD_CONSTANTS // V30 is the largest so far
	MOVD  R1, R3
	MOVD  R2, R4

largest:
	VLD1.P 32(R3), [V0.S4, V1.S4]
	FABS4(0, 0)
	FABS4(1, 1)
	FMAX4(1, 0, 0)
	FMAX4(0, 30, 30)
	SUBS   $8, R4
	BGT    largest

	FOLD(FMAXP4, 30)
	FDIVS F5, F30, F0
	FMOVS F0, scale+56(FP)
	VDUP  V5.S[0], V5.S4
	FDIV4(30, 5, 5)

convert:
	VLD1.P 32(R1), [V0.S4, V1.S4]
	FMUL4(5, 0, 0)
	FMUL4(5, 1, 1)
	FCVTNS4(0, 0)
	FCVTNS4(1, 1)
	VUZP1  V1.H8, V0.H8, V0.H8
	VST1.P [V0.H8], 16(R0)
	SUBS   $8, R2
	BGT    convert
	RET

// ADD_INPUT adds to a row's sums word i of its pair, times the weights in two registers.
#define ADD_INPUT(pair, i, weights, row) \
	SMLAL_BY(pair, i, weights, row)       \
	SMLAL2_BY(pair, i, weights, row+1)    \
	SMLAL_BY(pair, i, weights+1, row+2)   \
	SMLAL2_BY(pair, i, weights+1, row+3)

// ADD_INPUTS does that for every row, whose pairs are in V0 to V3.
#define ADD_INPUTS(i, weights) \
	ADD_INPUT(0, i, weights, 16) \
	ADD_INPUT(1, i, weights, 20) \
	ADD_INPUT(2, i, weights, 24) \
	ADD_INPUT(3, i, weights, 28)

// SCALE finishes the nth four sums of a row, with the scales from V4 and the biases from V8.
#define SCALE(rowScale, row, n) \
	SCVTF4(row+n, row+n)          \
	FMUL4(rowScale, row+n, row+n) \
	FMUL4(4+n, row+n, row+n)      \
	FADD4(8+n, row+n, row+n)

#define SCALE_ROW(rowScale, row) \
	SCALE(rowScale, row, 0) \
	SCALE(rowScale, row, 1) \
	SCALE(rowScale, row, 2) \
	SCALE(rowScale, row, 3)

// func linearTileVector(out []float32, stride int, in []int16, rowScales []float32, panel []int8, scales, biases []float32)
TEXT ·linearTileVector(SB), NOSPLIT, $0-152
	MOVD panel_base+80(FP), R0
	MOVD panel_len+88(FP), R1
	MOVD in_base+32(FP), R2    // R2 to R5 walk the rows
	ADD  R1>>3, R2, R3
	ADD  R1>>3, R3, R4
	ADD  R1>>3, R4, R5
	CLEAR_TILE

pairs:
	VLD2.P  32(R0), [V8.B16, V9.B16] // the weights of the pair's first input, and of its second
	FMOVS.P 4(R2), F0
	FMOVS.P 4(R3), F1
	FMOVS.P 4(R4), F2
	FMOVS.P 4(R5), F3
	SXTL(8, 4)
	SXTL2(8, 5)
	SXTL(9, 6)
	SXTL2(9, 7)
	ADD_INPUTS(0, 4)
	ADD_INPUTS(1, 6)
	SUBS    $32, R1
	BGT     pairs

	MOVD  rowScales_base+56(FP), R0
	VLD4R (R0), [V0.S4, V1.S4, V2.S4, V3.S4]
	MOVD  scales_base+104(FP), R0
	VLD1  (R0), [V4.S4, V5.S4, V6.S4, V7.S4]
	MOVD  biases_base+128(FP), R0
	VLD1  (R0), [V8.S4, V9.S4, V10.S4, V11.S4]
	SCALE_ROW(0, 16)
	SCALE_ROW(1, 20)
	SCALE_ROW(2, 24)
	SCALE_ROW(3, 28)
	MOVD  out_base+0(FP), R0
	MOVD  stride+24(FP), R1
	STORE_TILE
	RET

// ADD_PRODUCT adds to a row's sums a factor times the values in V4 to V7.
#define ADD_PRODUCT(factor, row) \
	FMLA4(factor, 4, row)   \
	FMLA4(factor, 5, row+1) \
	FMLA4(factor, 6, row+2) \
	FMLA4(factor, 7, row+3)

// func floatTileVector(out []float32, outStride int, left []float32, leftStride int, right []float32, rightStride, depth int)
TEXT ·floatTileVector(SB), NOSPLIT, $0-104
	MOVD leftStride+56(FP), R1
	MOVD left_base+32(FP), R2  // R2 to R5 walk the rows
	ADD  R1<<2, R2, R3
	ADD  R1<<2, R3, R4
	ADD  R1<<2, R4, R5
	MOVD right_base+64(FP), R0
	MOVD rightStride+88(FP), R1
	LSL  $2, R1
	MOVD depth+96(FP), R6
	CLEAR_TILE

products:
	VLD1.P  (R0)(R1), [V4.S4, V5.S4, V6.S4, V7.S4]
	VLD1R.P 4(R2), [V0.S4]
	VLD1R.P 4(R3), [V1.S4]
	VLD1R.P 4(R4), [V2.S4]
	VLD1R.P 4(R5), [V3.S4]
	ADD_PRODUCT(0, 16)
	ADD_PRODUCT(1, 20)
	ADD_PRODUCT(2, 24)
	ADD_PRODUCT(3, 28)
	SUBS    $1, R6
	BGT     products

	MOVD out_base+0(FP), R0
	MOVD outStride+24(FP), R1
	STORE_TILE
	RET

// func softmaxVector(row []float32)
TEXT ·softmaxVector(SB), NOSPLIT, $0-24
	MOVD row_base+0(FP), R0
	MOVD row_len+8(FP), R1
	ADD  R1<<2, R0, R1      // the row's end
	LOAD_CONSTANTS
	VLD1 (R0), [V3.S4]
	MOVD R0, R2

largest:
	VLD1.P 16(R2), [V0.S4]
	FMAX4(0, 3, 3)
	CMP    R1, R2
	BNE    largest

	FOLD(FMAXP4, 3)
	CLEAR(4) // the sum
	MOVD R0, R2

powers:
	VLD1   (R2), [V0.S4]
	FSUB4(3, 0, 0)
	FMUL4(27, 0, 0)
	POWER
	VST1.P [V1.S4], 16(R2)
	FADD4(1, 4, 4)
	CMP    R1, R2
	BNE    powers

	FOLD(FADDP4, 4)
	FDIV4(4, 20, 4)

shares:
	VLD1   (R0), [V0.S4]
	FMUL4(4, 0, 0)
	VST1.P [V0.S4], 16(R0)
	CMP    R1, R0
	BNE    shares
	RET

// func geluVector(values []float32)
TEXT ·geluVector(SB), NOSPLIT, $0-24
	MOVD values_base+0(FP), R0
	MOVD values_len+8(FP), R1
	LOAD_CONSTANTS

values:
	VLD1   (R0), [V3.S4]
	FMUL4(3, 3, 0)
	FMUL4(29, 0, 0)
	FADD4(28, 0, 0)
	FMUL4(3, 0, 0)
	POWER
	FADD4(20, 1, 1)
	FDIV4(1, 3, 3)
	VST1.P [V3.S4], 16(R0)
	SUBS   $4, R1
	BGT    values
	RET

// func dotVector(words []int16, bytes []int8) (sum int32)
TEXT ·dotVector(SB), NOSPLIT, $0-52
	MOVD words_base+0(FP), R0
	MOVD words_len+8(FP), R1
	MOVD bytes_base+24(FP), R2
	CLEAR_ROW(16)

products:
	VLD1.P 32(R0), [V0.H8, V1.H8]
	VLD1.P 16(R2), [V4.B16]
	SXTL(4, 2)
	SXTL2(4, 3)
	SMLAL(0, 2, 16)
	SMLAL2(0, 2, 17)
	SMLAL(1, 3, 18)
	SMLAL2(1, 3, 19)
	SUBS   $16, R1
	BGT    products

	VADD  V17.S4, V16.S4, V16.S4
	VADD  V19.S4, V18.S4, V18.S4
	VADD  V18.S4, V16.S4, V16.S4
	VADDV V16.S4, V0
	VMOV  V0.S[0], R0
	MOVW  R0, sum+48(FP)
	RET
