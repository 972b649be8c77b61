// @ts-check
// Serves a configuration through @ratel-ai/mcp-server on stdio, for bench/speed.
import { readFile } from "node:fs/promises";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { buildGatewayFromConfig, createMcpServer, parseConfig } from "@ratel-ai/mcp-server";

/** @type {string} */
const configText = await readFile(process.argv[2], "utf8");
const gateway = await buildGatewayFromConfig(parseConfig(JSON.parse(configText)));
await createMcpServer(gateway.catalog, {
  name: "ratel",
  version: "0",
  transport: new StdioServerTransport(),
  upstreamServers: gateway.upstreamServers,
});
process.stdin.on("end", () => gateway.close().then(() => process.exit(0)));
