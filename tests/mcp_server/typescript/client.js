// Starts a run with the official TypeScript client, follows it, and prints what it got as JSON.
import { readFileSync } from "node:fs";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

const { url, authorization, experiment } = JSON.parse(readFileSync(0, "utf8"));
const client = new Client({ name: "ari-tests", version: "1" });
await client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers: { authorization } } }));

async function call(name, args) {
  const result = await client.callTool({ name, arguments: args });
  if (result.isError) throw new Error(result.content[0].text);
  return result.structuredContent;
}

const { tools } = await client.listTools();
const { run_id } = await call("run_experiment", experiment);
let status;
do status = await call("get_status", { run_id, wait_seconds: 20 });
while (status.status === "running");
const paper = await call("get_paper", { run_id, format: "pdf" });
console.log(JSON.stringify({ tools: tools.map((tool) => tool.name), status, paper }));
await client.close();
