package hostcode

import (
	"warpbook/gpu/internal/cfront/tree"
	"warpbook/internal/scalar"
)

// kinds has the operations for each scalar kind. Those that it cannot have are left out.
var kinds = map[tree.Kind]struct {
	load, store                           scalar.Op
	add, sub, mul, div, rem, shl, shr     scalar.Op
	addMul, eq, lt, le                    scalar.Op
	fromInteger, fromUnsigned, fromDouble scalar.Op
}{
	tree.Bool:    {load: scalar.LoadU8, store: scalar.Store8, eq: scalar.Eq, lt: scalar.Lt, le: scalar.Le},
	tree.I8:      {load: scalar.LoadI8, store: scalar.Store8, fromInteger: scalar.ToI8, fromDouble: scalar.F64ToI32},
	tree.U8:      {load: scalar.LoadU8, store: scalar.Store8, fromInteger: scalar.ToU8, fromDouble: scalar.F64ToI32},
	tree.I16:     {load: scalar.LoadI16, store: scalar.Store16, fromInteger: scalar.ToI16, fromDouble: scalar.F64ToI32},
	tree.U16:     {load: scalar.LoadU16, store: scalar.Store16, fromInteger: scalar.ToU16, fromDouble: scalar.F64ToI32},
	tree.Pointer: {load: scalar.Load64, store: scalar.Store64, eq: scalar.Eq, lt: scalar.LtU, le: scalar.LeU},
	tree.I32: {
		load: scalar.LoadI32, store: scalar.Store32, eq: scalar.Eq, lt: scalar.Lt, le: scalar.Le,
		add: scalar.AddI32, sub: scalar.SubI32, mul: scalar.MulI32, div: scalar.DivI32, rem: scalar.RemI32,
		shl: scalar.ShlI32, shr: scalar.ShrI32, fromInteger: scalar.ToI32, fromDouble: scalar.F64ToI32,
	},
	tree.U32: {
		load: scalar.LoadU32, store: scalar.Store32, eq: scalar.Eq, lt: scalar.Lt, le: scalar.Le,
		add: scalar.AddU32, sub: scalar.SubU32, mul: scalar.MulU32, div: scalar.DivU32, rem: scalar.RemU32,
		shl: scalar.ShlU32, shr: scalar.ShrU32, fromInteger: scalar.ToU32, fromDouble: scalar.F64ToI64,
	},
	tree.I64: {
		load: scalar.Load64, store: scalar.Store64, eq: scalar.Eq, lt: scalar.Lt, le: scalar.Le,
		add: scalar.Add, sub: scalar.Sub, mul: scalar.Mul, div: scalar.Div, rem: scalar.Rem,
		shl: scalar.Shl, shr: scalar.Shr, fromDouble: scalar.F64ToI64,
	},
	tree.U64: {
		load: scalar.Load64, store: scalar.Store64, eq: scalar.Eq, lt: scalar.LtU, le: scalar.LeU,
		add: scalar.Add, sub: scalar.Sub, mul: scalar.Mul, div: scalar.DivU64, rem: scalar.RemU64,
		shl: scalar.Shl, shr: scalar.ShrU64, fromDouble: scalar.F64ToU64,
	},
	tree.F32: {
		load: scalar.LoadU32, store: scalar.Store32, eq: scalar.EqF32, lt: scalar.LtF32, le: scalar.LeF32,
		add: scalar.AddF32, sub: scalar.SubF32, mul: scalar.MulF32, div: scalar.DivF32, addMul: scalar.AddMulF32,
		fromInteger: scalar.I64ToF32, fromUnsigned: scalar.U64ToF32, fromDouble: scalar.F64ToF32,
	},
	tree.F64: {
		load: scalar.Load64, store: scalar.Store64, eq: scalar.EqF64, lt: scalar.LtF64, le: scalar.LeF64,
		add: scalar.AddF64, sub: scalar.SubF64, mul: scalar.MulF64, div: scalar.DivF64, addMul: scalar.AddMulF64,
		fromInteger: scalar.I64ToF64, fromUnsigned: scalar.U64ToF64,
	},
}

var opposites = map[tree.Op]tree.Op{
	tree.Eq: tree.Ne, tree.Ne: tree.Eq, tree.Lt: tree.Ge, tree.Ge: tree.Lt, tree.Le: tree.Gt, tree.Gt: tree.Le,
}

var branches = map[scalar.Op]scalar.Op{
	scalar.Eq: scalar.IfEq, scalar.Ne: scalar.IfNe, scalar.Lt: scalar.IfLt, scalar.Le: scalar.IfLe,
	scalar.LtU: scalar.IfLtU, scalar.LeU: scalar.IfLeU,
}

func arithmetic(op tree.Op, kind tree.Kind) scalar.Op {
	var found scalar.Op
	switch k := kinds[kind]; op {
	case tree.Add:
		found = k.add
	case tree.Sub:
		found = k.sub
	case tree.Mul:
		found = k.mul
	case tree.Div:
		found = k.div
	case tree.Rem:
		found = k.rem
	case tree.Shl:
		found = k.shl
	case tree.Shr:
		found = k.shr
	case tree.Eq:
		found = k.eq
	case tree.Lt:
		found = k.lt
	case tree.Le:
		found = k.le
	case tree.And:
		found = scalar.And
	case tree.Or:
		found = scalar.Or
	case tree.Xor:
		found = scalar.Xor
	case tree.Ne:
		found = scalar.Ne
	}
	if found == scalar.Move {
		panic("hostcode: no " + string(op) + " for " + kind.Type().Name)
	}
	return found
}

// comparison returns the operation for x op y, and its operands in its own order.
func comparison(op tree.Op, kind tree.Kind, x, y scalar.Reg) (_ scalar.Op, _, _ scalar.Reg) {
	switch op {
	case tree.Gt:
		return arithmetic(tree.Lt, kind), y, x
	case tree.Ge:
		return arithmetic(tree.Le, kind), y, x
	}
	return arithmetic(op, kind), x, y
}
