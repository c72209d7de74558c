"""The evaluation sets as records and questions. Weights are chosen on each set's first half."""

import json
import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from bench.common import data_folder, json_lines


@dataclass(frozen=True)
class Question:
    text: str
    project: str
    evidence: frozenset  # refs
    kind: str
    first_half: bool

    def recall(self, refs):
        return len(self.evidence.intersection(refs)) / len(self.evidence)


def locomo():
    """One memory a turn and one project a conversation; questions of categories 1 to 4 that name an existing turn."""
    records, questions = [], []
    samples = json.loads((data_folder("locomo") / "locomo10.json").read_text(encoding="utf-8"))
    for number, sample in enumerate(samples):
        project, talk = sample["sample_id"], sample["conversation"]
        for session in filter(re.compile(r"session_\d+").fullmatch, talk):
            began = datetime.strptime(talk[f"{session}_date_time"], "%I:%M %p on %d %B, %Y").replace(tzinfo=UTC)
            for position, turn in enumerate(talk[session]):
                photo = f" [photo: {turn['blip_caption']}]" if turn.get("blip_caption") else ""
                text = f"{turn['speaker']}: {turn['text']}{photo}"
                when = began + timedelta(seconds=position)
                records.append(_message(text, turn["speaker"], project, session, when, turn["dia_id"]))
        refs = {record["ref"] for record in records}
        for asked in sample["qa"]:
            turns = re.findall(r"D(\d+):0*(\d+)", " ".join(asked["evidence"]))
            named = {f"{project}/D{session}:{turn}" for session, turn in turns}
            if asked["category"] <= 4 and (evidence := frozenset(named & refs)):
                questions.append(Question(asked["question"], project, evidence, str(asked["category"]), number < 5))
    return records, questions


def beam():
    """One memory a message and one project a chat; the questions that have evidence."""
    folder = data_folder("beam")
    chats = sorted(path.name for path in folder.glob("chat-*.jsonl"))
    records = []
    for chat in chats:
        for position, message in enumerate(json_lines(folder / chat)):
            when = datetime.strptime(message["date"], "%B-%d-%Y").replace(tzinfo=UTC) + timedelta(seconds=position)
            records.append(_message(message["text"], message["role"], chat, message["session"], when, message["id"]))
    questions = [
        Question(
            asked["question"],
            asked["chat"],
            frozenset(f"{asked['chat']}/{message}" for message in asked["evidence"]),
            asked["type"],
            asked["chat"] in chats[: len(chats) // 2],
        )
        for asked in json_lines(folder / "questions.jsonl")
        if asked["evidence"]
    ]
    return records, questions


def _message(text, speaker, project, session, when, key):
    return {
        "type": "message",
        "description": text,
        "speaker": speaker,
        "project": project,
        "session": str(session),
        "timestamp": when.isoformat(),
        "ref": f"{project}/{key}",
    }
