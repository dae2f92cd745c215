"""From a model's name to its server and its key."""

import difflib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal
from urllib.parse import urlsplit

from ari.config.keys import Keys
from ari.config.settings import Settings
from ari.errors import BadInput

Wire = Literal["chat_completions", "anthropic", "gemini", "ollama", "embedded"]


@dataclass(frozen=True)
class Provider:
    wire: Wire
    url: str = ""
    key_names: tuple[str, ...] = ()


PROVIDERS = {
    "openai": Provider("chat_completions", "https://api.openai.com/v1", ("OPENAI_API_KEY",)),
    "anthropic": Provider("anthropic", "https://api.anthropic.com", ("ANTHROPIC_API_KEY",)),
    "gemini": Provider("gemini", "https://generativelanguage.googleapis.com", ("GEMINI_API_KEY", "GOOGLE_API_KEY")),
    "ollama": Provider("ollama", "http://localhost:11434"),
    "local": Provider("embedded"),
    "openrouter": Provider("chat_completions", "https://openrouter.ai/api/v1", ("OPENROUTER_API_KEY",)),
    "deepseek": Provider("chat_completions", "https://api.deepseek.com/v1", ("DEEPSEEK_API_KEY",)),
    "groq": Provider("chat_completions", "https://api.groq.com/openai/v1", ("GROQ_API_KEY",)),
    "mistral": Provider("chat_completions", "https://api.mistral.ai/v1", ("MISTRAL_API_KEY",)),
    "together_ai": Provider("chat_completions", "https://api.together.xyz/v1", ("TOGETHERAI_API_KEY",)),
    "xai": Provider("chat_completions", "https://api.x.ai/v1", ("XAI_API_KEY",)),
    "hosted_vllm": Provider("chat_completions", key_names=("HOSTED_VLLM_API_KEY",)),
    "lm_studio": Provider("chat_completions", key_names=("LM_STUDIO_API_KEY",)),
}
_ALIASES = {"ollama_chat": "ollama", "google": "gemini"}
_FAMILIES = {"gpt-": "openai", "claude-": "anthropic", "gemini-": "gemini"}


@dataclass(frozen=True)
class Endpoint:
    model: str  # As the user wrote it.
    provider: str
    name: str  # As the server knows it.
    url: str
    key: str | None = field(repr=False)

    @property
    def wire(self) -> Wire:
        return PROVIDERS[self.provider].wire

    @property
    def is_providers_own(self) -> bool:
        return _host(self.url) == _host(PROVIDERS[self.provider].url)

    def require_key(self) -> None:
        names = PROVIDERS[self.provider].key_names
        if self.key and not (self.key.isascii() and self.key.isprintable()):
            raise BadInput(f"{names[0]} holds characters that no key has. Copy the key again.")
        if names and self.key is None and self.is_providers_own:
            raise BadInput(f"{self.model} needs a key. Set {names[0]} in the environment or in a .env file.")

    def __str__(self) -> str:
        return f"{self.model} at {self.url}" if self.url else self.model


def resolve_endpoints(settings: Settings, keys: Keys) -> dict[str, Endpoint]:
    """Every model that the settings name."""
    names = {model: _split(model, settings) for model in (settings.model, *settings.role_models.values())}
    # The base URL is one provider's server: the other providers' models, and their keys, never go there.
    owner = next((provider for provider, _ in names.values() if provider != "local"), None)
    if settings.base_url and owner is None:
        raise BadInput("--base-url needs the name of a model on that server. Add --model openai/NAME.")
    return {
        model: _endpoint(model, provider, name, settings.base_url if provider == owner else None, keys)
        for model, (provider, name) in names.items()
    }


def _split(model: str, settings: Settings) -> tuple[str, str]:
    prefix, slash, name = model.strip().partition("/")
    if not slash:
        family = next((provider for start, provider in _FAMILIES.items() if prefix.startswith(start)), "")
        prefix, name = "openai" if settings.base_url else family, prefix
    provider = _ALIASES.get(prefix.lower(), prefix.lower())
    if provider in PROVIDERS and name:
        return provider, name
    close = difflib.get_close_matches(provider, PROVIDERS, n=1)
    raise BadInput(
        f"Unknown model {model!r}. "
        + (f"Did you mean {close[0]}/{name or 'NAME'}? " if close else "")
        + f"Write it as provider/name, with one of the providers {', '.join(PROVIDERS)}. "
        "For any other OpenAI-compatible server, use --model openai/NAME --base-url URL."
    )


def _endpoint(model: str, provider: str, name: str, base_url: str | None, keys: Keys) -> Endpoint:
    if provider == "local":
        if name.startswith(("/", ".", "~")) and not (Path(name).expanduser() / "config.json").is_file():
            raise BadInput(f"{name} is no model folder: it has no config.json. Name a folder or a hub id.")
        return Endpoint(model, provider, name, "", None)
    known, variable = PROVIDERS[provider], provider.upper()
    # A key that is set beside such a variable belongs to that server, and must not go to the provider's own.
    url = base_url or keys.get(f"{variable}_BASE_URL") or keys.get(f"{variable}_API_BASE") or known.url
    _check_url(url, provider, name)
    key = next(filter(None, map(keys.get, known.key_names)), None)
    return Endpoint(model, provider, name, url.rstrip("/").removesuffix("/chat/completions"), key)


def _check_url(url: str, provider: str, name: str) -> None:
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and url.isprintable()
    except ValueError:
        usable = False
    if not usable:
        raise BadInput(f"{provider}/{name} needs a --base-url like http://localhost:8000/v1, not {url!r}.")
    if parts.username or parts.query:
        raise BadInput(
            "--base-url is stored with the run, so it cannot hold a password or a query. Use a key variable."
        )
    for other, known in PROVIDERS.items():
        if other != provider and known.url.startswith("https") and _host(known.url) == parts.hostname:
            raise BadInput(
                f"{url} is {other}'s server, which must not get {provider}'s key. Use --model {other}/{name}."
            )


def _host(url: str) -> str | None:
    return urlsplit(url).hostname
