"""ChatGPT's data export: `conversations.json` or its numbered parts, and the files that the messages name."""

import re
from bisect import bisect_left
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from datetime import datetime

from engram.client.capture.state import Json
from engram.client.importing import chatgpt_layout, chats, json_stream, values
from engram.client.importing.chats import Attachment, Chat, Message
from engram.client.importing.errors import READ_ERRORS
from engram.client.importing.sink import Sink
from engram.client.importing.sources import Entry, Sources

FILE_NAMES, LIBRARY = INDEXES = ("conversation_asset_file_names.json", "library_files.json")
UNTITLED = "New chat"
DIALOGUE = ("text", "multimodal_text", "")
EXTRAS = r"chat\.html|(?:user|user_settings|ads|export_manifest|message_feedback|shared_conversations)\.json"
# Its own files lie at most this deep, as in CONVERSATION/audio/. Takeout's pictures lie deeper.
ASSET_DEPTH = 3
_PART = re.compile(r"conversations-\d+\.json")
_ASSET = re.compile(r"(?:^|#)file[-_]")
# `entity` wraps a name that the reader sees. The other marks are citations and widgets.
_ENTITY = re.compile('\ue200(?:entity|product_entity)\ue202\\["[^"\ue201]*", ?"([^"\ue201]*)"[^\ue200\ue201]*\ue201')
_LINK = re.compile("\ue200(?:url|link_title)\ue202([^\ue200-\ue202]*)[^\ue200\ue201]*\ue201")
_MARKS = re.compile(
    " ?\ue200[^\ue200\ue201]*\ue201|[\ue200-\ue206]|【\\d+(?::\\d+)?†[^】\n]{0,200}】"
    r"| ?(?:&#8203;)?::?contentReference\[oaicite:\d+\]\{index=\d+\}"
)
# The frame around a draft of a letter or a post.
_WRITING = re.compile(r"^:::writing\{[^\n]*\}[ \t]*\n(.*?)(?:^:::[ \t]*$\n?|\Z)", re.DOTALL | re.MULTILINE)


def find(sources: Sources) -> list[Entry]:
    found = set(sources.where(_has_conversations))
    folders = {entry.path.parent for entry in found}
    # A zip counts as unpacked in its own folder, where the owner's notes may also have names that begin with "file-".
    places = {(entry.path.parent, bool(entry.archive)) for entry in found}

    def belongs(entry: Entry) -> bool:
        name = entry.path.name
        # A part that is too damaged to recognise must be named, and not passed over.
        if entry in found or (entry.path.parent in folders and _is_damaged_part(entry)):
            return True
        return bool(name in INDEXES or _ASSET.search(name)) and any(
            (folder, bool(entry.archive)) in places for folder in entry.path.parents[:ASSET_DEPTH]
        )

    return sources.where(belongs) if found else []


def _has_conversations(entry: Entry) -> bool:
    keys = json_stream.keys_in_head(entry) if not _ASSET.search(entry.path.name) else set()
    return bool(keys & {"mapping", "current_node"} and keys & {"author", "create_time"} and "sessionId" not in keys)


def _is_damaged_part(entry: Entry) -> bool:
    return bool(_PART.fullmatch(entry.path.name)) and "chat_messages" not in json_stream.keys_in_head(entry)


def read(sources: Sources, entries: list[Entry], sink: Sink) -> None:
    parts = [entry for entry in entries if entry.path.name not in INDEXES and not _ASSET.search(entry.path.name)]
    others = [entry for entry in entries if entry not in parts]
    assets = _Assets([*others, *sources.unclaimed])

    def take(conversation: Json, entry: Entry) -> None:
        chats.store(_chat(conversation, assets), entry, sink)

    # With another part of the export at hand, there may be more pictures.
    chats.read_items(parts, sink, take, also=len(others))
    for made in assets.made_in(""):
        chats.attach(made.attachments[0], "", {"timestamp": values.iso(made.at)}, sink)
    if not sink.counts["unchanged"]:
        sink.counts["incidental"] += sum(entry not in assets.used for entry in others if entry.path.name not in INDEXES)


class _Assets:
    """A file's name begins with its id, in any folder."""

    def __init__(self, entries: list[Entry]) -> None:
        self._entries = {entry.path.name: entry for entry in entries}
        self._names = sorted(self._entries)
        self._given_names: Json = {}
        self.used: set[Entry] = set()
        self._made: dict[str, list[tuple[str, str, datetime | None]]] = defaultdict(list)
        for entry in entries:
            with suppress(*READ_ERRORS):
                if entry.path.name == FILE_NAMES:
                    self._given_names |= values.mapping(entry.json())
                elif entry.path.name == LIBRARY:
                    for file in map(values.mapping, json_stream.items(entry)):
                        self._note_if_made(file)

    def _note_if_made(self, file: Json) -> None:
        is_made = file.get("image_gen_generation_id") or file.get("library_artifact_type") == "report"
        if is_made and not (file.get("trashed_at") or file.get("deleted_at")):
            at = values.moment(file.get("created_at"), file.get("file_upload_time"))
            made = (values.key(file.get("file_id")), values.text(file.get("file_name")), at)
            self._made[values.key(file.get("origination_thread_id"))].append(made)

    def made_in(self, conversation: str) -> list[Message]:
        """Exports of 2026 leave out the messages of tools, so only the library says what ChatGPT drew or wrote."""
        return [
            Message(key, "assistant", at, "", [self.attachment(key, name, generated=True)])
            for key, name, at in self._made.get(conversation, ())
        ]

    def attachment(self, key: str, name: str, *, generated: bool = False, prompt: str = "") -> Attachment:
        at = bisect_left(self._names, key)
        found = (one for one in self._names[at : at + 20] if one.startswith(key) and not one[len(key) :][:1].isalnum())
        if not key or not (stored := next(found, None)):
            return Attachment(name)
        self.used.add(entry := self._entries[stored])
        name = name or values.text(self._given_names.get(stored)) or stored.removesuffix(".dat")
        return Attachment(name.rpartition("/")[2], entry, generated=generated, prompt=prompt)


def _chat(conversation: Json, assets: _Assets) -> Chat:
    nodes = {key: values.mapping(node) for key, node in values.mapping(conversation.get("mapping")).items()}
    key = values.key(conversation.get("conversation_id") or conversation.get("id"))
    canvas = _Canvas()
    messages = [
        _message(node, values.mapping(nodes[node].get("message")), assets, canvas)
        for node in _shown(conversation, nodes)
    ]
    shown = {attachment.entry for message in messages for attachment in message.attachments if attachment.entry}
    for made in assets.made_in(key) if key else ():
        if made.attachments[0].entry not in shown:
            later = (place for place, one in enumerate(messages) if one.at and made.at and one.at > made.at)
            messages.insert(next(later, len(messages)), made)
    return Chat(
        "chatgpt",
        key,
        key and f"https://chatgpt.com/c/{key}",
        "" if (title := values.text(conversation.get("title"))) == UNTITLED else title,
        values.moment(conversation.get("create_time")),
        [message for message in messages if message.text or message.attachments or message.speaker == "user"],
    )


def _shown(conversation: Json, nodes: dict[str, Json]) -> list[str]:
    """The nodes of the branch that the owner last saw, or else of the latest one."""

    def seconds(key: str) -> float:
        at = values.moment(values.mapping(nodes[key].get("message")).get("create_time"))
        return at.timestamp() if at else 0

    parents = {values.key(child): key for key, node in nodes.items() for child in values.listed(node.get("children"))}
    parents = {key: values.key(node.get("parent")) or parents.get(key, "") for key, node in nodes.items()}
    if not (inner := set(parents.values()) & set(nodes)):
        return sorted(nodes, key=seconds)
    if (last := values.key(conversation.get("current_node"))) not in nodes:
        last = max(reversed([key for key in nodes if key not in inner]), key=seconds, default="")
    return chats.ancestry(parents, last)


def _message(node: str, message: Json, assets: _Assets, canvas: "_Canvas") -> Message:
    content, metadata = values.mapping(message.get("content")), values.mapping(message.get("metadata"))
    role, at = values.mapping(message.get("author")).get("role"), values.moment(message.get("create_time"))
    parts = values.listed(content.get("parts"))
    if message.get("recipient") in ("canmore.create_textdoc", "canmore.update_textdoc"):
        call = values.decoded(values.text(content.get("text")) or _said(parts))
        return Message(node, "assistant", at, "", canvas.after(call, node))
    if report := _research_report(metadata):
        return Message(node, "assistant", at, report)
    if (
        role not in ("user", "assistant", "tool")
        or (message.get("recipient") or "all") != "all"
        or metadata.get("is_visually_hidden_from_conversation")
        or values.text(content.get("content_type")) not in DIALOGUE
    ):
        return Message(node, "", at, "")
    names = {
        values.key(one.get("id")): values.text(one.get("name")) for one in values.objects(metadata.get("attachments"))
    }
    files = {} if role != "user" else {key: assets.attachment(key, name) for key, name in names.items()}
    for part in values.objects(parts):
        key, made = (
            values.text(part.get("asset_pointer")).rpartition("://")[2].partition("?")[0],
            values.mapping(part.get("metadata")),
        )
        # A tool also shows the model the pages of the owner's files.
        is_a_page = "#" in key or metadata.get("command") == "context_stuff"
        if part.get("content_type") == "image_asset_pointer" and key not in files and not is_a_page:
            prompt = values.text(values.mapping(made.get("dalle")).get("prompt"))
            files[key] = assets.attachment(key, "", generated=role != "user", prompt=prompt)
    text = "" if role == "tool" else _said(parts) or values.text(content.get("text"))
    if role == "user":
        return Message(node, "user", at, text, list(files.values()))
    return Message(node, "assistant", at, chatgpt_layout.without_layout(text), list(files.values()))


def _said(parts: list[object]) -> str:
    """What was spoken is an object with its transcription."""
    said = values.lines(*(values.text(part.get("text") if isinstance(part, dict) else part) for part in parts))
    for wrapped in (_ENTITY, _LINK, _WRITING):
        said = wrapped.sub(r"\1", said)
    return _MARKS.sub("", said).strip()


class _Canvas:
    """The document that is open beside a conversation."""

    def __init__(self) -> None:
        self._open: Attachment | None = None

    def after(self, call: Json, node: str) -> list[Attachment]:
        """An edit's pattern is a regular expression. None is run: only `.*` and plain words are understood."""
        before = self._open
        if text := values.text(call.get("content")):
            self._open = Attachment(values.text(call.get("name")), text=text, generated=True, document=node)
        for update in values.objects(call.get("updates")):
            old, new = re.sub(r"\\(\W)", r"\1", values.text(update.get("pattern"))), update.get("replacement")
            if self._open and old and isinstance(new, str):
                text = new if old == ".*" else self._open.text.replace(old, new, 1)
                self._open = replace(self._open, text=text)
        return [self._open] if self._open and self._open != before else []


def _research_report(metadata: Json) -> str:
    """Since 2026 the report of a deep research is kept in a hidden message, as the state of a widget."""
    state = values.decoded(values.mapping(metadata.get("chatgpt_sdk")).get("widget_state"))
    return _said(values.listed(values.mapping(values.mapping(state.get("report_message")).get("content")).get("parts")))
