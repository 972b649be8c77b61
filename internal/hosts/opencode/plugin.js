// Written by `skillgate setup`, and removed by `skillgate setup --undo`.
// OpenCode has no command hooks, so this hands its events to `skillgate hook opencode`.
import { execFile } from "node:child_process";

const program = "SKILLGATE";

/**
 * @param {Record<string, unknown>} event
 * @returns {Promise<{context?: string, deny?: string, arguments?: object}>} empty if anything goes wrong
 */
function hook(event) {
  return new Promise((resolve) => {
    const child = execFile(program, ["hook", "opencode"], { timeout: 10000 }, (_error, stdout) => {
      try {
        resolve(JSON.parse(stdout));
      } catch {
        resolve({});
      }
    });
    child.stdin?.on("error", () => {}).end(JSON.stringify(event));
  });
}

/** @type {import("@opencode-ai/plugin").Plugin} */
export const Skillgate = async ({ directory }) => {
  /** @type {Map<string, string>} each subagent's session, with the one that the user talks in */
  const parents = new Map();
  /** @type {Map<string, string>} by session, the slash command that OpenCode has just expanded */
  const commands = new Map();

  /** @type {ReturnType<typeof hook>} */
  let last = Promise.resolve({});

  /**
   * Events go out one at a time: OpenCode does not wait for the end of a run before it takes the next prompt.
   * @type {(name: string, session: string, fields?: object) => ReturnType<typeof hook>}
   */
  const send = (name, session, fields) => {
    const ids = parents.has(session) ? { session_id: parents.get(session), agent_id: session } : { session_id: session };
    last = last.then(() => hook({ hook_event_name: name, cwd: directory, ...ids, ...fields })).catch(() => ({}));
    return last;
  };

  return {
    "command.execute.before": async ({ command, sessionID, arguments: args }) => {
      commands.set(sessionID, `/${command} ${args}`);
    },
    "chat.message": async ({ sessionID }, { message, parts }) => {
      const command = commands.get(sessionID);
      commands.delete(sessionID);
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic).map((part) => part.text);
      const { context } = await send("chat.message", sessionID, { prompt: typed.join("\n"), command });
      if (context) {
        const id = `${parts.at(-1)?.id ?? "prt_"}skillgate`; // parts are kept in the order of their ids
        parts.push({ id, sessionID, messageID: message.id, type: "text", text: context, synthetic: true });
      }
    },
    "tool.execute.before": async ({ tool, sessionID }, { args }) => {
      const answer = await send("tool.execute.before", sessionID, { tool_name: tool, tool_input: args });
      if (answer.deny) throw new Error(answer.deny);
      Object.assign(args, answer.arguments);
    },
    event: async ({ event: { type, properties } }) => {
      if (type === "session.created" && properties.info.parentID) {
        const { id, parentID } = properties.info;
        parents.set(id, parents.get(parentID) ?? parentID);
      } else if (type === "session.idle") {
        await send(type, properties.sessionID);
      }
    },
  };
};
