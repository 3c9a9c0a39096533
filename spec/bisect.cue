package spec

limits: {
	own_trees_size: {value: 10 * GiB, unit: "bytes", doc: "The size of the trees that the server keeps for a workspace's sanitizers, coverage, checks and revisions. The least recently used go first, and never one in use."}
	own_trees: {value: 16, unit: "count", doc: "The number of those trees."}
}
