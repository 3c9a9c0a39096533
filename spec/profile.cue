package spec

toolsets: profile: {
	doc:         "Find out why a build or a program is slow, and why a program is big."
	enabled:     "default"
	model_bytes: 4000
}
