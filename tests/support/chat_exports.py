"""Conversations as ChatGPT and claude.ai export them."""

from datetime import UTC, datetime

MAY_2024 = datetime(2024, 5, 1, 12, tzinfo=UTC).timestamp()


def gpt_message(role, *parts, **fields):
    kind = "text" if all(isinstance(part, str) for part in parts) else "multimodal_text"
    return {"author": {"role": role}, "content": {"content_type": kind, "parts": list(parts)}} | fields


def gpt_conversation(key, title, *messages, at=MAY_2024, slim=False):
    """A `slim` one is of 2026: no `children`, and no `metadata` where there is none."""
    nodes = {"root": {"id": "root", "message": None, "parent": None}}
    for number, message in enumerate(messages):
        usual = {"id": f"m{number}", "create_time": at + 60 * number} | ({} if slim else {"metadata": {}})
        nodes[f"m{number}"] = {"id": f"m{number}", "message": usual | message, "parent": list(nodes)[-1]}
    for name, node in () if slim else nodes.items():
        node["children"] = [other["id"] for other in nodes.values() if other["parent"] == name]
    return {"title": title, "create_time": at, "mapping": nodes, "current_node": list(nodes)[-1], "id": key}


def claude_message(key, sender, text, minute, **fields):
    at = f"2024-05-01T12:{minute:02}:00.000000Z"
    return {"uuid": key, "text": text, "sender": sender, "created_at": at, "attachments": [], "files": []} | fields


def claude_conversation(key, name, *messages, **fields):
    return {"uuid": key, "name": name, "created_at": "2024-05-01T12:00:00Z", "chat_messages": list(messages)} | fields
