"""The one message that announces every entity to Home Assistant."""

from typing import Any, get_args

from body import PATTERNS, Body
from body.touch.recognizer import GestureName
from creature.settings import HomeAssistantSettings


def _sensor(kind: str, unit: str) -> dict[str, Any]:
    measured = {"device_class": kind, "unit_of_measurement": unit, "state_class": "measurement"}
    return measured | {"state_topic": "climate", "value_template": f"{{{{ value_json.{kind} }}}}"}


def _controlled(topic: str) -> dict[str, Any]:
    return {"state_topic": topic, "command_topic": f"{topic}/set"}


def announcement(body: Body, settings: HomeAssistantSettings) -> dict[str, Any]:
    effects = [*PATTERNS, *(mood for mood in body.moods if mood != "off" and mood not in PATTERNS)]
    light = {"schema": "json", "supported_color_modes": ["rgb"], "brightness": True, "effect": True}
    # Each entity's platform, the part that it needs, and its options.
    entities: dict[str, tuple[str, str | None, dict[str, Any]]] = {
        "temperature": ("sensor", "climate", _sensor("temperature", "°C")),
        "humidity": ("sensor", "climate", _sensor("humidity", "%")),
        "touch": ("event", "touch", {"state_topic": "touch", "event_types": list(get_args(GestureName))}),
        "ring": ("light", "ring", _controlled("ring") | light | {"effect_list": effects}),
        "speech": ("notify", "voice", {"command_topic": "speech/set"}),
        "privacy": ("switch", None, _controlled("privacy") | {"icon": "mdi:eye-off"}),
    }
    components = {}
    for key, (platform, part, options) in entities.items():
        components[key] = {"platform": platform}  # With nothing more, this removes an entity that was there before.
        if not part or (body.present and getattr(body.settings, part).is_on(simulated=body.simulated)):
            topics = {name: settings.topic(topic) for name, topic in options.items() if name.endswith("_topic")}
            components[key] |= {"name": key.capitalize(), "unique_id": f"engram_{settings.id}_{key}"} | options | topics
    name = settings.name + " (simulated)" * body.simulated
    return {
        "device": {"identifiers": [f"engram_{settings.id}"], "name": name, "model": "Engram"},
        "origin": {"name": "Engram"},
        "availability_topic": settings.topic("status"),
        "components": components,
    }
