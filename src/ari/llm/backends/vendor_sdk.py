"""Anthropic and Gemini, through pydantic-ai and their own SDKs. Slow to import, so only for those who name one."""

import base64
import json
from collections.abc import Iterator, Sequence
from typing import Any

import httpx2
from pydantic_ai import direct
from pydantic_ai import messages as parts
from pydantic_ai.exceptions import (
    AgentRunError,
    ModelConnectionError,
    ModelFeatureUnsupportedError,
    ModelHTTPError,
    UserError,
)
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.output import OutputObjectDefinition
from pydantic_ai.tools import ToolDefinition

from ari.http import client_for
from ari.llm.backends.chat_completions import arguments_of
from ari.llm.backends.protocol import Completion, Request, Usage
from ari.llm.endpoints import Endpoint
from ari.llm.faults import Fault, http_fault
from ari.llm.messages import Message, ToolCall
from ari.llm.replies import storable

_NO_KEY = "none"  # Given no key, an SDK would look for credentials of its own.
_ANTHROPIC_SETTINGS = {
    "max_tokens": 16_384,  # It requires one.
    "anthropic_cache_tool_definitions": True,
    "anthropic_cache_instructions": True,
}


class VendorSdk:
    def __init__(self, endpoint: Endpoint, timeout: float) -> None:
        self._is_anthropic = endpoint.wire == "anthropic"
        self._client = client_for(endpoint.url, timeout)
        self._model = (_anthropic if self._is_anthropic else _gemini)(endpoint, self._client)

    async def complete(self, request: Request) -> Completion:
        history = list(_history(request.messages))
        try:
            response = await direct.model_request(
                self._model,
                history,
                model_settings=self._settings(request),
                model_request_parameters=_parameters(request),
                instrument=False,
            )
        except ModelHTTPError as error:
            body = error.body if isinstance(error.body, str) else json.dumps(error.body, default=str)
            raise http_fault(error.status_code, body, error.headers or {}) from error
        except ModelConnectionError as error:
            raise Fault("unreachable" if error.phase == "connect" else "down", error.message) from error
        except (ModelFeatureUnsupportedError, UserError) as error:
            raise Fault("refused", str(error)) from error
        except AgentRunError as error:
            raise Fault("garbled", error.message) from error
        return _completion(response)

    def _settings(self, request: Request) -> Any:
        chosen = {"max_tokens": request.max_tokens, "temperature": request.temperature}
        settings: dict[str, Any] = {"extra_headers": request.headers}
        if self._is_anthropic:
            # Writing to the cache costs extra, and only a conversation with tools is sent again.
            settings |= _ANTHROPIC_SETTINGS | {"anthropic_cache_messages": len(request.tools) > 1}
        return settings | {name: value for name, value in chosen.items() if value is not None}

    async def close(self) -> None:
        await self._client.aclose()


def _anthropic(endpoint: Endpoint, client: httpx2.AsyncClient) -> Model:
    from anthropic import AsyncAnthropic
    from pydantic_ai.models.anthropic import AnthropicModel
    from pydantic_ai.providers.anthropic import AnthropicProvider

    sdk = AsyncAnthropic(
        api_key=endpoint.key or _NO_KEY,
        base_url=endpoint.url.removesuffix("/v1"),
        http_client=client,
        timeout=client.timeout,
        max_retries=0,
    )
    return AnthropicModel(endpoint.name, provider=AnthropicProvider(anthropic_client=sdk))


def _gemini(endpoint: Endpoint, client: httpx2.AsyncClient) -> Model:
    from pydantic_ai.models.google import GoogleModel
    from pydantic_ai.providers.google import GoogleProvider

    provider = GoogleProvider(
        api_key=endpoint.key or _NO_KEY, base_url=endpoint.url.removesuffix("/v1beta"), http_client=client
    )
    return GoogleModel(endpoint.name, provider=provider)


def _parameters(request: Request) -> ModelRequestParameters:
    tools = [
        ToolDefinition(name=t.name, description=t.description, parameters_json_schema=t.parameters, strict=False)
        for t in request.tools
    ]
    if request.schema:
        return ModelRequestParameters(output_mode="native", output_object=OutputObjectDefinition(request.schema))
    if request.must_call_tool:
        return ModelRequestParameters(output_mode="tool", output_tools=tools, allow_text_output=False)
    return ModelRequestParameters(function_tools=tools)


def _history(messages: Sequence[Message]) -> Iterator[parts.ModelMessage]:
    tool_names = {call.id: call.name for message in messages for call in message.tool_calls}
    waiting: list[parts.ModelRequestPart] = []
    for message in messages:
        if message.role == "assistant":
            yield parts.ModelRequest(waiting)
            yield _response(message)
            waiting = []
        elif message.role == "system":
            waiting.append(parts.SystemPromptPart(message.content))
        elif message.tool_call_id:
            waiting.append(
                parts.ToolReturnPart(tool_names[message.tool_call_id], message.content, message.tool_call_id)
            )
        else:
            images = [parts.BinaryContent(base64.b64decode(i.base64), media_type=i.media_type) for i in message.images]
            waiting.append(parts.UserPromptPart([message.content, *images]))
    yield parts.ModelRequest(waiting)


def _response(message: Message) -> parts.ModelMessage:
    if stored := (message.provider_data or {}).get("response"):
        return parts.ModelMessagesTypeAdapter.validate_python([stored])[0]
    calls = [parts.ToolCallPart(call.name, arguments_of(call), call.id) for call in message.tool_calls]
    return parts.ModelResponse([parts.TextPart(message.content), *calls] if message.content else calls)


def _completion(response: parts.ModelResponse) -> Completion:
    calls = tuple(
        ToolCall(id=call.tool_call_id, name=call.tool_name, arguments=storable(call.args_as_json_str()))
        for call in response.tool_calls
    )
    stored = {"response": parts.ModelMessagesTypeAdapter.dump_python([response], mode="json")[0]} if calls else None
    message = Message(role="assistant", content=storable(response.text or ""), tool_calls=calls, provider_data=stored)
    counts = response.usage
    usage = Usage(counts.input_tokens, counts.output_tokens, counts.cache_read_tokens, counts.cache_write_tokens)
    return Completion(message, usage, cut_off=response.finish_reason == "length")
