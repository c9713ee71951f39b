"""Every setting and its default. `config.example.toml` explains them."""

from datetime import datetime
from typing import Annotated, Literal
from zoneinfo import ZoneInfo

from msgspec import Meta, Struct

Positive = Annotated[int, Meta(gt=0)]


class Section(Struct, frozen=True, forbid_unknown_fields=True):
    pass


class Services(Section, frozen=True):
    """Scheme and host of each outside service. `{language}` stands for `en` or `zh`."""

    open_meteo_geocoding: str = "https://geocoding-api.open-meteo.com"
    open_meteo_forecast: str = "https://api.open-meteo.com"
    open_meteo_archive: str = "https://archive-api.open-meteo.com"
    qweather: str = ""
    juhe: str = "https://apis.juhe.cn"
    frankfurter: str = "https://api.frankfurter.dev"
    wikivoyage: str = "https://{language}.wikivoyage.org"
    wikipedia: str = "https://{language}.wikipedia.org"
    tavily: str = "https://api.tavily.com"
    searxng: str = ""


class Address(Section, frozen=True):
    base_url: str = ""
    headers: dict[str, str] = {}


class Providers(Section, frozen=True):
    openai: Address = Address()
    deepseek: Address = Address()
    dashscope: Address = Address()
    gemini: Address = Address()
    anthropic: Address = Address()
    openrouter: Address = Address()
    ollama: Address = Address()
    lmstudio: Address = Address()


class Weather(Section, frozen=True):
    service: Literal["open_meteo", "qweather", "juhe"] = "open_meteo"
    qweather_private_key: str = ""
    qweather_credential: str = ""
    qweather_project: str = ""
    qweather_developer: str = ""


class Memory(Section, frozen=True):
    learn: bool = True
    recall: bool = True
    embeddings: bool = True


class Approvals(Section, frozen=True):
    tools: tuple[str, ...] = ()
    commands: tuple[str, ...] = ()
    packages: tuple[str, ...] = ()


class Code(Section, frozen=True):
    seconds: Positive = 30
    memory_mb: Positive = 2048
    output_kb: Positive = 256


class Web(Section, frozen=True):
    search: Literal["tavily", "searxng", "wikipedia"] = "tavily"
    contact: Annotated[str, Meta(pattern=r"\A[ -~]*\Z")] = ""


class Voice(Section, frozen=True):
    language: str = "auto"
    transcriber: str = "local"
    engine: Literal["system", "piper"] = "system"
    name: str = ""
    rate: Positive = 180


class Images(Section, frozen=True):
    model: str = ""
    base_url: str = ""


class Settings(Section, frozen=True):
    model: str = ""
    base_url: str = ""
    guided: bool = False
    sees_images: bool = True
    context_window: Annotated[int, Meta(ge=1024)] | None = None
    max_output_tokens: Positive | None = None
    temperature: Annotated[float, Meta(ge=0, le=2)] | None = None
    max_steps: Positive = 50
    host: bool = True
    host_idle_minutes: Annotated[float, Meta(gt=0)] = 30

    language: Literal["auto", "en", "zh"] = "auto"
    timezone: str = ""
    units: Literal["metric", "imperial"] = "metric"
    home_city: str = ""
    currency: str = ""

    headers: dict[str, str] = {}
    providers: Providers = Providers()
    key_commands: dict[str, str] = {}
    services: Services = Services()
    weather: Weather = Weather()
    memory: Memory = Memory()
    approvals: Approvals = Approvals()
    code: Code = Code()
    web: Web = Web()
    voice: Voice = Voice()
    images: Images = Images()

    def now(self) -> datetime:
        return datetime.now(self.zone())

    def zone(self) -> ZoneInfo:
        """The user's time zone."""
        if self.timezone:
            return ZoneInfo(self.timezone)
        import tzlocal

        return tzlocal.get_localzone()
