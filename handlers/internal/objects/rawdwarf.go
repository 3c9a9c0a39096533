package objects

import (
	"bytes"
	"debug/dwarf"
	"encoding/binary"
)

// This file reads the few parts of DWARF that debug/dwarf keeps to itself. Reading past the end of a damaged section
// panics, as it may in debug/dwarf, and File.load turns that into an error.

const (
	formString        = 0x08
	formStrp          = 0x0e
	formLineStrp      = 0x1f
	formImplicitConst = 0x21

	attrGNUAllCallSites dwarf.Attr = 0x2117
	attrMIPSLinkageName dwarf.Attr = 0x2007

	unitSkeleton = 4
)

// cursor is the unread rest of a section.
type cursor []byte

func (c *cursor) take(n int) []byte {
	taken := (*c)[:n:len(*c)]
	*c = (*c)[n:]
	return taken
}

// number reads a LEB128 number. For a signed one, only its length is right.
func (c *cursor) number() uint64 {
	value, n := binary.Uvarint(*c)
	if n <= 0 { // A negative number of ten bytes overflows.
		for c.take(1)[0] >= 0x80 {
		}
		return ^uint64(0)
	}
	c.take(n)
	return value
}

// length reads the length of a unit, and returns it with the size of the unit's offsets.
func (c *cursor) length() (length, offsetSize int) {
	if short := le.Uint32(c.take(4)); short != 0xffffffff {
		return int(short), 4
	}
	return int(le.Uint64(c.take(8))), 8
}

// features says what kinds of entries the debug information has, which its abbreviations tell without reading it.
type features struct{ inlinedCalls, callSites, types bool }

func readFeatures(abbreviations cursor) (found features) {
	for len(abbreviations) > 0 {
		if abbreviations.number() == 0 {
			continue
		}
		switch dwarf.Tag(abbreviations.number()) {
		case dwarf.TagInlinedSubroutine:
			found.inlinedCalls = true
		case dwarf.TagBaseType, dwarf.TagStructType, dwarf.TagClassType, dwarf.TagNamespace:
			found.types = true
		}
		abbreviations.take(1)
		for {
			attribute, form := dwarf.Attr(abbreviations.number()), abbreviations.number()
			if attribute == 0 && form == 0 {
				break
			}
			if form == formImplicitConst {
				abbreviations.number()
			}
			if attribute == dwarf.AttrCallAllCalls || attribute == attrGNUAllCallSites {
				found.callSites = true
			}
		}
	}
	return found
}

// unitOffsets returns where the first entry of each unit is. dwarf.Reader would read all of a unit to find the next.
func unitOffsets(info []byte) (offsets []dwarf.Offset) {
	for rest := cursor(info); len(rest) > 0; {
		length, offsetSize := rest.length()
		start := len(info) - len(rest)
		if length == 0 {
			continue
		}
		header := rest.take(length)
		size := 2 + offsetSize + 1
		if le.Uint16(header) >= 5 {
			size++
			if header[2] == unitSkeleton {
				size += 8
			}
		}
		offsets = append(offsets, dwarf.Offset(start+size))
	}
	return offsets
}

// plausibleLineHeader reports whether a line table has room for the directories and files that it claims. debug/dwarf
// allocates them unchecked, and running out of memory is not a panic that can be recovered.
func plausibleLineHeader(c cursor) bool {
	_, offsetSize := c.length()
	if le.Uint16(c.take(2)) < 5 {
		return true
	}
	c.take(2 + offsetSize + 5)
	c.take(int(c.take(1)[0]) - 1)
	readTableHeader := func() (forms []uint64, count uint64) {
		for range c.take(1)[0] {
			c.number()
			forms = append(forms, c.number())
		}
		return forms, c.number()
	}
	forms, directories := readTableHeader()
	if directories > uint64(len(c)) {
		return false
	}
	for range directories {
		for _, form := range forms {
			switch form {
			case formString:
				c.take(bytes.IndexByte(c, 0) + 1)
			case formStrp, formLineStrp:
				c.take(offsetSize)
			default:
				return false
			}
		}
	}
	_, files := readTableHeader()
	return files <= uint64(len(c))
}
