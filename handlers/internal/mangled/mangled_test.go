package mangled

import (
	"testing"

	"gotest.tools/v3/assert"
)

func TestParse(t *testing.T) {
	for symbol, want := range map[string]Name{
		"main.cold":      {"main", "main", "main", "main", true, false},
		"buffer.12":      {"buffer", "buffer", "buffer", "buffer", false, true},
		"parse.buffer":   {"parse.buffer", "parse.buffer", "parse.buffer", "parse.buffer", false, false},
		"stdout@GLIBC_2": {"stdout", "stdout", "stdout", "stdout", false, false},
		"_Zbroken":       {"_Zbroken", "_Zbroken", "_Zbroken", "_Zbroken", false, false},
		"_ZNK3BoxIiE3getEc.isra.0": {
			"_ZNK3BoxIiE3getEc", "Box<int>::get(char) const", "Box<int>::get", "Box::get", true, false,
		},
		"_Zls1AS_": {"_Zls1AS_", "operator<<(A, A)", "operator<<", "operator<<", false, false},
	} {
		assert.Equal(t, Parse(symbol), want)
	}
}

func TestWithoutDefaults(t *testing.T) {
	for name, want := range map[string]string{
		"std::map<K, std::vector<V, std::allocator<V> >, std::less<K>, std::allocator<P<K, V> > >::iterator": "" +
			"std::map<K, std::vector<V>>::iterator",
		"std::set<K, std::less<void>, std::allocator<K> >":       "std::set<K, std::less<void>>",
		"std::unique_ptr<F<void(A, B)>, Closer>":                 "std::unique_ptr<F<void(A, B)>, Closer>",
		"std::map<K, std::less<K>, std::less<K> >":               "std::map<K, std::less<K>>",
		"own::std::vector<V, std::allocator<V> >":                "own::std::vector<V, std::allocator<V>>",
		"std::unordered_set<K, std::hash<K>, std::equal_to<K> >": "std::unordered_set<K>",
		"operator<": "operator<",
	} {
		assert.Equal(t, WithoutDefaults(name), want)
	}
}
