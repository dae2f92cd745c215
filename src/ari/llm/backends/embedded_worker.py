"""The child process of `embedded`: loads a model with mistral.rs, then answers one JSON line with another."""

import ctypes
import json
import os
import signal
import sys
import threading
import time
from pathlib import Path
from typing import Any

from huggingface_hub import constants, snapshot_download
from huggingface_hub.errors import LocalEntryNotFoundError
from mistralrs import ChatCompletionRequest, Runner, Which

# Repositories also hold the same weights in other formats, and training logs.
_NEEDED_FILES = [
    *("model*.safetensors", "model.safetensors.index.json", "config.json", "generation_config.json"),
    *("tokenizer.json", "tokenizer_config.json", "special_tokens_map.json", "chat_template.*"),
]
_QUANTIZED_FROM_BYTES = 2**30  # A smaller model is quick as it is, and has no precision to spare.
_LONGEST_REPLY = 1024  # Tokens, where the caller names no limit.
_TEMPERATURE, _CODE_TEMPERATURE = 0.5, 0.8  # A search gains from varied code.
_LONGEST_WAIT = 86_400
_PR_SET_PDEATHSIG = 1


def main(name: str, parent: int) -> None:
    _die_with(parent)
    replies = os.fdopen(os.dup(1), "w")
    silence = os.open(os.devnull, os.O_WRONLY)
    os.dup2(silence, 1)
    try:
        folder = _fetch(name)
        os.dup2(silence, 2)  # The download's progress bar is all that the user should see.
        runner = _load(folder)
    except (OSError, ValueError, RuntimeError) as error:
        print(json.dumps({"error": " ".join(str(error).split())}), file=replies, flush=True)
        return
    print(json.dumps({"loaded": True}), file=replies, flush=True)
    for line in sys.stdin:
        print(json.dumps(_answer(runner, json.loads(line))), file=replies, flush=True)


def _die_with(parent: int) -> None:
    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    if sys.platform == "linux":  # The thread cannot run while native code holds the interpreter.
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    threading.Thread(target=watch, daemon=True).start()


def _fetch(name: str) -> Path:
    if (folder := Path(name).expanduser()).is_dir():
        return folder
    try:
        folder = Path(snapshot_download(name, allow_patterns=_NEEDED_FILES, local_files_only=True))
        if _is_whole(folder):
            return folder
    except LocalEntryNotFoundError:
        pass
    # The HTTP client overflows on a time-out of weeks, which is how some sites say "never".
    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, _LONGEST_WAIT)
    print(f"Downloading {name} from the Hugging Face hub. This happens once.", file=sys.stderr, flush=True)
    return Path(snapshot_download(name, allow_patterns=_NEEDED_FILES, token=False))


def _is_whole(folder: Path) -> bool:
    """An interrupted download leaves some of the files."""
    index = folder / "model.safetensors.index.json"
    weights = json.loads(index.read_bytes())["weight_map"].values() if index.exists() else ["model.safetensors"]
    return all(
        (folder / name).exists() for name in (*weights, "config.json", "tokenizer.json", "tokenizer_config.json")
    )


def _load(folder: Path) -> Runner:
    size = sum(file.stat().st_size for file in folder.glob("*.safetensors"))
    return Runner(
        Which.Plain(str(folder)),  # type: ignore[arg-type]  # The stub does not make its variants a Which.
        max_seqs=1,
        prefix_cache_n=2,
        token_source="none",
        in_situ_quant="Q4K" if size >= _QUANTIZED_FROM_BYTES else None,
    )


def _closed(schema: Any) -> Any:
    """Where an object may have further fields, a small model makes some up until its limit."""
    if isinstance(schema, list):
        return [_closed(part) for part in schema]
    if not isinstance(schema, dict):
        return schema
    closing = {"additionalProperties": False} if schema.get("type") == "object" and "properties" in schema else {}
    return closing | {key: _closed(value) for key, value in schema.items()}


def _answer(runner: Runner, body: dict[str, Any]) -> dict[str, Any]:
    schema = body.get("response_format", {}).get("json_schema", {}).get("schema")
    # Free white space lets a small model pad an object until its limit.
    compact = {"x-guidance": {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "}}
    request = ChatCompletionRequest(
        model="default",
        messages=body["messages"],
        max_tokens=body["max_tokens"] or _LONGEST_REPLY,
        temperature=body.get("temperature", _CODE_TEMPERATURE if body["pattern"] else _TEMPERATURE),
        top_p=0.9,
        top_k=40,
        grammar=json.dumps(_closed(schema) | compact) if schema else body["pattern"],
        grammar_type="json_schema" if schema else "regex" if body["pattern"] else None,
    )
    try:
        response: Any = runner.send_chat_completion_request(request)
    except (ValueError, RuntimeError) as error:
        return {"error": str(error)}
    choice, usage = response.choices[0], response.usage
    return {
        "choices": [{"message": {"content": choice.message.content}, "finish_reason": choice.finish_reason}],
        "usage": {"prompt_tokens": usage.prompt_tokens, "completion_tokens": usage.completion_tokens},
    }


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
