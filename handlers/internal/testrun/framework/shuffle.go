package framework

import (
	"slices"
	"strconv"
	"strings"
)

// An envShuffler is a framework that shuffles its cases when variables say so. They also reach it behind a script.
type envShuffler interface{ shuffleEnv(seed int) []string }

// An argShuffler is a framework that shuffles its cases when its arguments say so.
type argShuffler interface {
	// shuffleArgs returns none if the test's own arguments set an order.
	shuffleArgs(own []string, seed int) []string
}

// ShuffleEnv returns the variables that have frameworks run their cases in the order of a seed, from 1 to 99999.
func ShuffleEnv(seed int) (env []string) {
	for _, f := range frameworks() {
		if s, ok := f.(envShuffler); ok {
			env = append(env, s.shuffleEnv(seed)...)
		}
	}
	return env
}

// HeedsShuffleEnv reports whether [ShuffleEnv] is all that a framework needs.
func HeedsShuffleEnv(s Selector) bool {
	_, heeds := s.(envShuffler)
	return heeds
}

// ShuffleArgs returns what to put after a test's own arguments, for the frameworks that take no variables.
func ShuffleArgs(s Selector, own []string, seed int) []string {
	if shuffler, ok := s.(argShuffler); ok {
		return shuffler.shuffleArgs(own, seed)
	}
	return nil
}

func (googleTest) shuffleEnv(seed int) []string {
	return []string{"GTEST_SHUFFLE=1", "GTEST_RANDOM_SEED=" + strconv.Itoa(seed)}
}

// Boost.Test takes a seed of 1 to mean the time.
func (boostTest) shuffleEnv(seed int) []string {
	return []string{"BOOST_TEST_RANDOM=" + strconv.Itoa(seed+1)}
}

func (catch2) shuffleArgs(own []string, seed int) []string {
	if hasOption(own, "--order", "--rng-seed") {
		return nil
	}
	return []string{"--order", "rand", "--rng-seed", strconv.Itoa(seed)}
}

func (doctest) shuffleArgs(own []string, seed int) []string {
	if hasOption(own, "--order-by", "-ob", "--dt-order-by", "--dt-ob") {
		return nil
	}
	return []string{"--dt-order-by=rand", "--dt-rand-seed=" + strconv.Itoa(seed)}
}

func (cppUTest) shuffleArgs(own []string, seed int) []string {
	isShuffle := func(arg string) bool { return strings.TrimRight(arg, "0123456789") == "-s" }
	if slices.ContainsFunc(own, isShuffle) {
		return nil
	}
	return []string{"-s" + strconv.Itoa(seed)}
}
