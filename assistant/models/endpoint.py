"""From a model's name to where its requests go, and with which key."""

import ipaddress
import os
import sys
from typing import Literal
from urllib.parse import urlsplit

from msgspec import Struct

from assistant.config.keys import find_key
from assistant.config.settings import Settings
from assistant.core.model import Profile
from assistant.errors import MissingSetup, Misuse
from assistant.phrases import say

Api = Literal["responses", "chat", "embedded"]


class Provider(Struct, frozen=True):
    base_url: str
    key_variable: str
    default_model: str = ""
    api: Api = "chat"
    window: int = 128_000
    needs_key: bool = True
    blind: tuple[str, ...] = ()
    """Models that are known to take no pictures."""


PROVIDERS = {
    "openai": Provider("https://api.openai.com/v1", "OPENAI_API_KEY", "gpt-6.1-terra", api="responses"),
    "deepseek": Provider("https://api.deepseek.com", "DEEPSEEK_API_KEY", "deepseek-flash", blind=("deepseek-v4-pro",)),
    "dashscope": Provider("https://dashscope.aliyuncs.com/compatible-mode/v1", "DASHSCOPE_API_KEY", "qwen3.8-flash"),
    "gemini": Provider("https://generativelanguage.googleapis.com/v1beta/openai", "GEMINI_API_KEY", "gemini-3.8-flash"),
    "anthropic": Provider("https://api.anthropic.com/v1", "ANTHROPIC_API_KEY", "claude-opus-5-5"),
    "openrouter": Provider("https://openrouter.ai/api/v1", "OPENROUTER_API_KEY"),
    "ollama": Provider("http://localhost:11434/v1", "OLLAMA_API_KEY", window=4096, needs_key=False),
    "lmstudio": Provider("http://localhost:1234/v1", "LM_API_TOKEN", window=4096, needs_key=False),
}
_UNKNOWN_SERVER_WINDOW = 32_000


class Endpoint(Struct, frozen=True):
    """All that is needed to ask one model. It travels with each request, so the host keeps no keys of its own."""

    profile: Profile
    api: Api
    model: str
    """The server's name for it, or an embedded model's prepared file."""
    base_url: str = ""
    key: str = ""
    key_variable: str = ""
    proxy: str = ""
    temperature: float | None = None
    max_output_tokens: int | None = None

    def __repr__(self) -> str:
        return f"Endpoint({self.profile.name})"


def is_embedded(name: str) -> bool:
    return name.partition(":")[0] == "local"


def provider_of(name: str, settings: Settings) -> tuple[Provider, str]:
    """The provider behind `PROVIDER:NAME`, `PROVIDER` or a bare name, and its own name for the model."""
    prefix, _, model = name.partition(":")
    if provider := PROVIDERS.get(prefix):
        if not (model := model or provider.default_model):
            raise Misuse(say("models.name_needed", provider=prefix))
        if prefix == "openai" and (elsewhere := os.environ.get("OPENAI_BASE_URL")):
            return Provider(elsewhere, provider.key_variable, needs_key=False), model
        return provider, model
    if not settings.base_url:
        raise Misuse(say("models.unknown", name=name, providers=", ".join(PROVIDERS)))
    return Provider(settings.base_url, "ASSISTANT_API_KEY", window=_UNKNOWN_SERVER_WINDOW, needs_key=False), name


def hosted_endpoint(name: str, settings: Settings) -> Endpoint:
    return endpoint_at(*provider_of(name, settings), name, settings)


def endpoint_at(provider: Provider, model: str, name: str, settings: Settings) -> Endpoint:
    key = find_key(provider.key_variable, settings)
    if provider.needs_key and not key:
        raise MissingSetup(say("models.no_key", name=name, variable=provider.key_variable))
    if not (key.isascii() and key.isprintable()):
        raise MissingSetup(say("models.unusable_key", variable=provider.key_variable))
    local = is_loopback(provider.base_url)
    sees = settings.sees_images and not settings.guided and model not in provider.blind
    return Endpoint(
        Profile(name, settings.context_window or provider.window, small=settings.guided, local=local, sees=sees),
        provider.api,
        model,
        provider.base_url.rstrip("/"),
        key,
        provider.key_variable,
        proxy="" if local else proxy_for(provider.base_url),
        temperature=settings.temperature,
        max_output_tokens=settings.max_output_tokens,
    )


def is_loopback(url: str) -> bool:
    host = _host(url)
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")
    return address.is_loopback or address.is_unspecified


def proxy_for(url: str) -> str:
    """The proxy that the environment names for the URL, or ""."""
    # Elsewhere, the system's own settings can name one too.
    if sys.platform == "linux" and not any(name.lower().endswith("_proxy") for name in os.environ):
        return ""
    from urllib.request import getproxies, proxy_bypass

    proxies, address = getproxies(), urlsplit(url)
    kind = address.scheme if address.scheme in proxies else "all"
    if kind not in proxies or proxy_bypass(address.netloc):
        return ""
    scheme, _, rest = proxies[kind].rpartition("://")
    scheme = {"": "http", "socks": "socks5"}.get(scheme, scheme)
    if scheme not in ("http", "https", "socks5", "socks5h"):
        raise Misuse(say("models.bad_proxy", variable=f"{kind.upper()}_PROXY", scheme=scheme))
    return f"{scheme}://{rest}"


def _host(url: str) -> str:
    try:
        address = urlsplit(url)
        if address.scheme in ("http", "https") and address.hostname and address.port != 0:
            return address.hostname
    except ValueError:
        pass
    raise Misuse(say("models.bad_url", url=url))
