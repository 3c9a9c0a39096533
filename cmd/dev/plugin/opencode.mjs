// Passes opencode's own edits and commands to `forgemcp host-hook`, and applies its answers.
import { exec } from "node:child_process";

/**
 * @typedef {{filePath?: string, patchText?: string, command?: string, workdir?: string}} Args
 * @typedef {{tool: string, sessionID: string}} Call
 * @typedef {{output: string, metadata?: {exit?: number | null, outputPath?: string}}} Result
 * @typedef {{context?: string, output?: string}} Answer
 */

const editTools = ["edit", "write", "multiedit", "apply_patch"];

/** @param {{directory: string}} project */
export const ForgeMCP = async ({ directory }) => {
  /**
   * Any failure is an empty answer, so that the tool's own result stands.
   * @param {"before" | "after"} moment
   * @param {Call} call
   * @param {Args} args
   * @param {Result} [result]
   * @returns {Promise<Answer>}
   */
  const ask = (moment, call, args, result) =>
    new Promise((resolve, reject) => {
      const options = { cwd: directory, timeout: 30_000 };
      const child = exec("forgemcp host-hook opencode", options, (_, stdout) => resolve(stdout));
      child.stdin?.on("error", reject).end(
        JSON.stringify({
          hook_event_name: moment,
          session_id: call.sessionID,
          cwd: directory,
          tool_name: call.tool,
          tool_input: { file_path: args.filePath, command: args.patchText ?? args.command, dir_path: args.workdir },
          tool_response: { output: result?.output, exit: result?.metadata?.exit, path: result?.metadata?.outputPath },
        }),
      );
    })
      .then(JSON.parse)
      .catch(() => ({}));

  return {
    /** @type {(call: Call, input: {args: Args}) => Promise<void>} */
    "tool.execute.before": async (call, { args }) => {
      if (editTools.includes(call.tool)) await ask("before", call, args);
    },
    /** @type {(call: Call & {args: Args}, result: Result) => Promise<void>} */
    "tool.execute.after": async (call, result) => {
      if (call.tool !== "bash" && !editTools.includes(call.tool)) return;
      const { context, output } = await ask("after", call, call.args, result);
      if (output) result.output = output;
      if (context) result.output += `\n\n${context}`;
    },
  };
};
