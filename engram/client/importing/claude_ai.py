"""claude.ai's data export, as one zip or several: conversations, projects with their documents, and memories."""

import re
from collections.abc import Iterator
from dataclasses import replace

from engram.client.capture.state import Json
from engram.client.importing import chats, json_stream, values
from engram.client.importing.chats import Attachment, Chat, Message
from engram.client.importing.errors import Unreadable
from engram.client.importing.projects import Projects
from engram.client.importing.sink import Sink
from engram.client.importing.sources import Entry, Sources

PROGRAM = "claude.ai"
MEMORY_KEYS = {"conversations_memory", "project_memories", "memory_files"}
WRITING_TOOLS = ("artifacts", "create_file", "str_replace")
EXTRAS = (
    r"manifest-.+\.json|users\.json|(?:light_metadata|frames|artifact_data|feedback|projects|memories|design_chats)"
    r"-\d+(?: ?\(\d+\))?(?:\.zip)?"
)
ROOT = "00000000-0000-4000-8000-000000000000"
ONLY_LINKS = "it only lists the export's zips; download them from the links in it, and import those"
_NOT_SAID = re.compile(
    r"(?:```\s*)?(?:This block is not supported on your current device yet|Viewing artifacts created via the Analysis "
    r"Tool web feature preview isn.t yet supported on mobile)\.(?:\s*```)?|<antThinking>[^<]*</antThinking>"
)
_INLINE_ARTIFACT = re.compile(r"<antArtifact\b([^<>]{0,1000})>(.*?)(?:</antArtifact>\n?|\Z)", re.DOTALL)
_FRONT_MATTER = re.compile(r"\A---\r?\n.*?\n---\r?\n", re.DOTALL)


def find(sources: Sources) -> list[Entry]:
    if not (found := sources.where(_kind)):
        return sources.where(_is_manifest)
    # Conversations that are too damaged to recognise must be named, and not passed over.
    return found + sources.where(
        lambda entry: entry.path.name == "conversations.json" and not (entry.hidden or json_stream.keys_in_head(entry))
    )


def _kind(entry: Entry) -> str:
    keys = json_stream.keys_in_head(entry)
    if "sessionId" in keys:
        return ""
    if "chat_messages" in keys or (entry.path.parent.name == "design_chats" and {"uuid", "messages"} <= keys):
        return "conversations"
    if {"uuid", "name"} <= keys and keys & {"docs", "prompt_template"}:
        return "projects"
    return "memories" if keys & MEMORY_KEYS else ""


def _is_manifest(entry: Entry) -> bool:
    return entry.path.match("manifest-*.json") and bool(re.search(rb"conversations-\d+\.zip", entry.head()))


def read(sources: Sources, entries: list[Entry], sink: Sink) -> None:
    if _is_manifest(entries[0]):
        raise Unreadable(ONLY_LINKS)
    kinds, export = {entry: _kind(entry) or "conversations" for entry in entries}, _Export(sink)

    def each(kind: str) -> Iterator[Entry]:
        return (entry for entry in entries if kinds[entry] == kind)

    # Never skipped, since the memories and conversations need the projects' names.
    sink.read_each(each("projects"), export.projects)
    chats.read_items(each("memories"), sink, export.memories)
    chats.read_items(each("conversations"), sink, export.conversation)


class _Export:
    def __init__(self, sink: Sink) -> None:
        self._sink, self._projects = sink, Projects(sink)
        self._names: dict[str, str] = {}

    def projects(self, entry: Entry) -> None:
        for project in map(values.mapping, json_stream.items(entry)):
            name = self._projects.named(values.text(project.get("name")))
            self._names[key := values.key(project.get("uuid"))] = name
            # The starter project is Anthropic's own guide.
            if project.get("is_starter_project") or self._is_excluded(name):
                continue
            began = values.moment(project.get("created_at"), entry.modified)
            instructions = values.text(project.get("prompt_template"))
            about = values.lines(
                values.text(project.get("description")), instructions and f"Instructions: {instructions}"
            )
            at = values.iso(values.moment(project.get("updated_at")) or began)
            self._note(f"project:{key}", about and f"{name}: {about}", name, at)
            for document in values.objects(project.get("docs")):
                title, text = values.text(document.get("filename")), values.text(document.get("content"))
                at = values.iso(values.moment(document.get("created_at")) or began)
                fields = self._fields(f"document:{key}:{values.key(document.get('uuid')) or title}", text, name, at)
                self._sink.document(title or "Project document", text, fields | {"filename": title})

    def memories(self, memories: Json, entry: Entry) -> None:
        """They have no date but that of the export."""
        account, at = values.key(memories.get("account_uuid")), values.iso(values.moment(entry.modified))
        self._note(f"memory:{account}", values.text(memories.get("conversations_memory")), "", at)
        for key, text in values.mapping(memories.get("project_memories")).items():
            self._note(f"memory:{key}", values.text(text), self._names.get(key, ""), at)
        for file in values.objects(memories.get("memory_files")):
            path, text = values.text(file.get("path")), _FRONT_MATTER.sub("", values.text(file.get("content")))
            project = next((self._names[part] for part in path.split("/") if part in self._names), "")
            self._note(
                f"memory:{account}:{path}", text, project, values.iso(values.moment(file.get("updated_at"))) or at
            )

    def conversation(self, conversation: Json, entry: Entry) -> None:
        key, project = values.key(conversation.get("uuid")), values.mapping(conversation.get("project"))
        name = self._names.get(values.key(conversation.get("project_uuid") or project.get("uuid")))
        if self._is_excluded(name := name or self._projects.named(values.text(project.get("name")))):
            return
        documents: dict[str, Attachment] = {}
        chat = Chat(
            PROGRAM,
            key,
            f"https://claude.ai/chat/{key}" if key and "chat_messages" in conversation else "",
            values.text(conversation.get("name") or conversation.get("title")),
            values.moment(conversation.get("created_at")),
            [_message(message, documents) for message in _shown(conversation)],
            values.text(conversation.get("summary")),
            name,
        )
        chats.store(chat, entry, self._sink)

    def _note(self, place: str, text: str, project: str, at: str | None) -> None:
        if text and not self._is_excluded(project):
            self._sink.record(self._fields(place, text, project, at) | {"description": text})

    def _fields(self, place: str, text: str, project: str, at: str | None) -> Json:
        """A later export may have other words at the same place, which then replace these."""
        keys = {"ref": f"{PROGRAM}:{values.digest(place, text)}", "origin": f"{PROGRAM}:{place}"}
        return keys | {"source": "ingested", "tags": [PROGRAM], "project": project, "timestamp": at}

    def _is_excluded(self, project: str) -> bool:
        self._sink.counts["withheld"] += (excluded := self._projects.excludes(project))
        return excluded


def _shown(conversation: Json) -> list[Json]:
    """In order, and only the latest branch. Old exports are out of order, and date a prompt and its reply alike."""
    messages = values.objects(conversation.get("chat_messages") or conversation.get("messages"))
    times = [values.moment(message.get("created_at")) for message in messages]
    if len(dated := list(filter(None, times))) == len(messages) and len(set(dated)) * 2 >= len(dated):
        order = sorted(range(len(messages)), key=lambda at: (dated[at], _speaker(messages[at]) != "user"))
        messages = [messages[at] for at in order]
    by_key = {values.key(message.get("uuid")): message for message in messages}
    parents = {key: values.key(message.get("parent_message_uuid")) for key, message in by_key.items()}
    if "" in by_key or not (inner := set(parents.values()) & set(by_key)):
        return messages
    if (last := values.key(conversation.get("current_leaf_message_uuid"))) not in by_key:
        last = next((key for key in reversed(by_key) if key not in inner), "")
    if not (branch := chats.ancestry(parents, last)):
        return messages
    # Where the chain of parents breaks off, all that came earlier is kept.
    earlier = [] if parents[branch[0]] == ROOT else list(by_key)[: list(by_key).index(branch[0])]
    return [by_key[key] for key in dict.fromkeys([*earlier, *branch])]


def _speaker(message: Json) -> str:
    return "user" if (message.get("sender") or message.get("role")) in ("human", "user") else "assistant"


def _message(message: Json, documents: dict[str, Attachment]) -> Message:
    """A design chat has its text one level deeper."""
    content = message.get("content")
    inner = values.mapping(content)
    blocks = values.objects(inner.get("contentBlocks") or content)
    said = [values.text(block.get("text")) for block in blocks if block.get("type") in ("text", "voice_note")]
    flat = values.text(message.get("text")) or values.text(inner.get("content") or content)
    # The flat text has the thinking too.
    has_thinking = any(block.get("type") == "thinking" for block in blocks)
    text = _NOT_SAID.sub("", "\n\n".join(filter(None, said)) or ("" if said or has_thinking else flat))
    if _speaker(message) == "assistant":
        blocks = [*blocks, *map(_as_tool_call, _INLINE_ARTIFACT.finditer(text))]
        text = _INLINE_ARTIFACT.sub("", text)
    attached = [
        Attachment(values.text(one.get("file_name")), text=values.text(one.get("extracted_content")))
        for one in values.objects(message.get("attachments"))
    ]
    names = {attachment.name for attachment in attached}
    files = (values.text(one.get("file_name")) for one in values.objects(message.get("files")))
    return Message(
        values.key(message.get("uuid")),
        _speaker(message),
        values.moment(message.get("created_at")),
        text.strip(),
        [*attached, *(Attachment(name) for name in files if name not in names), *_written(blocks, documents)],
    )


def _as_tool_call(artifact: re.Match[str]) -> Json:
    """In 2024 an artifact was a tag within the reply."""
    named = dict(re.findall(r'(\w+)="([^"]*)"', artifact[1]))
    given = {"id": named.get("identifier"), "title": named.get("title"), "content": artifact[2].strip("\n")}
    return {"type": "tool_use", "name": "artifacts", "input": given}


def _written(blocks: list[Json], documents: dict[str, Attachment]) -> Iterator[Attachment]:
    """Each new version of an artifact or a file. `documents` has the latest ones, to which an edit is applied."""
    for block in blocks:
        if block.get("type") != "tool_use" or block.get("name") not in WRITING_TOOLS:
            continue
        given = values.mapping(block.get("input"))
        key = values.text(given.get("id") or given.get("path") or given.get("title"))
        name = values.text(given.get("title")) or values.text(given.get("path")).rpartition("/")[2]
        before = documents.get(key) or Attachment(key or "Artifact", generated=True, document=key)
        old, new = given.get("old_str"), given.get("new_str") or ""
        text = given.get("content") or given.get("file_text")
        if not text and old and isinstance(old, str) and isinstance(new, str) and old in before.text:
            text = before.text.replace(old, new, 1)
        if isinstance(text, str) and text.strip():
            documents[key] = replace(before, name=name or before.name, text=text)
            yield documents[key]
