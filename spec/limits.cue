package spec

// The runtime's limits. A toolset's own are in its file.

KiB: 1024
MiB: 1024 * KiB
GiB: 1024 * MiB

limits: {
	default_budget: {value: 8 * KiB, unit: "bytes", doc: "The default size of a result."}
	text_budget: {value: 32 * KiB, unit: "bytes", doc: "The default size of a result that holds file, diff or log text."}
	codex_budget: {value: 11000, unit: "bytes", doc: "The largest default size of a result in Codex, which cuts the middle out of a longer one."}
	min_budget: {value: 256, unit: "bytes", doc: "The smallest max_bytes."}
	max_budget: {value: 512 * KiB, unit: "bytes", doc: "The largest max_bytes."}
	error_text: {value: 4 * KiB, unit: "bytes", doc: "The size of an error's message."}
	input_schema: {value: 4000, unit: "bytes", doc: "The size of one published input schema."}
	default_model_bytes: {value: 50000, unit: "bytes", doc: "The names, descriptions and input schemas of the default group."}
	compact_model_bytes: {value: 10000, unit: "bytes", doc: "The names, descriptions and input schemas of the compact group."}
	compact_tools: {value: 16, unit: "count", doc: "The tools that the compact group lists."}
	request_line: {value: 16 * MiB, unit: "bytes", doc: "The size of one JSON-RPC message."}
	concurrent_calls: {value: 16, unit: "count", doc: "Calls that run at once; more wait their turn. Waiting for a job does not count."}
	pending_requests: {value: 4096, unit: "count", doc: "Requests that a stdio client may have unanswered."}
	progress_interval: {value: 250, unit: "milliseconds", doc: "The shortest time between two progress notifications of one call."}
	progress_heartbeat: {value: 5, unit: "seconds", doc: "The longest silence of a call that reports progress."}
	idle_session: {value: 86400, unit: "seconds", doc: "How long an HTTP session is kept without a request."}
	drain_time: {value: 8, unit: "seconds", doc: "How long calls may finish after the client closes the server's input."}

	default_wait: {value: 50, unit: "seconds", doc: "How long a call waits for its job when the host's time limit is unknown."}
	news_interval: {value: 110, unit: "seconds", doc: "How often a call that may wait longer looks whether its new job has a slow or failed test to report."}
	host_time_limit: {value: 1800, unit: "seconds", doc: "The time limit of a call that setup gives a client."}
	max_wait: {value: 3600, unit: "seconds", doc: "The largest wait_seconds, and the largest time-out."}
	configure_timeout: {value: 300, unit: "seconds", doc: "The default of --configure-timeout-sec."}
	build_timeout: {value: 900, unit: "seconds", doc: "The default of --build-timeout-sec."}
	test_timeout: {value: 900, unit: "seconds", doc: "The default of --test-timeout-sec."}
	running_jobs: {value: 64, unit: "count", doc: "Jobs that run or queue at once."}
	kept_jobs: {value: 100, unit: "count", doc: "Finished jobs whose results and logs are kept."}
	job_log: {value: 64 * MiB, unit: "bytes", doc: "The size of one job's log. A longer one keeps its start and its end."}
	job_logs: {value: 512 * MiB, unit: "bytes", doc: "The size of all finished jobs' logs; the oldest jobs are dropped first."}
	log_line: {value: 4 * KiB, unit: "bytes", doc: "The length of a line read from a job's log."}
	header_time: {value: 10, unit: "seconds", doc: "How long an HTTP client may take to send a request's headers."}
	soft_memory: {value: 150 * MiB, unit: "bytes", doc: "The memory near which the server collects garbage more often, unless GOMEMLIMIT is set. Nothing is refused."}
}
