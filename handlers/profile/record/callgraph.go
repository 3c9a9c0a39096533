package record

import (
	"bufio"
	"io"
	"math/rand/v2"
	"os"
	"sort"
	"strconv"
	"strings"
)

const (
	// slicesOfCost is how many equal parts the instructions are cut into, each of which gets a stack.
	slicesOfCost = 20000
	deepestStack = 1000
)

// A callGraph is what callgrind counted. Its nodes are functions, each told apart by its nearest callers.
type callGraph struct {
	// costs are those of the instructions themselves.
	costs []site
}

type node struct {
	module, symbol string
	// callers have the costs of their calls to this node.
	callers []site
}

// A site is an instruction with a cost. In a list, upTo is the sum of the costs up to and with this one.
type site struct {
	node    *node
	address uint64
	upTo    int64
}

func appendSite(sites []site, n *node, address uint64, cost int64) []site {
	return append(sites, site{n, address, totalOf(sites) + cost})
}

func totalOf(sites []site) int64 {
	if len(sites) == 0 {
		return 0
	}
	return sites[len(sites)-1].upTo
}

// siteAt returns the site that a point falls on, when the costs are laid end to end.
func siteAt(sites []site, point int64) site {
	return sites[sort.Search(len(sites), func(i int) bool { return sites[i].upTo > point })]
}

func (g *callGraph) readFile(name string) error {
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	return g.read(file)
}

// read adds a file in callgrind's format, whose positions are instructions and whose one event is their count.
func (g *callGraph) read(file io.Reader) error {
	// A name is spelled out only where its number first appears, as in "fn=(12) main".
	modules, nodes := map[string]string{}, map[string]*node{}
	var module string
	var current, callee *node
	var address uint64
	var isCall bool
	lines := bufio.NewScanner(file)
	lines.Buffer(nil, 16<<20)
	for lines.Scan() {
		key, value, isSetting := strings.Cut(lines.Text(), "=")
		id, name, isNew := strings.Cut(value, " ")
		switch {
		case key == "ob" || key == "cob":
			if isNew {
				modules[id] = name
			}
			if key == "ob" {
				module = modules[id]
			}
		case key == "fn" || key == "cfn":
			if nodes[id] == nil {
				symbol, _, _ := strings.Cut(name, "'") // The callers follow.
				if strings.HasPrefix(symbol, "0x") {
					symbol = ""
				}
				nodes[id] = &node{symbol: strings.Clone(symbol)}
			}
			if callee = nodes[id]; key == "fn" {
				current, callee.module = callee, module
			}
		case key == "calls":
			isCall = true
		case !isSetting && current != nil:
			position, count, _ := strings.Cut(key, " ")
			next, valid := advance(address, position)
			if !valid {
				continue
			}
			// Larger counts would take years, and could overflow their sum.
			cost, _ := strconv.ParseUint(count, 10, 48)
			if address = next; cost > 0 && isCall {
				callee.callers = appendSite(callee.callers, current, address, int64(cost))
			} else if cost > 0 {
				g.costs = appendSite(g.costs, current, address, int64(cost))
			}
			isCall = false
		}
	}
	return lines.Err()
}

// advance reads a position, which is an address, a distance from the last one, or "*" for the same.
func advance(last uint64, position string) (uint64, bool) {
	if position == "*" {
		return last, true
	}
	if strings.HasPrefix(position, "+") || strings.HasPrefix(position, "-") {
		distance, err := strconv.ParseInt(position, 0, 64)
		return last + uint64(distance), err == nil
	}
	address, err := strconv.ParseUint(position, 0, 64)
	return address, err == nil
}

// addStacks turns the graph into stacks, which callgrind does not record. It takes instructions at even
// steps of the cost, and goes up from each. Where a node has several callers, it draws one by their costs.
func (g *callGraph) addStacks(r *Recording) {
	total := totalOf(g.costs)
	step, random := max(1, total/slicesOfCost), rand.New(rand.NewPCG(1, 1))
	var calls []int
	for point := int64(0); point < total; point += step {
		calls = calls[:0]
		at := siteAt(g.costs, point)
		for range deepestStack {
			call := r.index(Address{Module: at.node.module, Value: at.address, Symbol: at.node.symbol})
			if len(calls) == 0 || calls[len(calls)-1] != call {
				calls = append(calls, call)
			}
			callers := at.node.callers
			if len(callers) == 0 {
				break
			}
			at = siteAt(callers, random.Int64N(totalOf(callers)))
		}
		r.add(calls, min(step, total-point))
	}
}
