# What nbgrader writes in place of "// AUTOTEST expression": tests that the expression has the
# type and the value that it has with the solution. Floats are compared to 5 digits.
warpbook:
  setup: "//warpbook:test"
  dispatch: 'fmt.Sprintf("%T", {{snippet}})'
  normalize: 'strconv.QuoteToASCII(fmt.Sprint({{snippet}}))'
  hash: 'fmt.Sprintf("%x", sha256.Sum256([]byte({{snippet}} + "{{salt}}")))'
  # nbgrader has escaped the message's quotes, but not its backslashes.
  check: |-
    if {{snippet}} != {{value|tojson}} {
    	panic("{{message|replace('\\', '\\\\')|replace('\\\\"', '\\"')}}")
    }
  templates:
    default:
      - &type
        test: 'fmt.Sprintf("%T", {{snippet}})'
        fail: "{{snippet}} has the wrong type"
      - test: "{{snippet}}"
        fail: "{{snippet}} has the wrong value"
    float32: &floats
      - *type
      - test: 'fmt.Sprintf("%.5g", {{snippet}})'
        fail: "{{snippet}} has the wrong value"
    float64: *floats
    "[]float32": *floats
    "[]float64": *floats
