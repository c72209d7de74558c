"""Redaction, both ways: the invented secrets that it removes, and the real messages that it changes.

    python -m bench.redaction [--show]

`--show` prints the misses of the first half of the list, and every line that was changed in a real message.
"""

import json
import sys

from bench.common import data_folder, report
from engram.client.capture.named_secrets import MARK
from engram.client.capture.redaction import clean
from engram.client.capture.secret_commands import shows_secrets
from tests.support import invented_secrets

WHOLE = 1_000_000


def messages():
    """What the owner and Claude said, and each command."""
    for path in sorted((data_folder("coding") / "projects").rglob("*.jsonl")):
        for line in path.read_text(encoding="utf-8").splitlines():
            content = json.loads(line).get("message", {}).get("content", [])
            for block in [{"text": content}] if isinstance(content, str) else content:
                if text := block.get("text"):
                    yield "messages", text
                elif command := block.get("input", {}).get("command"):
                    yield "commands", command


def main():
    show = "--show" in sys.argv
    for kind, examples in (("named secrets", invented_secrets.named()), ("bare tokens", invented_secrets.tokens())):
        for half, name in enumerate(("first half", "half kept aside")):
            missed = [text for text, secret in examples[half::2] if secret[:8] in clean(text, WHOLE)]
            report(f"{kind} redacted, {name}", f"{len(examples[half::2]) - len(missed)} of {len(examples[half::2])}")
            for text in missed if show and not half else ():
                print("   ", repr(text))
    harder = invented_secrets.named(invented_secrets.HARDER)
    gone = sum(secret[:8] not in clean(text, WHOLE) for text, secret in harder)
    report("harder spellings redacted", f"{gone} of {len(harder)}")
    real = list(messages())
    for kind in ("messages", "commands"):
        texts = [text for its_kind, text in real if its_kind == kind]
        changed = [(text, kept) for text in texts if (kept := clean(text, WHOLE)).count(MARK) > text.count(MARK)]
        report(f"real {kind} changed", f"{len(changed)} of {len(texts):,} ({len(changed) / len(texts):.2%})")
        for text, kept in changed if show else ():
            for line in set(text.splitlines()) - set(kept.splitlines()):
                print("   ", line[:200], "\n  →", clean(line, WHOLE)[:200])
    hidden = [text for kind, text in real if kind == "commands" and shows_secrets(text)]
    report("real commands whose output is dropped", len(hidden))
    for text in hidden if show else ():
        print("   ", repr(text[:200]))


if __name__ == "__main__":
    main()
