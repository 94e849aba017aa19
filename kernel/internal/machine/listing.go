package machine

import (
	"cmp"
	"fmt"
	"strings"
)

// operations has each one's name and its operands: r for a register, n for a number, and
// _ for one that is unused. A jump's targets are in c and d.
var operations = [...]struct {
	name, operands string
	targets        int
}{
	opMove: {"move", "rr", 0},

	opAdd: {"add", "rrr", 0}, opSub: {"sub", "rrr", 0}, opMul: {"mul", "rrr", 0},
	opDiv: {"div", "rrr", 0}, opRem: {"rem", "rrr", 0}, opDivU: {"div.u", "rrr", 0}, opRemU: {"rem.u", "rrr", 0},
	opAnd: {"and", "rrr", 0}, opOr: {"or", "rrr", 0}, opXor: {"xor", "rrr", 0},
	opShl: {"shl", "rrr", 0}, opShr: {"shr", "rrr", 0}, opShrU: {"shr.u", "rrr", 0},
	opAddF64: {"add.f64", "rrr", 0}, opSubF64: {"sub.f64", "rrr", 0}, opMulF64: {"mul.f64", "rrr", 0}, opDivF64: {"div.f64", "rrr", 0},
	opAddF32: {"add.f32", "rrr", 0}, opSubF32: {"sub.f32", "rrr", 0}, opMulF32: {"mul.f32", "rrr", 0}, opDivF32: {"div.f32", "rrr", 0},

	opMulAdd: {"muladd", "rrrr", 0}, opMulAddF64: {"muladd.f64", "rrrr", 0}, opMulAddF32: {"muladd.f32", "rrrr", 0},

	opSqrt: {"sqrt", "rr", 0}, opAbs: {"abs", "rr", 0}, opIntToF64: {"int.f64", "rr", 0}, opIntToF32: {"int.f32", "rr", 0},
	opF64ToInt: {"f64.int", "rr", 0}, opF64ToF32: {"f64.f32", "rr", 0}, opF32ToF64: {"f32.f64", "rr", 0},

	opLoad: {"load", "rrn", 0}, opLoadPointer: {"load.ptr", "rrn", 0},
	opLoadI8: {"load.i8", "rrn", 0}, opLoadI16: {"load.i16", "rrn", 0}, opLoadI32: {"load.i32", "rrn", 0},
	opLoadU8: {"load.u8", "rrn", 0}, opLoadU16: {"load.u16", "rrn", 0}, opLoadU32: {"load.u32", "rrn", 0},
	opStore: {"store", "rrn", 0}, opStorePointer: {"store.ptr", "rrn", 0},
	opStore8: {"store.8", "rrn", 0}, opStore16: {"store.16", "rrn", 0}, opStore32: {"store.32", "rrn", 0},
	opCopy: {"copy", "_rnrn", 0}, opCopy16: {"copy.16", "_rnrn", 0},
	opCopySlice: {"copy.slice", "_rnrn", 0}, opCopyString: {"copy.string", "_rnrn", 0}, opCopyInterface: {"copy.iface", "_rnrn", 0},
	opAddress: {"address", "rrn", 0}, opArray: {"array", "rrnrrn", 0},

	opElement: {"element", "rrnrrn", 0}, opLoadElement: {"get", "rrnrr", 0},
	opLoadElementU8: {"get.u8", "rrnrr", 0}, opLoadElementI32: {"get.i32", "rrnrr", 0}, opLoadElementU32: {"get.u32", "rrnrr", 0},
	opStoreElement: {"set", "rrnrr", 0}, opStoreElement8: {"set.8", "rrnrr", 0}, opStoreElement32: {"set.32", "rrnrr", 0},

	opIfEqual: {"if.eq", "rr", 2}, opIfLess: {"if.lt", "rr", 2}, opIfLessU: {"if.lt.u", "rr", 2},
	opIfLessF64: {"if.lt.f64", "rr", 2}, opIfAtMostF64: {"if.le.f64", "rr", 2},
	opIfLessF32: {"if.lt.f32", "rr", 2}, opIfAtMostF32: {"if.le.f32", "rr", 2}, opIfTest: {"", "", 2},
	opJump: {"jump", "", 1}, opLoop: {"loop", "", 1}, opLoopLess: {"loop.lt", "rr", 2}, opLoopNext: {"loop.next", "rr__r", 2},

	opCheckNil: {"check.nil", "r", 0}, opCheckShift: {"check.shift", "r", 0}, opCall: {"call", "", 0}, opStep: {}, opReturn: {"return", "", 0},
}

// String lists the code. A register is named by its offset in the frame.
func (r *Routine) String() string {
	var text strings.Builder
	for i, in := range r.code[:len(r.code)-1] {
		operation := operations[in.op]
		line := fmt.Sprintf("%3d  %-11s", i, cmp.Or(r.names[i], operation.name))
		for j, form := range operation.operands {
			switch operand := []int32{in.a, in.b, in.c, in.d, in.e, in.f}[j]; {
			case form == 'r' && operand == self:
				line += " frame"
			case form == 'r':
				line += fmt.Sprint(" r", operand)
			case form == 'n':
				line += fmt.Sprint(" ", operand)
			}
		}
		for _, target := range in.targets() {
			line += fmt.Sprint(" →", i+int(*target/instrSize))
		}
		text.WriteString(strings.TrimRight(line, " ") + "\n")
	}
	return text.String()
}
