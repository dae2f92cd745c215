"""ARI as an MCP server: whole runs through `ari mcp`, and any built-in skill through `ari skills serve`."""
