// The "client" for the conformance suite's client scenarios: a user who puts the
// scenario's server behind a gateway, logs in when told to, and calls its tools.
// Arguments: the gateway's command, and the server's URL.
const { spawn } = require("node:child_process");
const { once } = require("node:events");
const fs = require("node:fs");
const path = require("node:path");
const readline = require("node:readline");
const { Client } = require("@modelcontextprotocol/sdk/client/index.js");
const { StdioClientTransport } = require("@modelcontextprotocol/sdk/client/stdio.js");
const { ElicitRequestSchema } = require("@modelcontextprotocol/sdk/types.js");

const [command, url] = process.argv.slice(2);
const { client_id: clientId, client_secret: clientSecret, name = "" } = JSON.parse(process.env.MCP_CONFORMANCE_CONTEXT ?? "{}");
const grantType = name.includes("client-credentials") ? "client_credentials" : undefined;
const home = fs.mkdtempSync(path.join(process.env.HOME, "user-"));
const config = path.join(home, "config.json");
fs.writeFileSync(config, JSON.stringify({ mcpServers: { s: { url, oauth: clientId && { clientId, clientSecret, grantType } } } }));
const env = { ...process.env, HOME: home, USERPROFILE: home, BROWSER: "true", SKILLGATE_KEYRING: "0" };

async function browse(address) {
  while (address && ["localhost", "127.0.0.1"].includes(new URL(address).hostname)) {
    address = (await fetch(address, { redirect: "manual" })).headers.get("location");
  }
}

async function login() {
  const child = spawn(command, ["login", "s", "--config", config], { env });
  const closed = once(child, "close");
  for await (const line of readline.createInterface(child.stderr)) {
    console.error(line);
    await browse(line.match(/http\S+code_challenge\S+/)?.[0]);
  }
  return (await closed)[0] === 0;
}

// Returns all that the gateway answered.
async function useTools() {
  const client = new Client({ name: "user", version: "1" }, { capabilities: { elicitation: { form: { applyDefaults: true } } } });
  client.setRequestHandler(ElicitRequestSchema, async () => ({ action: "accept", content: {} }));
  await client.connect(new StdioClientTransport({ command, args: ["serve", "--no-gateway", "--config", config], env }));
  const call = async (name) => JSON.stringify(await client.callTool({ name, arguments: { a: 1, b: 2 } }));

  let answers = await call("s__none"); // waits for the server, and tells why if it cannot be listed
  for (const { name } of (await client.listTools()).tools.filter((tool) => tool.name.startsWith("s__"))) {
    answers += await call(name);
  }
  await client.close();
  console.error(answers);
  return answers;
}

async function main() {
  for (let logins = 0; (await useTools()).includes("skillgate login") && logins < 2; logins++) {
    if (!(await login())) break;
  }
}

main();
