package spec

// Limits on building only what a test needs, and on learning what that is.

limits: {
	watched_test_folders: {value: 20000, unit: "count", doc: "The folders that are watched for the files that tests open. In a larger workspace, affected leaves out fewer tests."}
	compared_test_data: {value: 4096 * KiB, unit: "bytes", doc: "The size of a test's data file that is compared by content. A larger one has changed if its time has."}
	searched_test_source: {value: 4096 * KiB, unit: "bytes", doc: "The size of a source that is searched for the name of a test case."}
}
