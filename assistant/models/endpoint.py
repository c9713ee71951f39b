"""What is known of each provider, and from a model's name to where its requests go, with which key."""

import ipaddress
import os
import re
import sys
from enum import Enum, auto
from typing import Literal
from urllib.parse import urlsplit

from msgspec import Struct, structs

from assistant.config.keys import find_key
from assistant.config.settings import Settings
from assistant.core.model import Profile
from assistant.errors import MissingSetup, Misuse
from assistant.phrases import say

Api = Literal["responses", "chat", "embedded"]
Catalogue = Literal["", "models", "ollama", "lmstudio"]


class Quirk(Enum):
    """A way in which a server departs from OpenAI's format."""

    NO_TEMPERATURE = auto()
    NO_STREAM_OPTIONS = auto()
    NO_TOOLS = auto()
    MAX_COMPLETION_TOKENS = auto()
    NO_REASONING_BACK = auto()
    WANTS_REASONING_BACK = auto()
    """With every earlier reply, if only as an empty string."""
    WANTS_SIGNATURES = auto()
    """With every earlier call, another model's too."""
    WANTS_REPLY_AFTER_RESULTS = auto()
    """A user's message may not follow a tool's."""
    NO_REASONING_WITH_TOOLS = auto()
    THINKS_UNLESS_TOLD = auto()
    """Slowly, and against the limit on its output, so it is told not to where the answer is short."""
    SCHEMA_IN_JSON_OBJECT = auto()
    JSON_OBJECT_ONLY = auto()
    NO_RESPONSE_FORMAT = auto()
    HELD_BY_GRAMMAR = auto()
    """A guided model: it is not shown a schema, does not reason, and keeps to each request's own limit."""


class Provider(Struct, frozen=True):
    base_url: str
    key_variable: str
    default_model: str = ""
    api: Api = "chat"
    window: int = 128_000
    """Unless the server tells."""
    needs_key: bool = True
    blind: tuple[str, ...] = ()
    """Models that are known to take no pictures."""
    quirks: tuple[Quirk, ...] = ()
    catalogue: Catalogue = ""
    """Where the server describes its models, if it does."""
    headers: dict[str, str] = {}
    section: str = ""
    """The start of the names of its `base_url` and `headers` settings."""
    priced_as: str = ""
    """The address whose list prices apply, if not its own."""


PROVIDERS = {
    "openai": Provider("https://api.openai.com/v1", "OPENAI_API_KEY", "gpt-6.1-terra", api="responses"),
    "deepseek": Provider(
        "https://api.deepseek.com",
        "DEEPSEEK_API_KEY",
        "deepseek-flash",
        blind=("deepseek-v4-pro",),
        quirks=(Quirk.WANTS_REASONING_BACK, Quirk.JSON_OBJECT_ONLY),
    ),
    "dashscope": Provider("https://dashscope.aliyuncs.com/compatible-mode/v1", "DASHSCOPE_API_KEY", "qwen3.8-flash"),
    "gemini": Provider(
        "https://generativelanguage.googleapis.com/v1beta/openai",
        "GEMINI_API_KEY",
        "gemini-3.8-flash",
        quirks=(Quirk.WANTS_SIGNATURES,),
    ),
    "anthropic": Provider(
        "https://api.anthropic.com/v1", "ANTHROPIC_API_KEY", "claude-opus-5-5", quirks=(Quirk.NO_RESPONSE_FORMAT,)
    ),
    "openrouter": Provider("https://openrouter.ai/api/v1", "OPENROUTER_API_KEY", catalogue="models"),
    "ollama": Provider("http://localhost:11434/v1", "OLLAMA_API_KEY", window=4096, needs_key=False, catalogue="ollama"),
    "lmstudio": Provider(
        "http://localhost:1234/v1", "LM_API_TOKEN", window=4096, needs_key=False, catalogue="lmstudio"
    ),
}
_UNKNOWN_SERVER = Provider("", "", window=32_000, catalogue="models")
_OLLAMA_PORT = 11434
OLLAMA_CLOUD = ("-cloud", ":cloud")  # A server on this machine passes these models' requests on to Ollama's.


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
    headers: tuple[tuple[str, str], ...] = ()
    quirks: frozenset[Quirk] = frozenset()
    section: str = ""
    priced_as: str = ""

    def __repr__(self) -> str:
        return f"Endpoint({self.profile.name})"

    @property
    def origin(self) -> str:
        """Marks the opaque parts of its replies, which go back to it alone."""
        return f"{self.model} at {self.base_url}"


def is_embedded(name: str) -> bool:
    return name.partition(":")[0] == "local"


def provider_of(name: str, settings: Settings) -> tuple[Provider, str]:
    """The provider behind `PROVIDER:NAME`, `PROVIDER` or a bare name, as it is set up, and its name for the model."""
    prefix, _, model = name.partition(":")
    if prefix in PROVIDERS:
        if not (model := model or PROVIDERS[prefix].default_model):
            raise Misuse(say("models.name_needed", provider=prefix))
        return _named_provider(prefix, settings), model
    if not (url := settings.base_url):
        raise Misuse(say("models.unknown", name=name, providers=", ".join(PROVIDERS)))
    known = (each for each in PROVIDERS.values() if url.startswith(each.base_url) and each.api == "chat")
    own = {"base_url": url, "key_variable": "ASSISTANT_API_KEY", "needs_key": False, "headers": settings.headers}
    return structs.replace(next(known, _UNKNOWN_SERVER), **own), name


def hosted_endpoint(name: str, settings: Settings) -> Endpoint:
    return endpoint_at(*provider_of(name, settings), name, settings)


def endpoint_at(provider: Provider, model: str, name: str, settings: Settings) -> Endpoint:
    key = _key(provider.key_variable, name, settings, needed=provider.needs_key)
    headers = {
        header: re.sub(r"\$\{(\w+)\}", lambda found: _key(found[1], name, settings, needed=True), value)
        for header, value in provider.headers.items()
    }
    if odd := [each for each, value in headers.items() if not re.fullmatch(r"[\w.-]+:[ -~]*", f"{each}:{value}", re.A)]:
        raise Misuse(say("hosted.bad_header", setting=f"{provider.section}headers.{odd[0]}"))
    nearby = is_loopback(provider.base_url)
    local = nearby and not model.endswith(OLLAMA_CLOUD)
    sees = settings.sees_images and not settings.guided and model not in provider.blind
    return Endpoint(
        Profile(name, settings.context_window or provider.window, small=settings.guided, local=local, sees=sees),
        provider.api,
        model,
        provider.base_url.rstrip("/"),
        key,
        provider.key_variable,
        proxy="" if nearby else proxy_for(provider.base_url),
        temperature=settings.temperature,
        max_output_tokens=settings.max_output_tokens,
        headers=tuple(headers.items()),
        quirks=frozenset([*provider.quirks, *[Quirk.HELD_BY_GRAMMAR] * settings.guided]),
        section=provider.section,
        priced_as=provider.priced_as or ("" if nearby else provider.base_url),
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


def _named_provider(name: str, settings: Settings) -> Provider:
    """Its key never follows the general `base_url`, which may be anyone's."""
    row, address, section = PROVIDERS[name], getattr(settings.providers, name), f"providers.{name}."
    provider = structs.replace(row, headers=address.headers, section=section, priced_as=row.base_url)
    if address.base_url:
        return structs.replace(provider, base_url=address.base_url)
    if name == "openai" and (elsewhere := os.environ.get("OPENAI_BASE_URL")):
        return structs.replace(provider, base_url=elsewhere, api="chat", needs_key=False)
    if name == "ollama" and (listening := os.environ.get("OLLAMA_HOST", "").strip("\"' ")):
        return structs.replace(provider, base_url=_ollama_url(listening))
    if settings.base_url and not is_loopback(row.base_url):
        own, general = (_host(url).split(".") for url in (row.base_url, settings.base_url))
        if own != general and own[-2:] == general[-2:]:
            raise Misuse(say("hosted.other_region", provider=name, url=settings.base_url))
    return provider


def _ollama_url(listening: str) -> str:
    """As Ollama reads OLLAMA_HOST: its own port is implied only where no scheme is given."""
    if "://" not in listening:
        host, _, path = listening.partition("/")
        host = f"[{host}]" if host.count(":") > 1 and not host.startswith("[") else host
        host = host if re.search(r":\d+$", host) else f"{host}:{_OLLAMA_PORT}"
        listening = f"http://{'127.0.0.1' * host.startswith(':')}{host}/{path}"
    # The same variable tells the server to listen on every address, and Windows cannot connect to that.
    return listening.replace("//0.0.0.0", "//127.0.0.1").replace("//[::]", "//[::1]").rstrip("/") + "/v1"


def _key(variable: str, model: str, settings: Settings, *, needed: bool) -> str:
    key = find_key(variable, settings)
    if needed and not key:
        raise MissingSetup(say("models.no_key", name=model, variable=variable))
    if not (key.isascii() and key.isprintable()):
        raise MissingSetup(say("models.unusable_key", variable=variable))
    return key


def _host(url: str) -> str:
    try:
        address = urlsplit(url)
        if address.scheme in ("http", "https") and address.hostname and address.port != 0:
            return address.hostname
    except ValueError:
        pass
    raise Misuse(say("models.bad_url", url=url))
