"""ChatGPT's and claude.ai's exports, in their old layouts and those of 2026."""

import io
import json
import random

import pytest
from PIL import Image

from engram.client.errors import Unreachable
from engram.client.importing import json_stream, sink
from engram.client.importing.chatgpt_layout import without_layout
from engram.client.importing.errors import Unreadable
from engram.client.importing.sources import Entry
from tests.support.chat_exports import claude_conversation, claude_message, gpt_conversation, gpt_message

ROOT = "00000000-0000-4000-8000-000000000000"


def png(colour):
    Image.new("RGB", (8, 8), colour).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def pointer(address, **metadata):
    return {"content_type": "image_asset_pointer", "asset_pointer": address, "metadata": metadata or None}


def stored(daemon, session, kind="message"):
    return daemon.search(session=session, type=kind, limit=100)[::-1]


def dialogue(daemon, session):
    return [(hit["speaker"], hit["description"]) for hit in stored(daemon, session)]


def test_chatgpt_keeps_the_branch_that_was_shown_with_its_dates_and_pictures(daemon, run_import, make_zip):
    talk = gpt_conversation(
        "old",
        "Pruning figs",
        gpt_message("system", "You are helpful"),
        gpt_message("user", pointer("file-service://file-Ab1"), pointer("file-service://file-Ab"), "Is this a fig?"),
        gpt_message("assistant", "search('figs')", recipient="web"),
        gpt_message(
            "assistant", 'It is a \ue200entity\ue202["plant","Brown Turkey"]\ue201. \ue200cite\ue202turn0\ue201'
        ),
        gpt_message("user", {"content_type": "audio_transcription", "text": "Draw it"}, create_time=None),
        gpt_message("tool", pointer("file-service://file-Cd2", dalle={"prompt": "A fig tree"}), "DALL·E displayed 1"),
    )
    talk["mapping"]["retry"] = {"parent": "m1", "message": gpt_message("assistant", "An oak", create_time=2e9)}
    files = {"file-Ab1-fig.png": png("green"), "dalle-generations/file-Cd2-9f.webp": png("red"), "chat.html": "<p>"}
    export = make_zip("export.zip", {"conversations.json": [talk, {"id": "bare", "title": None}, None], **files})

    dry, done = run_import(export, "--dry-run"), run_import(export)
    for result in (dry, done):
        assert [result[name] for name in ("stored", "files", "absent", "incidental")] == [4, 2, 1, 1]
    assert dialogue(daemon, "old") == [
        ("user", "Is this a fig?"),
        ("assistant", "It is a Brown Turkey."),
        ("user", "Draw it"),
    ]
    assert [hit["timestamp"][:16] for hit in stored(daemon, "old")] == [
        f"2024-05-01T12:0{minute}" for minute in (1, 3, 3)
    ]
    shared, drawn = stored(daemon, "old", "image")
    assert (shared["source"], drawn["source"], drawn["source_detail"]) == ("user", "generated", "A fig tree")
    assert daemon.get("/api/trace", from_id=shared["id"])["links"][0]["from_id"] == stored(daemon, "old")[0]["id"]

    daemon.post("/api/forget", {"ids": [stored(daemon, "old")[0]["id"], drawn["id"]]})
    again = run_import(export, "--again")
    assert [again[name] for name in ("stored", "files", "known", "forgotten")] == [0, 0, 3, 3]
    assert stored(daemon, "old", "summary") == [], "a title may quote what was forgotten"


def test_chatgpt_of_2026_comes_in_parts_with_dat_files_and_a_damaged_part_is_named(daemon, run_import, make_zip):
    attached = {"attachments": [{"id": "file_02", "name": "settings.txt"}, {"id": "file_03", "name": ".env"}]}
    report = json.dumps({"report_message": gpt_message("assistant", "Quinces keep for months.")})
    talk = gpt_conversation(
        "new",
        None,
        gpt_message("user", "About me", metadata={"is_visually_hidden_from_conversation": True}),
        gpt_message("user", pointer("sediment://file_01"), "Use password=walrus-Kettle-93", metadata=attached),
        gpt_message("assistant", content={"content_type": "thoughts", "thoughts": []}),
        gpt_message("tool", "", metadata={"chatgpt_sdk": {"widget_state": report}}),
        gpt_message("user", "Off the record, I hate quinces"),
        gpt_message("assistant", "Noted, you hate them"),
        slim=True,
    ) | {"create_time": None, "current_node": None}
    parts = {"conversations-000.json": [talk], "conversations-001.json": b"\0" * 9}
    files = {"file_01.dat": png("blue"), "file_02.dat": "API_KEY=walrus-Kettle-93-x7", "file_03.dat": "A=1"}
    names = {"conversation_asset_file_names.json": {"file_01.dat": "quince"}}

    result = run_import(make_zip("a.zip", parts), make_zip("b.zip", files | names), status=1)
    assert ["conversations-001.json" in failure for failure in result["unreadable"]] == [True]
    assert dialogue(daemon, "new") == [("user", "Use password=[redacted]"), ("assistant", "Quinces keep for months.")]
    assert [hit["filename"] for hit in stored(daemon, "new", "image")] == ["quince"]
    (text,) = stored(daemon, "new", "document")
    assert daemon.http.get(f"/api/memories/{text['id']}/asset").text == "API_KEY=[redacted]\n"


def test_pictures_that_only_chatgpts_library_names_come_with_their_conversation(daemon, run_import, make_zip):
    def drawn(key, minute, conversation="drawn", **more):
        made = {"image_gen_generation_id": "s_1", "created_at": f"2024-05-01T12:{minute:02}:30+00:00"}
        return {"file_id": key, "file_name": f"{key}.png", "origination_thread_id": conversation} | made | more

    talk = gpt_conversation(
        "drawn",
        "A sundial",
        gpt_message("user", "Draw a sundial"),
        gpt_message("user", "Off the record, draw my boss"),
        gpt_message("user", "Write a caption"),
        gpt_message(
            "assistant", ':::writing{variant="standard" id="1"}\nNoon :contentReference[oaicite:0]{index=0}\n:::'
        ),
        slim=True,
    )
    library = [drawn("file_boss", 1), drawn("file_dial", 0), drawn("file_binned", 0, trashed_at="2024-06-01")]
    library += [drawn("file_alone", 9, None), drawn("file_lacking", 0)]
    files = {f"{one['file_id']}.dat": png((9, 9, shade)) for shade, one in enumerate(library[:-1])}
    result = run_import(make_zip("e.zip", {"conversations-000.json": [talk], "library_files.json": library, **files}))
    assert (result["files"], result["absent"], dialogue(daemon, "drawn")[-1]) == (2, 1, ("assistant", "Noon"))
    (dial,) = stored(daemon, "drawn", "image")
    assert (dial["filename"], dial["source"], dial["timestamp"][:19]) == (
        "file_dial.png",
        "generated",
        "2024-05-01T12:00:30",
    )
    assert daemon.get("/api/trace", from_id=dial["id"])["links"][0]["from_id"] == stored(daemon, "drawn")[0]["id"]


def test_a_document_that_a_model_edited_is_stored_as_it_was_left(daemon, run_import, make_zip):
    def canvas(tool, **call):
        return gpt_message("assistant", json.dumps(call), recipient=f"canmore.{tool}_textdoc")

    def artifact(minute, **given):
        block = {"type": "tool_use", "name": "artifacts", "input": {"id": "menu", **given}}
        return claude_message(str(minute), "assistant", "", minute, content=[block])

    def documents(session):
        return {hit["extracted_text"]: bool(hit["superseded_by"]) for hit in stored(daemon, session, "document")}

    edits = [{"pattern": ".*", "replacement": "Soup (hot), pie"}, {"pattern": r"\(hot\)", "replacement": "(cold)"}]
    gpt = gpt_conversation("canvas", "", canvas("create", name="Menu", content="Soup"), canvas("update", updates=edits))
    run_import(make_zip("gpt.zip", {"conversations.json": [gpt]}))
    assert documents("canvas") == {"Soup (cold), pie": False}

    said = [artifact(1, title="Menu", content="Soup, pie"), artifact(2, old_str="pie", new_str="tart")]
    run_import(make_zip("first.zip", {"conversations.json": [claude_conversation("edited", "", *said)]}))
    said += [artifact(3, old_str="Soup", new_str="Salad"), claude_message("4", "human", "Off the record: add gin", 4)]
    said += [artifact(5, old_str="tart", new_str="tart, gin"), claude_message("6", "human", "And bread", 6)]
    said += [artifact(7, old_str="Salad", new_str="Salad, bread")]
    run_import(make_zip("later.zip", {"conversations.json": [claude_conversation("edited", "", *said)]}))
    assert documents("edited") == {"Soup, tart": True, "Salad, tart": False}


def test_an_old_claude_export_is_put_in_order(daemon, run_import, make_zip):
    pasted = [{"file_name": "lease.txt", "extracted_content": "The lease ends in March."}]
    talk = claude_conversation(
        "c-old",
        "The lease",
        claude_message("b", "assistant", "In March.", 1),
        claude_message("a", "human", "When does it end?", 1, attachments=pasted, files=[{"file_name": "scan.png"}]),
    )
    project = {"uuid": "p", "name": "Flat", "docs": [{"filename": "meter.md", "content": "The meter is downstairs"}]}
    export = make_zip("claude.zip", {"conversations.json": [talk], "projects.json": [project], "users.json": [{}]})
    result = run_import(export)
    assert [result[name] for name in ("sources", "stored", "absent", "incidental")] == [["claude.ai"], 5, 1, 1]
    assert dialogue(daemon, "c-old") == [("user", "When does it end?"), ("assistant", "In March.")]
    assert daemon.search("downstairs", mode="metadata")[0]["project"] == "Flat"
    assert stored(daemon, "c-old", "document")[0]["extracted_text"] == "The lease ends in March."
    assert run_import(export)["stored"] == 0


def test_a_claude_export_of_2026_has_branches_and_memories_that_a_later_one_replaces(daemon, run_import, make_zip):
    artifact = {"type": "tool_use", "name": "artifacts", "input": {"title": "Rota", "content": "Monday: bins"}}
    blocks = [{"type": "thinking", "thinking": "Hm"}, artifact, {"type": "text", "text": "Here it is."}]
    talk = claude_conversation(
        "c-new",
        "Chores",
        claude_message("a", "human", "Make a rota", 1, parent_message_uuid=ROOT, content=None),
        claude_message("b", "assistant", "A first try", 2, parent_message_uuid="a"),
        claude_message("c", "assistant", "This block is not supported", 3, parent_message_uuid="a", content=blocks),
        summary="A rota was made.",
    )
    design = {"uuid": "d", "title": "Logo", "messages": [{"role": "user", "content": {"content": "A rounder logo"}}]}

    def memories(text):
        return make_zip("memories-000.zip", {"memories/me.json": {"project_memories": {"q": text}}})

    projects = make_zip("projects-000.zip", {"projects/q.json": {"uuid": "q", "name": "House", "docs": None}})
    talks = make_zip("conversations-000.zip", {"conversations.json": [talk], "design_chats/d.json": design})
    run_import(talks, projects, memories("The boiler burns oil."))
    assert dialogue(daemon, "c-new") == [("user", "Make a rota"), ("assistant", "Here it is.")]
    assert dialogue(daemon, "d") == [("user", "A rounder logo")]
    assert stored(daemon, "c-new", "summary")[0]["description"] == "Chores\nA rota was made."
    assert stored(daemon, "c-new", "document")[0]["source"] == "generated"

    run_import(projects, memories("The boiler gave way to a heat pump."))
    notes = {hit["description"]: hit["superseded_by"] for hit in daemon.search(project="House")}
    assert notes["The boiler burns oil."]
    assert not notes["The boiler gave way to a heat pump."]


def test_an_interrupted_import_goes_on_after_what_was_stored(daemon, run_import, make_zip, monkeypatch):
    talks = [gpt_conversation(f"r{number}", "", gpt_message("user", f"Resume {number}")) for number in range(6)]
    export, ask, calls = make_zip("long.zip", {"conversations.json": talks}), sink.Sink._ask, []

    def lose_the_third(self, batch):
        calls.append(batch)
        if len(calls) == 3:
            raise Unreachable("No daemon answers.")
        return ask(self, batch)

    monkeypatch.setattr(sink, "BATCH_ITEMS", 2)
    monkeypatch.setattr(sink.Sink, "_ask", lose_the_third)
    run_import(export, status=1)
    result = run_import(export)
    assert (result["unchanged"], result["known"], result["stored"]) == (3, 1, 2)


def test_no_field_that_is_missing_or_of_another_type_stops_the_import(run_import, make_zip):
    chance, junk = random.Random(1), [None, "", "x", -1, 1e99, True, [], [None], [[]], {}, {"a": []}, "\ud800"]

    def spoilt(value):
        if chance.random() < 0.06:
            return chance.choice(junk)
        if isinstance(value, dict):
            return {name: spoilt(inner) for name, inner in value.items() if chance.random() > 0.03}
        return list(map(spoilt, value)) if isinstance(value, list) else value

    shared = gpt_message(
        "user", pointer("sediment://file_1"), "Hi", metadata={"attachments": [{"id": "a", "name": "b"}]}
    )
    gpt = gpt_conversation("g", "Title", shared, gpt_message("assistant", "Hello", recipient="all"))
    edit = {
        "type": "tool_use",
        "name": "artifacts",
        "input": {"id": "a", "content": "b", "old_str": "b", "new_str": ""},
    }
    said = claude_message("a", "human", "Hi", 1, attachments=[{"file_name": "a", "extracted_content": "b"}])
    claude = claude_conversation("c", "Title", said, claude_message("b", "assistant", "", 2, content=[edit, edit]))
    project = {"uuid": "p", "name": "P", "docs": [{"filename": "a", "content": "b"}]}
    memories = {"project_memories": {"p": "a"}, "memory_files": [{"path": "/a", "content": "b"}]}
    library = {"file_id": "file_1", "image_gen_generation_id": "s", "origination_thread_id": "g", "created_at": 1e9}
    kinds = {"gpt": gpt, "claude": claude, "projects": project, "memories": memories, "library_files": library}
    files = {f"{name}.json": [one, *(spoilt(one) for _ in range(200))] for name, one in kinds.items()}
    result = run_import(make_zip("spoilt.zip", files), "--dry-run")
    assert (result["problems"], result["conversations"] > 250) == ([], True)


def test_what_is_not_known_is_named_and_the_rest_is_imported(run_import, make_zip, tmp_path):
    (unknown := tmp_path / "other.json").write_text('{"mapping": {"properties": {}}}')
    export = make_zip("fine.zip", {"x.json": [gpt_conversation("fine", "", gpt_message("user", "Fine"))]})
    result = run_import(unknown, export, status=1)
    assert (result["stored"], result["error"].startswith(str(unknown))) == (1, True)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_array_is_streamed_wherever_a_chunk_ends_and_no_cut_passes_for_its_end(tmp_path, monkeypatch, encoding):
    given = [{"a": 'é"]\\😀' * number, "b": [None, True, -1.5e10]} for number in range(12)]
    text, path = json.dumps(given, indent=1), tmp_path / "a.json"
    path.write_text(text, encoding=encoding)
    for size in range(1, 60):
        monkeypatch.setattr(json_stream, "CHUNK_CHARACTERS", size)
        assert list(json_stream.items(Entry.on_disk(path))) == given
    for length in range(1, len(text), 37):
        path.write_text(text[:length], encoding=encoding)
        with pytest.raises(Unreadable):
            list(json_stream.items(Entry.on_disk(path)))


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        (
            'Both.\n\n<box border radius="lg" gap={3}>\n<row align=start>\n  <icon name="check"/>\n'
            '<text color="secondary">Use `<b>x</b>` if a < b</text>\n</row>\n</box>\n\nEnd',
            "Both.\n\nUse `<b>x</b>` if a < b\n\nEnd",
        ),
        ('Try <Entity category="tree" value="Fig &amp; co"/>. <Cite refs={["turn1search1"]}/>', "Try Fig & co."),
        ('<Link url="https://example.org" title="Figs"/> for List<int>', "https://example.org Figs for List<int>"),
        ('<WritingBlock id="1" subject="Rent">Dear all</WritingBlock>', "Rent\nDear all"),
        ('<row gap={{x:1}}><text>a</text><button onClick={()=>f("}>")}>b</button></row>', "a b"),
        ('<box gap={1}><CodeBlock language="html"><p>Hi</p></CodeBlock></box>', "<p>Hi</p>"),
        (
            "<box gap={1}>\n```\n<text>a</text>\n```\n<Chart data={[1]}/></box>",
            "```\n<text>a</text>\n```\n<Chart data={[1]}/>",
        ),
        ('Write <row id="1"><text>a</text></row>, or `<box gap={3}>`', None),
    ],
)
def test_chatgpts_layout_is_dropped_and_its_words_and_code_are_kept(reply, expected):
    assert without_layout(reply) == (expected or reply)


def test_chatgpt_leaves_the_owners_tags_and_other_sources_files_alone(daemon, run_import, make_zip, tmp_path):
    laid_out, attached = "<box gap={1}>Hello</box>", {"attachments": [{"id": "file_7", "name": "notes.txt"}]}
    said = gpt_message("user", laid_out, metadata=attached), gpt_message("assistant", laid_out)
    files = {"conversations.json": [gpt_conversation("laid", "New chat", *said)]}
    export = make_zip("gpt.zip", files | {"file_7.dat": "Été\nAPI_KEY=walrus-Kettle-93-x7".encode("utf-16")})
    photos = make_zip("takeout-1.zip", {"Takeout/Google Photos/Saved/file_000000001a2b.png": png("olive")})
    (notes := tmp_path / "notes").mkdir()
    (notes / "file-naming.md").write_text("Dates go first")
    result = run_import(export, photos, notes)
    assert (result["sources"], result["files"]) == (["chatgpt", "takeout", "vault"], 3)
    assert (dialogue(daemon, "laid"), stored(daemon, "laid", "summary")) == (
        [("user", laid_out), ("assistant", "Hello")],
        [],
    )
    (text,) = stored(daemon, "laid", "document")
    assert daemon.http.get(f"/api/memories/{text['id']}/asset").text == "Été\nAPI_KEY=[redacted]\n"


def test_an_exports_parts_that_hold_nothing_are_no_failure_beside_it(run_import, make_zip, tmp_path):
    talk = claude_conversation("parts", "", claude_message("a", "human", "Hello", 1))
    photos = {"Takeout/Google Photos/Saved/a.png": png("navy")}
    exports = make_zip("conversations-000.zip", {"conversations.json": [talk]}), make_zip("takeout-2-001.zip", photos)
    (manifest := tmp_path / "manifest-1.json").write_text('{"data_files": [{"filename": "conversations-000.zip"}]}')
    extras = [make_zip("light_metadata-000.zip", {"users.json": [{}]}), manifest]
    extras += [make_zip("takeout-001.zip", {"Takeout/archive_browser.html": "<p>"})]
    assert run_import(*exports, *extras)["incidental"] == 3
    assert ["takeout-001.zip" in one for one in run_import(exports[0], *extras, status=1)["unreadable"]] == [True]


def test_claudes_thinking_is_no_reply_and_an_artifact_within_a_reply_is_a_document(daemon, run_import, make_zip):
    inline = 'Here.\n<antArtifact identifier="s" type="text/markdown" title="Rota">\nMonday: bins\n</antArtifact>\nDone'
    stopped = claude_message("b", "assistant", "Hm, so", 2, content=[{"type": "thinking", "thinking": "Hm, so"}])
    talk = claude_conversation("inline", "", claude_message("a", "assistant", inline, 1), stopped)
    run_import(make_zip("inline.zip", {"conversations.json": [talk]}))
    assert dialogue(daemon, "inline") == [("assistant", "Here.\nDone")]
    (artifact,) = stored(daemon, "inline", "document")
    assert (artifact["filename"], artifact["extracted_text"]) == ("Rota", "Monday: bins")


def test_claudes_conversations_are_never_passed_over_in_silence(run_import, make_zip):
    call = {"type": "tool_use", "name": "browser", "input": {"sessionId": "7"}}
    talk = claude_conversation("tool", "", claude_message("a", "assistant", "Opened", 1, content=[call]))
    projects = {"projects.json": [{"uuid": "q", "name": "Shed", "docs": []}]}
    assert run_import(make_zip("a.zip", {"conversations.json": [talk], **projects}))["conversations"] == 1
    assert run_import(make_zip("b.zip", {"conversations.json": [], **projects}))["conversations"] == 0
    (failure,) = run_import(make_zip("c.zip", {"conversations.json": b"\0" * 99, **projects}), status=1)["unreadable"]
    assert "c.zip/conversations.json" in failure
