package spec

limits: images: {value: 20 * MiB, unit: "bytes", doc: "The size of all the images in one result."}

errors: not_an_image: {
	doc:  "A file, or what another server calls an image, is not PNG, JPEG, WebP or GIF."
	hint: "convert it to one of those; workspace__read_text reads SVG and other text"
}

toolsets: workspace: tools: workspace__read_image: {
	title:       "Read an image"
	description: "Show a PNG, JPEG, WebP or GIF file."
	effect:      "read"
	content:     true
	#In: path!: string @path()
	examples: [{arguments: path: "docs/plot.png"}]
}
