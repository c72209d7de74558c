"""The arguments that a tool and its route share."""

from pydantic import Field

from memory.inputs import Label, StrictInput, Tags, Text


class Nothing(StrictInput):
    pass


class Look(StrictInput):
    note: Text = Field(default="", description="Why you are looking; stored with the picture")
    tags: Tags = []


class WagArguments(StrictInput):
    style: str = "happy"
    seconds: float | None = Field(default=None, description="By default the gesture's own length")


class SetMood(StrictInput):
    mood: str | None = None
    color: str | None = Field(default=None, description="Instead of a mood: a CSS name or #rrggbb")
    pattern: str | None = Field(default=None, description="With color")


class Speak(StrictInput):
    text: str
    interrupt: bool = Field(default=False, description="Cut off what is being said")


class Listen(StrictInput):
    seconds: float | None = Field(default=None, description="At most; up to 30")


class WaitForEvent(StrictInput):
    timeout_seconds: float = Field(default=30, ge=0, description="At most 55 are waited; call again for more")


class Link(StrictInput):
    from_id: Label
    relation: Label = Field(description="led_to, caused_by, proves, feels_like, supersedes, or any other word")
    to_id: Label
    remove: bool = False


class TraceArguments(StrictInput):
    from_id: Label
    to_id: Label | None = None
