// Package layout reads the layout of classes from an object's debug information, so that it is the compiler's own.
package layout

import (
	"bytes"
	"cmp"
	"debug/dwarf"
	"debug/elf"
	"errors"
	"fmt"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/handlers/internal/debugfiles"
	"forgemcp.example/forgemcp/handlers/internal/mangled"
)

// deepest bounds the nesting of types, which only a damaged file makes endless.
const deepest = 64

// Types are those that one object describes.
type Types struct {
	nodes     map[dwarf.Offset]*node
	all       []*node
	files     *debugfiles.Files
	pointer   int64
	bigEndian bool
}

// A node is an entry with its place in the tree.
type node struct {
	*dwarf.Entry
	parent   *node
	children []*node
}

// Read reads an ELF object.
func Read(object []byte) (t *Types, err error) {
	defer func() {
		if recover() != nil { // debug/elf and debug/dwarf may panic on a damaged file.
			t, err = nil, errors.New("it is damaged")
		}
	}()
	f, err := elf.NewFile(bytes.NewReader(object))
	if err != nil {
		return nil, errors.New("it is not an ELF file")
	}
	t = &Types{nodes: map[dwarf.Offset]*node{}, bigEndian: f.Data == elf.ELFDATA2MSB}
	if f.Section(".debug_info") == nil {
		return t, nil // The source declares nothing.
	}
	data, err := f.DWARF()
	if err != nil {
		return nil, err
	}
	t.files = debugfiles.New(data)
	var parent *node
	for r := data.Reader(); ; {
		e, err := r.Next()
		if e == nil || err != nil {
			return t, err
		}
		if e.Tag == 0 {
			parent = parent.parent
			continue
		}
		n := &node{Entry: e, parent: parent}
		t.pointer = int64(r.AddressSize())
		if e.Tag != dwarf.TagFormalParameter || parent.Tag == dwarf.TagSubroutineType {
			if t.nodes[e.Offset], t.all = n, append(t.all, n); parent != nil {
				parent.children = append(parent.children, n)
			}
		}
		if e.Children {
			parent = n
		}
	}
}

// Classes returns the classes, structs and unions that are defined, and once more for each typedef of one.
func (t *Types) Classes() (classes []*Class) {
	for _, n := range t.all {
		if class := t.bare(n); n.name() != "" && (n == class || n.Tag == dwarf.TagTypedef) && class.isDefinedClass() {
			c := t.newClass(class)
			if n != class {
				c.Name, c.Alias = t.qualified(n), class.name() != ""
			}
			classes = append(classes, c)
		}
	}
	return classes
}

// Behind returns the class for which a typedef stands, or nil.
func (t *Types) Behind(typedef string) *Class {
	for _, n := range t.all {
		if n.name() == typedef && t.bare(n).isDefinedClass() {
			return t.newClass(t.bare(n))
		}
	}
	return nil
}

func (n *node) name() string {
	name, _ := n.Val(dwarf.AttrName).(string)
	return name
}

func (n *node) number(attribute dwarf.Attr) (int64, bool) {
	value, ok := n.Val(attribute).(int64)
	return value, ok
}

func (n *node) isClass() bool {
	return n != nil && (n.Tag == dwarf.TagClassType || n.Tag == dwarf.TagStructType || n.Tag == dwarf.TagUnionType)
}

func (n *node) isDefinedClass() bool { return n.isClass() && n.Val(dwarf.AttrByteSize) != nil }

// follow returns the node to which an attribute refers, or nil.
func (t *Types) follow(n *node, attribute dwarf.Attr) *node {
	offset, _ := n.Val(attribute).(dwarf.Offset)
	return t.nodes[offset]
}

// bare returns a type without its typedefs and qualifiers. It is nil for void.
func (t *Types) bare(n *node) *node {
	wrappers := []dwarf.Tag{dwarf.TagTypedef, dwarf.TagConstType, dwarf.TagVolatileType, dwarf.TagRestrictType,
		dwarf.TagAtomicType}
	for depth := 0; n != nil && depth < deepest && slices.Contains(wrappers, n.Tag); depth++ {
		n = t.follow(n, dwarf.AttrType)
	}
	return n
}

// qualified returns a name with the namespaces, classes and functions around it.
func (t *Types) qualified(n *node) string {
	var names []string
	for depth := 0; n != nil && n.parent != nil && depth < deepest; depth, n = depth+1, n.parent {
		if n = cmp.Or(t.follow(n, dwarf.AttrSpecification), n); n.name() != "" {
			names = slices.Insert(names, 0, n.name())
		}
	}
	return mangled.Shorten(strings.Join(names, "::"))
}

// bounds returns the length of an array in each dimension. That of a flexible array is zero.
func bounds(array *node) (lengths []int64) {
	for _, dimension := range array.children {
		length, _ := dimension.number(dwarf.AttrCount)
		// GCC writes the bound of an empty array as -1, in the width of an address.
		if last, ok := dimension.number(dwarf.AttrUpperBound); ok && last != 1<<32-1 {
			length = last + 1
		}
		lengths = append(lengths, length)
	}
	return lengths
}

// sizeOf returns a type's size in bytes, or -1 if the object does not say.
func (t *Types) sizeOf(n *node, depth int) int64 {
	if n = t.bare(n); n == nil || depth > deepest {
		return -1
	}
	if size, ok := n.number(dwarf.AttrByteSize); ok {
		return size
	}
	element := t.follow(n, dwarf.AttrType)
	switch n.Tag {
	case dwarf.TagPointerType, dwarf.TagReferenceType, dwarf.TagRvalueReferenceType, dwarf.TagUnspecifiedType:
		return t.pointer
	case dwarf.TagPtrToMemberType:
		if element = t.bare(element); element != nil && element.Tag == dwarf.TagSubroutineType {
			return 2 * t.pointer
		}
		return t.pointer
	case dwarf.TagEnumerationType:
		return t.sizeOf(element, depth+1)
	case dwarf.TagArrayType:
		size := t.sizeOf(element, depth+1)
		for _, length := range bounds(n) {
			size *= length
		}
		return max(size, -1)
	}
	return -1
}

// declare spells a declaration of a name, which may be empty, with a type.
func (t *Types) declare(n *node, name string, depth int) string {
	if n == nil || depth > deepest {
		return strings.TrimSpace("void " + name)
	}
	inner := t.follow(n, dwarf.AttrType)
	point := func(mark string) string {
		if inner != nil && (inner.Tag == dwarf.TagArrayType || inner.Tag == dwarf.TagSubroutineType) {
			return t.declare(inner, "("+mark+name+")", depth+1)
		}
		return t.declare(inner, mark+name, depth+1)
	}
	switch n.Tag {
	case dwarf.TagPointerType:
		return point("*")
	case dwarf.TagReferenceType:
		return point("&")
	case dwarf.TagRvalueReferenceType:
		return point("&&")
	case dwarf.TagPtrToMemberType:
		return point(t.declare(t.follow(n, dwarf.AttrContainingType), "", depth+1) + "::*")
	case dwarf.TagConstType, dwarf.TagVolatileType, dwarf.TagRestrictType, dwarf.TagAtomicType:
		word := strings.ToLower(strings.TrimSuffix(n.Tag.String(), "Type")) + " "
		if inner != nil && inner.Tag == dwarf.TagPointerType {
			return t.declare(inner, word+name, depth+1)
		}
		return word + strings.TrimPrefix(t.declare(inner, name, depth+1), word)
	case dwarf.TagArrayType:
		for _, length := range bounds(n) {
			name += strings.Replace(fmt.Sprintf("[%d]", length), "[0]", "[]", 1)
		}
		return t.declare(inner, name, depth+1)
	case dwarf.TagSubroutineType:
		if len(n.children) > 0 {
			return t.declare(inner, name+"(…)", depth+1)
		}
		return t.declare(inner, name+"()", depth+1)
	}
	if n.name() == "" {
		return strings.TrimSpace(keyword(n) + " {…} " + name)
	}
	return strings.TrimSpace(mangled.WithoutDefaults(t.qualified(n)) + " " + name)
}

func keyword(n *node) string {
	if n.Tag == dwarf.TagEnumerationType {
		return "enum"
	}
	return strings.ToLower(strings.TrimSuffix(n.Tag.String(), "Type"))
}
