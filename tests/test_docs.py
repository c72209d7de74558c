"""The manual names everything that the product offers, and links to nothing that is missing."""

import re
from pathlib import Path

import pytest

from body import Body, BodySettings
from creature import Creature
from engram.cli import engram
from engram.settings import Config
from mcp_server.app import create_app
from mcp_server.settings import ServerSettings

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("hardware/*.md")]
MANUAL = "".join(path.read_text(encoding="utf-8") for path in PAGES)


def test_every_command_is_listed_and_has_help():
    assert [name for name in engram.commands if f"`engram {name}" not in MANUAL] == []
    assert [name for name, command in engram.commands.items() if not command.help] == []


@pytest.mark.anyio
async def test_every_tool_is_listed(daemon):
    async with daemon.client() as client:
        tools = (await client.list_tools()).tools
    assert [tool.name for tool in tools if f"`{tool.name}`" not in MANUAL] == []


def test_every_route_is_listed(open_memory):
    creature = Creature(Body(BodySettings(mode="none")), open_memory())
    app = create_app(creature, ServerSettings(), token=str, version="", instance="")
    assert [route.path for route in app.routes if f"{route.path}`" not in MANUAL] == []


def test_every_setting_is_listed():
    keys = [
        (section, key)
        for section, field in Config.model_fields.items()
        for key in getattr(field.annotation, "model_fields", ())
    ]
    assert [(section, key) for section, key in keys if not re.search(rf"`({section}\.)?{key}\b", MANUAL)] == []


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"]({page.relative_to(ROOT)}) |" not in readme] == []


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_links_lead_somewhere(path):
    links = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)", path.read_text(encoding="utf-8"))
    targets = [(path.parent / (name or path.name), anchor) for name, anchor in links]
    assert [target for target, _ in targets if not target.exists()] == []
    assert [(target.name, anchor) for target, anchor in targets if anchor and anchor not in anchors(target)] == []


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}
