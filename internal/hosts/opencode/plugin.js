// Written by `skillgate setup`, and removed by `skillgate setup --undo`.
// OpenCode has no command hooks, so this hands its events to `skillgate hook opencode`.
import { execFile } from "node:child_process";

const program = "SKILLGATE";

/**
 * @param {Record<string, unknown>} event
 * @returns {Promise<{context?: string, deny?: string}>} empty if anything goes wrong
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

/** @typedef {Record<string, unknown>} Rules OpenCode's permissions, of which the last that matches decides */

/**
 * Puts after each rule the same for the name that its tool has behind the gateway: db_drop is
 * skillgate_db__drop there. Any underscore may be the one that ends the server's name.
 * @param {Rules} rules
 * @returns {Rules}
 */
function withNewNames(rules) {
  /** @type {Rules} */
  const all = {};
  for (const [name, rule] of Object.entries(rules)) {
    all[name] = rule;
    if (name.startsWith("skillgate_") || name === "*") continue;
    const names = [...name.matchAll(/_/g)].map(({ index }) => `${name.slice(0, index)}_${name.slice(index)}`);
    if (name.includes("*")) names.push(name);
    for (const newName of names) {
      if (!(`skillgate_${newName}` in rules)) all[`skillgate_${newName}`] = rule;
    }
  }
  return all;
}

/** @type {import("@opencode-ai/plugin").Plugin} */
export const Skillgate = async (input) => {
  // The user and the project may each have a copy of this file.
  const loaded = (globalThis[Symbol.for("skillgate")] ??= new WeakSet());
  if (loaded.has(input)) return {};
  loaded.add(input);

  const { directory } = input;
  /** @type {{permission?: Rules, agent?: Record<string, {permission?: Rules}>}} */
  let settings = {};
  /** @type {Map<string, string>} by session, the agent at work */
  const agents = new Map();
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
    // This changes only what OpenCode has in memory.
    config: async (config) => {
      settings = config;
      for (const scope of [config, ...Object.values(config.agent ?? {})]) {
        if (scope.permission && typeof scope.permission === "object") scope.permission = withNewNames(scope.permission);
      }
      // A rule for every tool must not close the gateway, which applies it to each tool behind it.
      const forAll = config.permission?.["*"];
      if (forAll && forAll !== "allow") config.permission["skillgate_capability_*"] ??= "allow";
    },
    "command.execute.before": async ({ command, sessionID, arguments: args }) => {
      commands.set(sessionID, `/${command} ${args}`);
    },
    "chat.message": async ({ sessionID }, { message, parts }) => {
      agents.set(sessionID, message.agent);
      if (parts.every((part) => part.synthetic)) return; // not the user's words, but a task's result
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
      const answer = await send("tool.execute.before", sessionID, {
        tool_name: tool,
        tool_input: args,
        permission: settings.permission ?? {},
        agent_permission: settings.agent?.[agents.get(sessionID) ?? ""]?.permission,
      });
      if (answer.deny) throw new Error(answer.deny);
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
