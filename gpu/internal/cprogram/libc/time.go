package libc

import (
	"fmt"
	"strings"
	"time"

	"warpbook/gpu/internal/cprogram/process"
	"warpbook/internal/scalar"
)

const tmSize = 56 // of a struct tm

func (l *Library) times() process.Library {
	now := func() time.Time { return l.Clock.Start.Add(l.Clock.Read()) }
	pair := func(at scalar.Pointer, seconds int64, fraction int) int {
		l.Put(at, 8, int(seconds))
		l.Put(at.Add(8), 8, fraction)
		return 0
	}
	moment := func(at scalar.Pointer) time.Time { return time.Unix(int64(l.Get(at, 8)), 0) }
	text := func(t time.Time) int {
		at := l.static("asctime", 64)
		l.PutString(at, t.Format(time.ANSIC)+"\n")
		return int(at)
	}
	return process.Library{
		"clock": func(args) int { return int(l.Clock.Read().Microseconds()) },
		"time": func(a args) int {
			seconds := int(l.Clock.Start.Add(l.Clock.Now()).Unix())
			if a[0] != 0 {
				l.Put(a.Pointer(0), 8, seconds)
			}
			return seconds
		},
		"gettimeofday": func(a args) int {
			t := now()
			return pair(a.Pointer(0), t.Unix(), t.Nanosecond()/1000)
		},
		"clock_gettime": func(a args) int {
			const realtime = 0
			if a[0] == realtime {
				t := now()
				return pair(a.Pointer(1), t.Unix(), t.Nanosecond())
			}
			d := l.Clock.Read()
			return pair(a.Pointer(1), int64(d/time.Second), int(d%time.Second))
		},
		"sleep":  func(a args) int { return l.sleep(time.Duration(a[0]) * time.Second) },
		"usleep": func(a args) int { return l.sleep(time.Duration(a[0]) * time.Microsecond) },
		"nanosleep": func(a args) int {
			return l.sleep(time.Duration(l.Get(a.Pointer(0), 8))*time.Second + time.Duration(l.Get(a.Pointer(0).Add(8), 8)))
		},
		"localtime": func(a args) int { return l.putTime(l.static("localtime", tmSize), moment(a.Pointer(0))) },
		"gmtime":    func(a args) int { return l.putTime(l.static("localtime", tmSize), moment(a.Pointer(0)).UTC()) },
		"mktime": func(a args) int {
			t := l.getTime(a.Pointer(0))
			l.putTime(a.Pointer(0), t)
			return int(t.Unix())
		},
		"ctime":   func(a args) int { return text(moment(a.Pointer(0))) },
		"asctime": func(a args) int { return text(l.getTime(a.Pointer(0))) },
		"strftime": func(a args) int {
			s := l.strftime(l.String(a.Pointer(2)), l.getTime(a.Pointer(3)))
			if uint64(len(s)) >= a[1] {
				return 0
			}
			l.PutString(a.Pointer(0), s)
			return len(s)
		},
	}
}

func (l *Library) sleep(d time.Duration) int {
	l.Flush()
	select {
	case <-time.After(d):
		l.Clock.Pass(d)
	case <-l.ctx.Done():
		l.Stop(l.ctx.Err())
	}
	return 0
}

func (l *Library) putTime(at scalar.Pointer, t time.Time) int {
	for i, field := range []int{t.Second(), t.Minute(), t.Hour(), t.Day(), int(t.Month()) - 1, t.Year() - 1900, int(t.Weekday()), t.YearDay() - 1, process.Bool(t.IsDST())} {
		l.Put(at.Add(4*i), 4, field)
	}
	return int(at)
}

func (l *Library) getTime(at scalar.Pointer) time.Time {
	field := func(i int) int { return l.Get(at.Add(4*i), 4) }
	return time.Date(field(5)+1900, time.Month(field(4)+1), field(3), field(2), field(1), field(0), 0, time.Local)
}

var timeLayouts = map[byte]string{
	'a': "Mon", 'A': "Monday", 'b': "Jan", 'h': "Jan", 'B': "January", 'c': time.ANSIC, 'd': "02", 'D': "01/02/06", 'x': "01/02/06",
	'e': "_2", 'F': time.DateOnly, 'H': "15", 'I': "03", 'j': "002", 'm': "01", 'M': "04", 'p': "PM", 'r': "03:04:05 PM", 'R': "15:04",
	'S': "05", 'T': time.TimeOnly, 'X': time.TimeOnly, 'y': "06", 'Y': "2006", 'z': "-0700", 'Z': "MST", 'n': "\n", 't': "\t", '%': "%",
}

func (l *Library) strftime(format string, t time.Time) string {
	var b strings.Builder
	for i := 0; i < len(format); i++ {
		if format[i] != '%' || i+1 == len(format) {
			b.WriteByte(format[i])
			continue
		}
		i++
		layout, known := timeLayouts[format[i]]
		if !known {
			l.abort("", "strftime's %%%c is not supported.", format[i])
		}
		fmt.Fprint(&b, t.Format(layout))
	}
	return b.String()
}
