package layout

import (
	"cmp"
	"debug/dwarf"
	"slices"
)

// betterOrder returns an order of the members that makes the class smaller, and its size then, or nil.
// Debug information gives few alignments, so they are inferred, and trusted only if they yield the present layout.
func (c *Class) betterOrder() (names []string, size int64) {
	type member struct {
		name                    string
		offset, size, alignment int64
	}
	var members []member
	var start int64
	for _, f := range c.fields {
		switch {
		case f.kind == padding:
		case f.kind != plain || f.length <= 0 || f.member == nil && len(members) > 0 ||
			c.node.Tag == dwarf.TagUnionType:
			return nil, 0
		case f.member == nil: // The bases and the vtable pointer stay first.
			start = (f.start + f.length) / 8
		default:
			members = append(members,
				member{f.member.name(), f.start / 8, f.length / 8, c.types.alignmentOf(f.member, 0)})
		}
	}
	roundUp := func(n, to int64) int64 { return (n + to - 1) / to * to }
	whole, end := c.types.alignmentOf(c.node, 0), start
	for _, m := range members {
		if roundUp(end, m.alignment) != m.offset {
			return nil, 0
		}
		end = m.offset + m.size
	}
	if roundUp(end, whole) != c.Size() {
		return nil, 0
	}
	slices.SortStableFunc(members, func(a, b member) int { return cmp.Compare(b.alignment, a.alignment) })
	end = start
	for _, m := range members {
		names, end = append(names, m.name), roundUp(end, m.alignment)+m.size
	}
	if size = roundUp(end, whole); size >= c.Size() {
		return nil, 0
	}
	return names, size
}

// alignmentOf takes a scalar to be aligned to its size, and a class like its strictest member.
func (t *Types) alignmentOf(n *node, depth int) int64 {
	if n == nil || depth > deepest {
		return 1
	}
	alignment, _ := n.number(dwarf.AttrAlignment)
	switch {
	case n.isClass():
		for _, child := range n.children {
			if (child.Tag == dwarf.TagMember || child.Tag == dwarf.TagInheritance) &&
				child.Val(dwarf.AttrDeclaration) == nil {
				alignment = max(alignment, t.alignmentOf(child, depth+1))
			}
		}
	case n.Tag == dwarf.TagPtrToMemberType:
		alignment = t.pointer
	case n.Tag == dwarf.TagMember || n.Tag == dwarf.TagInheritance || n.Tag == dwarf.TagArrayType || t.bare(n) != n:
		alignment = max(alignment, t.alignmentOf(t.follow(n, dwarf.AttrType), depth+1))
	default:
		alignment = t.sizeOf(n, 0)
	}
	return max(alignment, 1)
}
