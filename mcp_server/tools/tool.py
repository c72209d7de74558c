"""A tool as data: its arguments, its description, and the function behind it."""

import base64
import inspect
import json
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from mcp import types
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request

from memory.inputs import StrictInput

# Text, and pictures in JPEG or PNG.
Result = str | Sequence[str | bytes]

READS = types.ToolAnnotations(read_only_hint=True, open_world_hint=False)
ADDS = types.ToolAnnotations(read_only_hint=False, destructive_hint=False, open_world_hint=False)
ALTERS = types.ToolAnnotations(read_only_hint=False, destructive_hint=True, idempotent_hint=True, open_world_hint=False)

# Limits are enforced and named in the error; spelling them all out would cost every conversation tokens.
_UNLISTED = ("title", "maxLength", "maxItems")


@dataclass(frozen=True)
class Tool:
    """A plain `run` gets the arguments, on a thread. An async one also gets the HTTP request, if there is one."""

    name: str
    title: str
    description: str
    arguments: type[StrictInput]
    run: Callable[[Any], Result] | Callable[[Any, Request | None], Awaitable[Result]]
    annotations: types.ToolAnnotations
    choices: Mapping[str, Sequence[str]] = field(default_factory=dict)
    always_loaded: bool = False

    @cached_property
    def schema(self) -> dict[str, Any]:
        full = self.arguments.model_json_schema()
        properties = {name: _compact(schema) for name, schema in full["properties"].items()}
        for name, choices in self.choices.items():
            properties[name]["enum"] = list(choices)
        required = {"required": full["required"]} if "required" in full else {}
        return {"type": "object", "properties": properties, "additionalProperties": False} | required

    def listing(self) -> types.Tool:
        return types.Tool(
            name=self.name,
            title=self.title,
            description=self.description,
            input_schema=self.schema,
            annotations=self.annotations,
            _meta={"anthropic/alwaysLoad": True} if self.always_loaded else None,
        )

    async def call(self, given: Mapping[str, Any], request: Request | None) -> list[types.ContentBlock]:
        if "tag" in given and "tags" not in given:  # As on the command line.
            given = {"tags" if name == "tag" else name: value for name, value in given.items()}
        arguments = self.arguments.parse({name: self._unwrapped(name, value) for name, value in given.items()})
        run: Callable[..., Any] = self.run
        result = await (
            run(arguments, request) if inspect.iscoroutinefunction(run) else run_in_threadpool(run, arguments)
        )
        return [_block(part) for part in ([result] if isinstance(result, str) else result)]

    def _unwrapped(self, name: str, value: Any) -> Any:
        """Claude Desktop sends a list as a string of JSON."""
        is_list = self.schema["properties"].get(name, {}).get("type") == "array"
        if is_list and isinstance(value, str) and value.startswith("["):
            with suppress(ValueError, RecursionError):
                return json.loads(value)
        return value


def _compact(schema: dict[str, Any]) -> dict[str, Any]:
    if options := schema.get("anyOf"):
        (only,) = (option for option in options if option.get("type") != "null")
        schema = only | {key: value for key, value in schema.items() if key != "anyOf"}
    compact = {
        key: _compact(value) if key == "items" else value for key, value in schema.items() if key not in _UNLISTED
    }
    if not compact.get("default"):
        compact.pop("default", None)
    return compact


def _block(part: str | bytes) -> types.ContentBlock:
    if isinstance(part, str):
        return types.TextContent(type="text", text=part)
    kind = "image/png" if part.startswith(b"\x89PNG") else "image/jpeg"
    return types.ImageContent(type="image", data=base64.b64encode(part).decode(), mime_type=kind)
