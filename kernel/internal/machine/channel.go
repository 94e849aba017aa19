package machine

import (
	"reflect"

	"warpbook/kernel/internal/forge"
)

// wait is a select that an abort can end.
func wait(cases ...reflect.SelectCase) (chosen int, received reflect.Value, ok bool) {
	abort := reflect.SelectCase{Dir: reflect.SelectRecv, Chan: reflect.ValueOf(Context().Done())}
	Park(func() { chosen, received, ok = reflect.Select(append(cases, abort)) })
	if chosen == len(cases) {
		Halt()
	}
	return chosen, received, ok
}

// Send takes a channel and a value.
func Send(args []reflect.Value) []reflect.Value {
	if !args[0].TrySend(args[1]) {
		wait(reflect.SelectCase{Dir: reflect.SelectSend, Chan: args[0], Send: args[1]})
	}
	return nil
}

// Receive takes a channel, and returns a value and whether it was sent.
func Receive(args []reflect.Value) []reflect.Value {
	v, ok := args[0].TryRecv()
	if !v.IsValid() {
		_, v, ok = wait(reflect.SelectCase{Dir: reflect.SelectRecv, Chan: args[0]})
	}
	return []reflect.Value{v, reflect.ValueOf(ok)}
}

// Select returns a select statement. It takes each case's channel, followed by the value
// if it sends. It returns the chosen case or -1, whether a received value was sent, and
// a value for each case that receives.
func Select(directions []reflect.SelectDir, blocking bool) forge.Body {
	return func(args []reflect.Value) []reflect.Value {
		cases := make([]reflect.SelectCase, len(directions), len(directions)+1)
		for i, direction := range directions {
			cases[i], args = reflect.SelectCase{Dir: direction, Chan: args[0]}, args[1:]
			if direction == reflect.SelectSend {
				cases[i].Send, args = args[0], args[1:]
			}
		}
		chosen, received, ok := choose(cases, blocking)
		results := []reflect.Value{reflect.ValueOf(chosen), reflect.ValueOf(ok)}
		for i, c := range cases {
			switch {
			case c.Dir == reflect.SelectSend:
			case i == chosen:
				results = append(results, received)
			default:
				results = append(results, reflect.Zero(c.Chan.Type().Elem()))
			}
		}
		return results
	}
}

func choose(cases []reflect.SelectCase, blocking bool) (chosen int, received reflect.Value, ok bool) {
	if blocking {
		return wait(cases...)
	}
	chosen, received, ok = reflect.Select(append(cases, reflect.SelectCase{Dir: reflect.SelectDefault}))
	if chosen == len(cases) {
		chosen = -1
	}
	return chosen, received, ok
}
