"""What a caller may say about a memory, checked before anything is stored."""

from collections.abc import Mapping
from datetime import datetime
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self, get_args

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    ValidationError,
    model_validator,
)

from memory.errors import BadInput, explain
from memory.record import RECORD_TYPES

MAX_TEXT_CHARACTERS = 2_000_000
MAX_TAGS = 100
# Far more than any input takes. Past it, listing each mistake would cost more memory than the request's size.
MAX_PARTS = 10_000
DAEMON_FIELDS = (
    "id",
    "stored_at",
    "asset_path",
    "embedded",
    "simulated",
    "details",
    "local_time",
    "time_uncertain",
    "superseded_by",
    "generated",
    "problem",
    "objects",
    "date_from",
)

if TYPE_CHECKING:
    TypeName = str
else:
    TypeName = Literal[*RECORD_TYPES]
SourceName = Literal["user", "generated", "url", "ingested", "screenshot", "camera", "sensor", "session", "heard"]
StatementKind = Literal["decision", "rule", "task"]
STATEMENT_KINDS: tuple[StatementKind, ...] = get_args(StatementKind)
TYPES = tuple(RECORD_TYPES)
SOURCES: tuple[str, ...] = get_args(SourceName)
ALIASES = {"other": "file", "user_uploaded": "user", "ai_generated": "generated", "web_url": "url"}


def _canonical(name: Any) -> Any:
    if not isinstance(name, str):
        return name
    name = name.strip().lower()
    return ALIASES.get(name, name)


def split_commas(value: Any) -> Any:
    """Lets "a, b" stand for ["a", "b"], as on the command line and in an address."""
    return [part for part in map(str.strip, value.split(",", MAX_PARTS)) if part] if isinstance(value, str) else value


def distinct_tags(tags: list[str]) -> list[str]:
    first_spelling: dict[str, str] = {}
    for tag in filter(None, map(str.strip, tags)):
        first_spelling.setdefault(tag.casefold(), tag)
    return list(first_spelling.values())


Type = Annotated[TypeName, BeforeValidator(_canonical)]
Source = Annotated[SourceName, BeforeValidator(_canonical)]
Kind = Annotated[StatementKind, BeforeValidator(_canonical)]
Text = Annotated[str, StringConstraints(max_length=MAX_TEXT_CHARACTERS)]
Label = Annotated[str, StringConstraints(max_length=4096)]
Replaced = Annotated[list[Label], BeforeValidator(split_commas), Field(max_length=100)]
Tags = Annotated[
    list[Annotated[str, StringConstraints(max_length=200)]],
    Field(max_length=MAX_TAGS),
    BeforeValidator(split_commas),
    AfterValidator(distinct_tags),
]


class StrictInput(BaseModel):
    """Input from outside: an unknown name is refused, never ignored."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @classmethod
    def parse(cls, given: object) -> Self:
        """Like the constructor, but a null counts as left out and the error is a `BadInput` of one line."""
        if not isinstance(given, Mapping):
            raise BadInput(f"expected a JSON object, not {type(given).__name__}")
        if len(given) > MAX_PARTS:
            raise BadInput(f"{len(given):,} fields are too many")
        try:
            return cls.model_validate({name: value for name, value in given.items() if cls._is_given(name, value)})
        except ValidationError as error:
            raise BadInput(explain(error, cls.model_fields)) from None

    @classmethod
    def _is_given(cls, name: str, value: object) -> bool:
        return value is not None or name not in cls.model_fields


class _Editable(StrictInput):
    description: Text = ""
    extracted_text: Text | None = None
    source: Source = "user"
    source_detail: Text | None = None
    timestamp: Label | None = None
    tags: Tags = []
    filename: Label | None = None
    original_path: Label | None = None
    project: Label | None = None
    session: Label | None = None
    speaker: Label | None = None
    lat: float | None = Field(default=None, ge=-90, le=90)
    lon: float | None = Field(default=None, ge=-180, le=180)
    place: Label | None = None
    pinned: bool = False
    kind: Annotated[Kind | None, BeforeValidator(lambda kind: kind or None)] = None
    done: bool = False

    @model_validator(mode="before")
    @classmethod
    def _refuse_daemon_fields(cls, given: Any) -> Any:
        if isinstance(given, Mapping) and (named := [name for name in DAEMON_FIELDS if name in given]):
            raise ValueError(f"{', '.join(named)} can be set only by the daemon")
        return given


class Draft(_Editable):
    """A memory to store. Only a file or a capture may go without a description."""

    type: Type = "note"
    ref: Label | None = None
    replaces: Replaced = []

    @model_validator(mode="after")
    def _require_both_coordinates(self) -> Self:
        if (self.lat is None) != (self.lon is None):
            raise ValueError("lat and lon go together; give both or neither")
        return self


class FileHints(StrictInput):
    """What a client found beside a file. The file's own metadata is trusted more. Times are ISO 8601 or Unix."""

    origin: Label | None = None  # the client's key for the place that the file is from; see store/versions.py
    metadata_timestamp: datetime | None = None  # what the client read in the file itself
    modified: datetime | None = None
    sidecar_timestamp: datetime | None = None
    sidecar_lat: float | None = Field(default=None, ge=-90, le=90)
    sidecar_lon: float | None = Field(default=None, ge=-180, le=180)

    @model_validator(mode="after")
    def _require_both_sidecar_coordinates(self) -> Self:
        if (self.sidecar_lat is None) != (self.sidecar_lon is None):
            raise ValueError("sidecar_lat and sidecar_lon go together; give both or neither")
        return self


class Changes(_Editable):
    """The fields to change in a stored memory. Those left out stay; a null clears one."""

    @model_validator(mode="before")
    @classmethod
    def _refuse_fixed_fields(cls, given: Any) -> Any:
        if isinstance(given, Mapping) and (named := [name for name in ("type", "ref") if name in given]):
            raise ValueError(f"{' and '.join(named)} cannot change once stored")
        return given

    @classmethod
    def _is_given(cls, name: str, value: object) -> bool:
        return True
