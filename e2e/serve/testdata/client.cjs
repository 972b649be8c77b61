// Uses a gateway as a host would, through the official TypeScript SDK.
// Arguments: the gateway's command, and a file for the filesystem server to read.
const assert = require("node:assert/strict");
const { Client } = require("@modelcontextprotocol/sdk/client/index.js");
const { StdioClientTransport } = require("@modelcontextprotocol/sdk/client/stdio.js");
const { ToolListChangedNotificationSchema } = require("@modelcontextprotocol/sdk/types.js");

async function main(command, file) {
  const client = new Client({ name: "typescript-client", version: "1" });
  let changes = 0;
  client.setNotificationHandler(ToolListChangedNotificationSchema, () => void changes++);
  await client.connect(new StdioClientTransport({ command, args: ["serve"], env: process.env }));

  const listed = async () => (await client.listTools()).tools.map((tool) => tool.name);
  const call = async (name, args) => {
    const result = await client.callTool({ name, arguments: args });
    assert.ok(!result.isError, `${name}: ${JSON.stringify(result)}`);
    return result.content[0].text;
  };
  const find = async (query) => {
    // On a cold start a search says so if it has not heard from every server.
    let hits = await call("capability_catalog", { query });
    for (let tries = 0; tries < 100 && /still starting/i.test(hits); tries++) {
      await new Promise((resolve) => setTimeout(resolve, 500));
      hits = await call("capability_catalog", { query });
    }
    return hits;
  };
  const firstTool = async (query) => (await find(query)).match(/\w+__[\w-]+/)[0];

  try {
    assert.match(client.getInstructions(), /capability_catalog/);
    const four = ["capability_catalog", "capability_discover", "capability_skill_show", "capability_call"];
    assert.deepEqual(await listed(), four);

    const sum = await firstTool("what is the sum of two numbers");
    const entities = await firstTool("create new entities in the knowledge graph");
    const read = await firstTool("read_txet_file");
    assert.deepEqual([sum, entities, read], ["everything__get-sum", "memory__create_entities", "files__read_text_file"]);
    assert.deepEqual(await listed(), four);

    for (const name of [sum, entities, read]) {
      assert.match(await call("capability_discover", { name }), /inputSchema/);
    }
    assert.deepEqual(await listed(), [...four, sum, entities, read]);
    assert.equal(changes, 3);

    assert.equal(await call(sum, { a: 19, b: 23 }), "The sum of 19 and 23 is 42.");
    assert.equal(await call(read, { path: file }), "High water at noon.\n");
    await call(entities, { entities: [{ name: "Kestrel", entityType: "boat", observations: ["has a red hull"] }] });
    assert.match(await call("capability_call", { name: "memory__read_graph", arguments: {} }), /has a red hull/);

    assert.match(await find("tie a knot in a rope"), /knots/);
    const skill = await call("capability_skill_show", { name: "knots", arguments: "a bowline" });
    assert.match(skill, /<active_skill>[^]*Tie a bowline\.[^]*references\/bends\.md/);
    const reference = await call("capability_skill_show", { name: "knots", file: "references/bends.md" });
    assert.equal(reference, "A sheet bend joins two ropes.\n");

    // The SDK checks each of these against the protocol's schema.
    assert.ok((await client.listPrompts()).prompts.some((prompt) => prompt.name === "knots"));
    assert.match((await client.getPrompt({ name: "knots" })).messages[0].content.text, /<active_skill>/);
    const [resource] = (await client.listResources()).resources;
    assert.equal((await client.readResource({ uri: resource.uri })).contents[0].uri, resource.uri);
    console.log("done");
  } finally {
    await client.close();
  }
}

main(...process.argv.slice(2));
