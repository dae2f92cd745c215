"""A scripted model behind a real Chat Completions endpoint on loopback.

A script is a function from a `Request` to text, a dict or list (sent as JSON text), `call(...)`, a tuple of calls,
a `Raw` HTTP reply, or None for the dullest answer that fits the request.
"""

import json
from dataclasses import dataclass

from support.stand_in import Loopback, Raw


@dataclass
class Request:
    role: str
    node: str | None
    body: dict
    headers: dict
    size: int

    @property
    def messages(self):
        return self.body["messages"]

    @property
    def text(self):
        return "\n".join(
            m["content"] if isinstance(m.get("content"), str) else json.dumps(m.get("content")) for m in self.messages
        )

    @property
    def turn(self):
        return sum(message["role"] == "assistant" for message in self.messages)

    @property
    def tools(self):
        return [tool["function"]["name"] for tool in self.body.get("tools", [])]

    @property
    def schema(self):
        return self.body.get("response_format", {}).get("json_schema", {}).get("schema")

    def dull(self, **fields):
        """The simplest object that fits the requested schema, with these fields set."""
        return instance_of(self.schema) | fields


@dataclass
class Call:
    name: str
    arguments: dict | str


def call(name, /, **arguments):
    return Call(name, arguments)


def instance_of(schema, root=None):
    root = root or schema
    if "$ref" in schema:
        return instance_of(root["$defs"][schema["$ref"].split("/")[-1]], root)
    if "const" in schema:
        return schema["const"]
    if "enum" in schema:
        return schema["enum"][0]
    if "anyOf" in schema:
        return instance_of(schema["anyOf"][0], root)
    match schema.get("type"):
        case "object":
            return {name: instance_of(part, root) for name, part in schema.get("properties", {}).items()}
        case "array":
            return [instance_of(schema.get("items", {}), root)] * schema.get("minItems", 0)
        case "integer" | "number":
            return schema.get("minimum", 0)
        case "boolean":
            return False
        case "null":
            return None
    return "text".ljust(schema.get("minLength", 0), "t")


def completion(answer, request, finish_reason=None):
    calls = [answer] if isinstance(answer, Call) else answer if isinstance(answer, tuple) else []
    message = {
        "role": "assistant",
        "content": None if calls else answer if isinstance(answer, str) else json.dumps(answer),
    }
    if calls:
        message["tool_calls"] = [
            {
                "id": f"call_{request.turn}_{index}",
                "type": "function",
                "function": {
                    "name": c.name,
                    "arguments": c.arguments if isinstance(c.arguments, str) else json.dumps(c.arguments),
                },
            }
            for index, c in enumerate(calls)
        ]
    sent, received = request.size // 4, len(json.dumps(message)) // 4
    return {
        "id": "scripted",
        "object": "chat.completion",
        "created": 0,
        "model": request.body["model"],
        "choices": [
            {"index": 0, "message": message, "finish_reason": finish_reason or ("tool_calls" if calls else "stop")}
        ],
        "usage": {"prompt_tokens": sent, "completion_tokens": received, "total_tokens": sent + received},
    }


class ModelServer(Loopback):
    protocol = "HTTP/1.1"

    def __init__(self, script=None):
        self.script = script or (lambda request: None)
        self.requests = []
        super().__init__()
        self.url += "/v1"

    def over_http(self, method, target, headers, data):
        if method == "GET":
            return Raw(200, {"object": "list", "data": [{"id": "scripted", "object": "model"}]})
        role, node = headers["X-ARI-Role"], headers["X-ARI-Node"]
        return self.answer(Request(role, node, json.loads(data), dict(headers), len(data)))

    @property
    def settings(self):
        return {"model": "openai/scripted", "base_url": self.url, "offline": True}

    @property
    def flags(self):
        return ["--model", "openai/scripted", "--base-url", self.url, "--offline"]

    def asked(self, role):
        return [request for request in self.requests if request.role == role]

    def answer(self, request):
        self.requests.append(request)
        answer = self.script(request)
        if answer is None:
            answer = (
                request.dull()
                if request.schema
                else call("submit", summary="Nothing.")
                if "submit" in request.tools
                else "Text."
            )
        return answer if isinstance(answer, Raw) else Raw(200, completion(answer, request))
