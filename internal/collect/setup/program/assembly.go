package program

import (
	"bytes"
	"debug/pe"
	"encoding/binary"
	"errors"
	"io"
	"math/bits"
	"slices"
	"strings"
)

// assembly is what a .NET assembly refers to. The format is that of ECMA-335, partition II, chapters 22 to 25.
type assembly struct {
	// assemblies are managed, and modules are the native libraries that it calls.
	assemblies, modules []string
}

var (
	errNotManaged = errors.New("is a native Windows program, which Linux cannot run")
	errDamaged    = errors.New("is a damaged or cut-off assembly")
)

func readAssembly(path string) (assembly, error) {
	file, err := pe.NewFile(bytes.NewReader(asForWindows(readHead(path, digestedBytes))))
	if err != nil {
		return assembly{}, errDamaged
	}
	var header pe.DataDirectory
	switch optional := file.OptionalHeader.(type) {
	case *pe.OptionalHeader32:
		header = optional.DataDirectory[pe.IMAGE_DIRECTORY_ENTRY_COM_DESCRIPTOR]
	case *pe.OptionalHeader64:
		header = optional.DataDirectory[pe.IMAGE_DIRECTORY_ENTRY_COM_DESCRIPTOR]
	}
	if header.Size == 0 {
		return assembly{}, errNotManaged
	}
	cli := cursor{data: mapped(file, header.VirtualAddress, header.Size), at: 8}
	return readMetadata(mapped(file, uint32(cli.number(4)), uint32(cli.number(4))))
}

// asForWindows clears an image's Machine field, since debug/pe refuses the value in one precompiled for Linux.
func asForWindows(image []byte) []byte {
	c := cursor{data: image, at: 0x3c}
	if machine := int(c.number(4)) + 4; machine > 0 && machine+2 <= len(image) {
		clear(image[machine : machine+2])
	}
	return image
}

// mapped returns the bytes that an image would have at an address.
func mapped(file *pe.File, address, size uint32) []byte {
	for _, s := range file.Sections {
		if offset := address - s.VirtualAddress; address >= s.VirtualAddress && offset < s.Size && s.ReaderAt != nil {
			data, _ := io.ReadAll(io.NewSectionReader(s, int64(offset), int64(size)))
			return data
		}
	}
	return nil
}

// cursor reads little-endian numbers. Past the end it reads zeros, and is then bad.
type cursor struct {
	data []byte
	at   int
	bad  bool
}

func (c *cursor) take(n int) []byte {
	if n < 0 || c.at < 0 || n > len(c.data)-c.at {
		c.bad = true
		return nil
	}
	c.at += n
	return c.data[c.at-n : c.at]
}

func (c *cursor) number(width int) uint64 {
	var wide [8]byte
	copy(wide[:], c.take(width))
	return binary.LittleEndian.Uint64(wide[:])
}

func (c *cursor) text() string {
	if c.at > len(c.data) {
		c.bad = true
		return ""
	}
	text, _, _ := bytes.Cut(c.data[c.at:], []byte{0})
	return string(text)
}

func readMetadata(root []byte) (assembly, error) {
	c := cursor{data: root}
	if string(c.take(4)) != "BSJB" {
		return assembly{}, errDamaged
	}
	c.take(8)
	c.take(int(c.number(4)) + 2) // the version, and flags
	streams := map[string][]byte{}
	for count := c.number(2); count > 0 && !c.bad; count-- {
		stream := cursor{data: root, at: int(c.number(4))}
		size, name := int(c.number(4)), c.text()
		c.take((len(name) + 4) &^ 3)
		streams[strings.Replace(name, "#-", "#~", 1)] = stream.take(size)
	}
	return readTables(streams["#~"], streams["#Strings"])
}

// The tables that name what an assembly needs.
const (
	moduleRefs   = 0x1a
	assemblyRefs = 0x23
)

// layouts has the columns of each table up to assemblyRefs, since one can be found only by adding up those before it.
// A digit is a width in bytes; s, g and b index the heaps; and other letters index the tables in targets.
var layouts = [...]string{
	"2sggg", "Rss", "4ssTFM", "F", "2sb", "M", "422sbP", "P", "22s", "DT", "Nsb", "2Cb", "AUb", "Hb", "2Sb", "24D",
	"4F", "b", "DE", "E", "2sT", "DY", "Y", "2sb", "2MV", "DOO", "s", "b", "2WsX", "4F", "44", "4",
	"422224bss", "4", "444", "22224bssb",
}

// targets lists the tables that each kind of index can point into, in the order of its tag. 63 is no table.
var targets = map[rune][]int{
	'D': {0x02}, 'F': {0x04}, 'M': {0x06}, 'P': {0x08}, 'E': {0x14}, 'Y': {0x17}, 'X': {0x1a},
	'R': {0x00, 0x1a, 0x23, 0x01}, 'T': {0x02, 0x01, 0x1b}, 'N': {0x02, 0x01, 0x1a, 0x06, 0x1b},
	'C': {0x04, 0x08, 0x17},
	'U': {63, 63, 0x06, 0x0a, 63}, 'H': {0x04, 0x08}, 'S': {0x02, 0x06, 0x20}, 'V': {0x14, 0x17}, 'O': {0x06, 0x0a},
	'W': {0x04, 0x06},
	'A': {0x06, 0x04, 0x01, 0x02, 0x08, 0x09, 0x0a, 0x00, 0x0e, 0x17, 0x14, 0x11, 0x1a, 0x1b, 0x20, 0x23, 0x26, 0x27,
		0x28, 0x2a, 0x2c, 0x2b},
}

// shape is what decides the width of a column.
type shape struct {
	wideHeaps uint64
	rows      [64]int
}

func (s *shape) width(column rune) int {
	if column >= '0' && column <= '9' {
		return int(column - '0')
	}
	if heap := strings.IndexRune("sgb", column); heap >= 0 {
		return 2 << (s.wideHeaps >> heap & 1)
	}
	tables := targets[column]
	tagBits := bits.Len(uint(len(tables) - 1))
	if slices.ContainsFunc(tables, func(table int) bool { return s.rows[table] >= 1<<(16-tagBits) }) {
		return 4
	}
	return 2
}

func (s *shape) rowWidth(layout string) (sum int) {
	for _, column := range layout {
		sum += s.width(column)
	}
	return sum
}

func readTables(tables, names []byte) (a assembly, err error) {
	c, s := cursor{data: tables, at: 6}, shape{}
	s.wideHeaps = c.number(2) & 0xff
	present := c.number(8)
	c.take(8)
	for table := range s.rows {
		if present>>table&1 == 1 {
			s.rows[table] = int(c.number(4))
		}
	}
	for table, layout := range layouts {
		width := s.rowWidth(layout)
		rows := c.take(s.rows[table] * width)
		into := map[int]*[]string{moduleRefs: &a.modules, assemblyRefs: &a.assemblies}[table]
		if into == nil {
			continue
		}
		beforeName, _, _ := strings.Cut(layout, "s")
		for row := range slices.Chunk(rows, width) {
			index := cursor{data: row, at: s.rowWidth(beforeName)}
			name := cursor{data: names, at: int(index.number(s.width('s')))}
			*into = append(*into, name.text())
			c.bad = c.bad || name.bad
		}
	}
	if c.bad {
		return assembly{}, errDamaged
	}
	return a, nil
}
