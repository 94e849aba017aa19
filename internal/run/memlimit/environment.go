package memlimit

import (
	"fmt"
	"math"
	"os"
	"strconv"
	"strings"
)

// variable is the one that JupyterHub sets for a user's server.
const variable = "MEM_LIMIT"

const least = 64 << 20

// SetFromEnvironment states the limit that MEM_LIMIT or the machine's size gives. It returns
// that, or math.MaxInt64, with where it came from, and a remark if the variable was not understood.
func SetFromEnvironment() (limit int64, origin, remark string) {
	limit = math.MaxInt64
	if size := machineMemory(); size > 0 {
		limit, origin = size/4*3, "three quarters of this machine's"
	}
	if text := os.Getenv(variable); text != "" {
		if size, ok := parseSize(text); !ok || size < least {
			remark = fmt.Sprintf("%s=%q is ignored: it must be a size of at least 64M, such as 2G.", variable, text)
		} else if size < limit {
			limit, origin = size, "set by "+variable
		}
	}
	if limit < math.MaxInt64 {
		set(limit)
	}
	return limit, origin, remark
}

// parseSize reads a number of bytes, with K, M, G or T for powers of 1024, as JupyterHub does.
func parseSize(text string) (int64, bool) {
	text = strings.ToUpper(strings.TrimSpace(text))
	number := strings.TrimRight(text, "KMGTIB ")
	unit := strings.TrimSuffix(strings.TrimSuffix(strings.TrimSpace(text[len(number):]), "B"), "I")
	power := 0
	if unit != "" {
		power = 1 + strings.Index("KMGT", unit)
	}
	value, err := strconv.ParseFloat(number, 64)
	size := math.Ldexp(value, 10*power)
	if err != nil || len(unit) > 1 || unit != "" && power == 0 || !(size >= 0 && size < math.MaxInt64) {
		return 0, false
	}
	return int64(size), true
}
