package native

import (
	"context"
	"errors"
	"flag"
	"reflect"
	"slices"
	"strings"
	"sync"

	"warpbook/kernel/internal/machine"
)

var flagDefiners = strings.Fields(`Bool BoolVar BoolFunc Duration DurationVar Float64 Float64Var Func Int IntVar
	Int64 Int64Var String StringVar TextVar Uint UintVar Uint64 Uint64Var Var`)

// flagDefiner returns a stand-in for a function or method that defines a flag. It lets a
// cell define again what an earlier one did, as it may with any other name.
func flagDefiner(fullName string) (reflect.Value, bool) {
	name, isMethod := strings.CutPrefix(fullName, "(*flag.FlagSet).")
	name, isFunction := strings.CutPrefix(name, "flag.")
	if !isMethod && !isFunction || !slices.Contains(flagDefiners, name) {
		return reflect.Value{}, false
	}
	method, _ := reflect.TypeFor[*flag.FlagSet]().MethodByName(name)
	define := func(args []reflect.Value) []reflect.Value {
		flagName := args[slices.IndexFunc(args, func(arg reflect.Value) bool { return arg.Kind() == reflect.String })]
		makeRoom(args[0].Interface().(*flag.FlagSet), flagName.String())
		return method.Func.Call(args)
	}
	if isMethod {
		return reflect.MakeFunc(method.Type, define), true
	}
	return reflect.MakeFunc(reflect.ValueOf(flag.CommandLine).MethodByName(name).Type(), func(args []reflect.Value) []reflect.Value {
		return define(append([]reflect.Value{reflect.ValueOf(flag.CommandLine)}, args...))
	}), true
}

type flagKey struct {
	set  *flag.FlagSet
	name string
}

// definedFlags has those of the last cell to define any.
var definedFlags struct {
	sync.Mutex
	cell  context.Context
	flags map[flagKey]bool
}

// makeRoom removes a flag that an earlier cell defined. One cell may not define it twice.
func makeRoom(set *flag.FlagSet, name string) {
	definedFlags.Lock()
	defer definedFlags.Unlock()
	if cell := machine.Context(); definedFlags.cell != cell {
		definedFlags.cell, definedFlags.flags = cell, map[flagKey]bool{}
	}
	if key := (flagKey{set, name}); !definedFlags.flags[key] {
		if definedFlags.flags[key] = true; set.Lookup(name) != nil {
			removeFlag(set, name)
		}
	}
}

// removeFlag makes the set anew, since package flag cannot remove one.
func removeFlag(set *flag.FlagSet, name string) {
	rest := flag.NewFlagSet(set.Name(), set.ErrorHandling())
	rest.SetOutput(set.Output())
	set.VisitAll(func(f *flag.Flag) {
		if f.Name != name {
			rest.Var(f.Value, f.Name, f.Usage)
			rest.Lookup(f.Name).DefValue = f.DefValue
		}
	})
	if rest.Usage = set.Usage; set.Parsed() {
		_ = rest.Parse(append([]string{"--"}, set.Args()...)) // there is no flag in it to be wrong
	}
	*set = *rest
}

// parseFlags ends the cell where flag.ExitOnError would end the process.
func parseFlags(set *flag.FlagSet, arguments []string) error {
	if set.ErrorHandling() != flag.ExitOnError {
		return set.Parse(arguments)
	}
	set.Init(set.Name(), flag.ContinueOnError)
	defer set.Init(set.Name(), flag.ExitOnError)
	if err := set.Parse(arguments); errors.Is(err, flag.ErrHelp) {
		machine.Exit(0)
	} else if err != nil {
		machine.Exit(2)
	}
	return nil
}
