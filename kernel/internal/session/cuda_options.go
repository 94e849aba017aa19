package session

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"warpbook/internal/cell/cudac"
	"warpbook/kernel/internal/split"
)

// cudaCell is a CUDA C cell with the options on its first line.
type cudaCell struct {
	cudac.Source
	args    []string
	show    bool
	ignored []string // those that ask for something that Warpbook does otherwise
}

// These are nvcc's and nvcc4jupyter's. The first two sets change nothing that a program can see.
const (
	idleOption      = `^(-O\d?|-[gGw]|-lineinfo|-l[a-z]+|-m64|--?(std|arch|gpu-architecture|code|gencode|rdc|Xcompiler|Xptxas)=.*|-W.*|--(expt-.*|extended-lambda))$`
	idleWithValue   = `^(--?(std|arch|gpu-architecture|code|gencode|rdc|Xcompiler|Xptxas)|-[no]|--name|-l|--profiler|-a|--profiler-args)$`
	profilingOption = `^(-[tp]|--timeit|--profile|--?use_fast_math)$`
)

func (c *cudaCell) parseOptions(options string) error {
	words, balanced := split.Words(options)
	if !balanced {
		return errors.New("a quote on this line is never closed")
	}
	for len(words) > 0 {
		word, matches := words[0], func(pattern string) bool { return regexp.MustCompile(pattern).MatchString(words[0]) }
		takesValue := word == "-I" || word == "-D" || word == "-c" || word == "--compiler-args" || matches(idleWithValue)
		if takesValue && len(words) == 1 {
			return fmt.Errorf("%s needs a value after it", word)
		}
		value := word[min(2, len(word)):]
		if takesValue {
			value = words[1]
		}
		switch {
		case word == "--":
			c.args = words[1:]
			return nil
		case word == "--show":
			c.show = true
		case strings.HasPrefix(word, "-I"):
			c.IncludeDirs = append(c.IncludeDirs, value)
		case strings.HasPrefix(word, "-D"):
			c.Defines = append(c.Defines, value)
		case word == "-c" || word == "--compiler-args":
			if err := c.parseOptions(value); err != nil {
				return err
			}
		case strings.HasPrefix(word, "--compiler-args="):
			if err := c.parseOptions(strings.TrimPrefix(word, "--compiler-args=")); err != nil {
				return err
			}
		case matches(profilingOption):
			c.ignored = append(c.ignored, word)
		case !takesValue && !matches(idleOption):
			return fmt.Errorf("%%%%cuda has no option %s; it takes --show, -D NAME=VALUE, -I DIR, and after -- the program's arguments", word)
		}
		if words = words[1:]; takesValue {
			words = words[1:]
		}
	}
	return nil
}
