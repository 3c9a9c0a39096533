package layout

import (
	"cmp"
	"debug/dwarf"
	"fmt"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/runtime/bound"
)

const longestDeclaration = 120

// A Class is a class, a struct or a union.
type Class struct {
	// Name is qualified. With Alias it is that of a typedef, and the class has another.
	Name  string
	Alias bool
	// Path is absolute.
	Path string
	Line int

	types *Types
	node  *node
	// These are worked out when they are first needed.
	fields       []field
	virtualBases []string
	laidOut      bool
}

// A field is a member of the class, of a base or of an anonymous struct or union; or a gap between them.
type field struct {
	// start and length count bits. The length is negative if it is not known.
	start, length int64
	text          string
	kind          fieldKind
	// member is nil for what the class does not itself declare as a plain member.
	member *node
}

type fieldKind int

const (
	plain fieldKind = iota
	bitField
	padding
	// A gap is unaccounted for if a virtual base or a member of unknown size may be in it.
	unaccounted
)

func (t *Types) newClass(n *node) *Class {
	line, _ := n.number(dwarf.AttrDeclLine)
	return &Class{Name: t.qualified(n), Path: t.files.Declared(n.Entry), Line: int(line), types: t, node: n}
}

// Size is what sizeof gives.
func (c *Class) Size() int64 { return c.types.sizeOf(c.node, 0) }

// Spans reports whether a line lies between the class's name and its last member.
func (c *Class) Spans(line int) bool {
	last := int64(c.Line)
	for _, child := range c.node.children {
		if at, _ := child.number(dwarf.AttrDeclLine); child.Tag == dwarf.TagMember ||
			child.Val(dwarf.AttrDeclaration) != nil {
			last = max(last, at)
		}
	}
	return c.Line <= line && int64(line) <= last
}

// Padding returns the whole bytes that no member uses. It leaves out those inside members.
func (c *Class) Padding() (bytes int64) {
	c.layOut()
	for _, f := range c.fields {
		if f.kind == padding {
			bytes += (f.start+f.length)/8 - (f.start+7)/8
		}
	}
	return bytes
}

func (c *Class) layOut() {
	if c.laidOut {
		return
	}
	c.laidOut = true
	c.addMembers(c.node, 0, "", 0)
	members := c.fields
	slices.SortStableFunc(members, func(a, b field) int { return cmp.Compare(a.start, b.start) })
	c.fields = nil
	var end int64
	gap := padding
	for i, f := range append(members, field{start: 8 * c.Size()}) {
		isLast := i == len(members)
		if isLast && len(c.virtualBases) > 0 {
			gap = unaccounted
		}
		if f.start > end {
			c.fields = append(c.fields, field{start: end, length: f.start - end, kind: gap})
		}
		if gap = padding; f.length < 0 {
			gap = unaccounted
		}
		if end = max(end, f.start+max(f.length, 0)); !isLast {
			c.fields = append(c.fields, f)
		}
	}
}

// addMembers adds those of a class that starts at a bit of this one. A base is taken
// apart, since a derived class may put its own members in the padding at its end.
func (c *Class) addMembers(class *node, start int64, suffix string, depth int) {
	t, first, isDynamic := c.types, len(c.fields), false
	for _, n := range class.children {
		isStatic := n.Val(dwarf.AttrDeclaration) != nil
		if n.Tag != dwarf.TagMember && n.Tag != dwarf.TagInheritance || isStatic || depth > deepest {
			continue
		}
		of := t.follow(n, dwarf.AttrType)
		offset, _ := n.number(dwarf.AttrDataMemberLoc)
		f := field{start: start + 8*offset, length: 8 * t.sizeOf(of, 0)}
		f.text = bound.Text(t.declare(of, n.name(), 0), longestDeclaration)
		if len(f.text) > longestDeclaration-len("…") {
			f.text = bound.Text(t.declare(of, "", 0), longestDeclaration) + " " + n.name()
		}
		bits, isBitField := n.number(dwarf.AttrBitSize)
		switch virtuality, _ := n.number(dwarf.AttrVirtuality); {
		case virtuality != 0:
			isDynamic, c.virtualBases = true, append(c.virtualBases, f.text)
			continue
		case n.Tag == dwarf.TagInheritance && t.bare(of).isDefinedClass():
			c.addMembers(t.bare(of), f.start, "  // of "+bound.Text(t.bare(of).name(), longestDeclaration/2), depth+1)
			continue
		case n.name() == "" && !isBitField && t.bare(of).isDefinedClass():
			c.addMembers(t.bare(of), f.start, cmp.Or(suffix, "  // in an anonymous "+keyword(t.bare(of))), depth+1)
			continue
		case strings.HasPrefix(n.name(), "_vptr"):
			f.text = "vtable pointer"
		case isBitField:
			f.start, f.length = start+t.bitOffset(n, f.length, bits), bits
			f.kind, f.text = bitField, fmt.Sprint(f.text, " : ", bits)
		case depth == 0 && n.Tag == dwarf.TagMember:
			f.member = n
		}
		f.text += suffix
		c.fields = append(c.fields, f)
	}
	// A class shares this pointer with a virtual base that has nothing else, and then lists no member for it.
	if isDynamic && !slices.ContainsFunc(c.fields[first:], func(f field) bool { return f.start == start }) {
		c.fields = append(c.fields, field{start: start, length: 8 * t.pointer, text: "vtable pointer" + suffix})
	}
}

// bitOffset returns where a bit-field starts in its class. unit is the size of its type.
func (t *Types) bitOffset(n *node, unit, bits int64) int64 {
	if offset, ok := n.number(dwarf.AttrDataBitOffset); ok {
		return offset
	}
	// The older form counts from the most significant bit of a unit of storage.
	if size, ok := n.number(dwarf.AttrByteSize); ok {
		unit = 8 * size
	}
	bytes, _ := n.number(dwarf.AttrDataMemberLoc)
	fromTop, _ := n.number(dwarf.AttrBitOffset)
	if t.bigEndian {
		return 8*bytes + fromTop
	}
	return 8*bytes + unit - fromTop - bits
}

// Describe returns a table of the members and the gaps. place says where the class is defined.
func (c *Class) Describe(place string) string {
	var out strings.Builder
	name := bound.Text(c.Name, 2*longestDeclaration)
	if c.Alias {
		name = bound.Text(c.types.qualified(c.node), 2*longestDeclaration)
	}
	fmt.Fprintf(&out, "%s %s (%s): %d bytes, %d of padding\noffset size\n", keyword(c.node), name, place, c.Size(),
		c.Padding())
	for _, f := range c.fields {
		offset, size := inBytes(f.start), inBytes(f.length)
		switch {
		case f.length < 0:
			size = "?"
		case f.kind == padding:
			f.text = "(padding)"
		case f.kind == unaccounted && len(c.virtualBases) > 0:
			bases := slices.Compact(slices.Sorted(slices.Values(c.virtualBases)))
			f.text = "(the virtual base " + bound.Few(bases) + ", and any padding)"
		case f.kind == unaccounted:
			f.text = "(that member, and any padding)"
		}
		fmt.Fprintf(&out, "%6s %4s %s\n", offset, size, f.text)
	}
	if order, size := c.betterOrder(); order != nil {
		fmt.Fprintf(&out, "%d bytes in the order %s\n", size, strings.Join(order, ", "))
	}
	return out.String()
}

// inBytes writes a count of bits as "3", or as "3:5" for 3 bytes and 5 bits.
func inBytes(bits int64) string {
	if bits%8 == 0 {
		return fmt.Sprint(bits / 8)
	}
	return fmt.Sprint(bits/8, ":", bits%8)
}
