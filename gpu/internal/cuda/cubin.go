package cuda

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
)

// A cubin is an ELF file. Its section .nv.info is a list of attributes, each a format,
// a name and 16 bits; in the sized format those count the bytes that follow. The two
// that are read here have a function's symbol and a number, as "cuobjdump -elf" shows.
const (
	sizedFormat        = 4
	stackSizeAttribute = 0x12
	registersAttribute = 0x2f
)

// versionOffset is where an ELF header has e_version.
const versionOffset = 20

// resourcesOf reads what the driver would report for a cubin's kernel.
func resourcesOf(cubin []byte, symbol string) (Resources, error) {
	// Before CUDA 13 the header's version is the toolkit's, which package elf refuses.
	if cubin = slices.Clone(cubin); len(cubin) >= versionOffset+4 {
		binary.LittleEndian.PutUint32(cubin[versionOffset:], uint32(elf.EV_CURRENT))
	}
	file, err := elf.NewFile(bytes.NewReader(cubin))
	if err != nil {
		return Resources{}, fmt.Errorf("NVRTC's output cannot be read: %w", err)
	}
	var info []byte
	symbols, err := file.Symbols()
	if section := file.Section(".nv.info"); err == nil && section != nil {
		info, err = section.Data()
	}
	kernel := 1 + slices.IndexFunc(symbols, func(s elf.Symbol) bool { return s.Name == symbol })
	var r Resources
	for len(info) >= 4 {
		name, size := info[1], 0
		if info[0] == sizedFormat {
			size = min(int(binary.LittleEndian.Uint16(info[2:])), len(info)-4)
		}
		if size == 8 && int(binary.LittleEndian.Uint32(info[4:])) == kernel {
			switch value := int(binary.LittleEndian.Uint32(info[8:])); name {
			case registersAttribute:
				r.Registers = value
			case stackSizeAttribute:
				r.LocalBytes = value
			}
		}
		info = info[4+size:]
	}
	if r.Registers == 0 {
		return r, errors.Join(errors.New("NVRTC's output does not say how many registers the kernel has"), err)
	}
	return r, nil
}
