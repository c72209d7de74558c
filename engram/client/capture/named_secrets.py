"""Redacts the value that follows a secret's name, in settings, code, commands and sentences.

Only a bounded stretch around each name is read, so time grows with the length of the text alone.
"""

import re

from engram.client.capture.secret_names import CUES, KEY, MAYBE, PASSWORD, held_by

MARK = "[redacted]"
QUOTED = r"""\\"[^"\n]{1,2000}?\\"|"(?:[^"\\\n]|\\.){1,2000}+"|'[^'\n]{1,2000}+'"""
PLACEHOLDER = r"\$[A-Z_]+$|\$[a-z_]+$|\$[{(]|\{\{|\{\w+\}$|<[\w -]+>$|%\(?\w+[%)]|\*+$|\.{3}$|…$|\[redacted"
_BARE = r"""(?:\\ |[^\s"'`，。])"""
_JUDGED_CHARACTERS = 200
_NAME_CHARACTERS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-"
# What may stand between a name and its value. A pattern is compiled only if one of its marks is near.
_LINKS = (
    ("pair", ":=", r"""["']?,?\s{1,60}+["']?value["']?[:=] ?"""),
    (
        "sign",
        ":=：＝是",
        r"""(?:\\?["']\]?|\*\*|`|\[\d{0,4}\]| \([\w ]{1,30}\))?(?::? ?&?(?i:str|string)(?= ?=))?[ \t]{0,20}+"""
        r"""(?::=|\?=|=>|=(?!=)|:(?!:)|[：＝是])[ \t]{0,20}+(?:\*\* )?(?:`(?=\w)|[$bruN@](?=["'])|""(?="\w))?""",
    ),
    ("next line", "\n", r"(?: is)?(?:: ?[>|]?-?| ?=)?[ \t\r]{0,4}+\n[ \t]{0,40}+"),
    ("argument", "\"'", r"""["'] ?,\s{0,40}+(?=["'])"""),
    ("call", "(", r"""\((?=["'])"""),
    ("element", ">", r">(?=[^<\n]{1,2000}+</)"),
    ("space", " \t", r"(?:[ \t]{1,8}+|[ *`]{1,4}\| {1,20})`?(?![-=:])"),
    ("sentence", " ", r"(?: [\w'.-]{1,20}+){0,6}?(?: is now| is| was| to|'s| ist| es| est|:):? `?"),
)
# Failing those, a value that could be nothing but a secret counts if it follows soon, whatever stands between.
_NEAR_CHARACTERS = 48
_NEAR_KEY = r"(?<![\w+/.-])(?=[\w+/-]{0,99}?[a-z]{1,9}[A-Z])[\w+/-]{20,}+=*"
_NEAR_PASSWORD = r"""(?:["'“`(\[{]|[:=>/→] |&quot;|%3D| - )([^\s"'“”`()\[\]{}<>&,;=]{8,64}+)(?![(\[=])"""
_SETTERS = r"(?i)(?:define|env|environ\.\w+|set\w*|put|add\w*|header) ?\(\s{0,20}[\"']$"
_COMMANDS = r"(?:setenv|setx|set -[a-zA-Z]{1,3}|ENV|#define|config(?:ure)? set|login \S+)\s+$"
_NOT_VALUES = {
    *("str", "string", "bytes", "int", "bool", "boolean", "number", "any", "text", "varchar", "optional", "required"),
    *("none", "null", "nil", "undefined", "true", "false", "yes", "no", "await", "new", "self", "this", "value"),
}
_ADJECTIVE_ENDINGS = ("ble", "ive", "ous", "ory", "ary", "al", "ent", "less", "text", "ic")
# Words that follow "password" in a sentence about one.
_PROSE = {
    *("and", "or", "is", "to", "for", "with", "flag", "option", "argument", "from", "in", "on", "as", "that", "you"),
    *("auth", "authentication", "login", "reset", "manager", "field", "prompt", "hash", "hashes", "protection"),
    *("above", "below", "again", "here", "there", "instead", "only", "too", "wrong", "correct", "incorrect", "right"),
    *("empty", "blank", "weak", "strong", "valid", "invalid", "safe", "secure", "set", "fine", "long", "short", "not"),
    *("different", "unknown", "hidden", "visible", "gone", "lost", "old", "secret", "grant", "flow", "file", "input"),
    *("same", "stale", "unset", "unique", "random", "public", "private", "plain", "broken", "good", "okay", "ready"),
}


def redact_named(text: str) -> str:
    lowered = text.lower()
    if not (cues := [cue for cue in CUES if cue in lowered]):
        return text
    kept, position = [], 0
    for found in re.finditer(rf"(?i:{'|'.join(cues)})(?a:[\w.-]{{0,60}}+)", text):
        if found.start() < position:
            continue
        before = text[max(0, found.start() - 60) : found.start()]
        lead, tail = before.rstrip(_NAME_CHARACTERS), found[0].rstrip(".-")
        name = before[len(lead) :] + tail
        held = held_by(name, lead[:-1].rpartition(" ")[2] if lead.endswith(" ") else "")
        end = found.start() + len(tail)
        if held and (span := _secret_after(text, end, lead, name, held) or _secret_near(text, end, name, held)):
            kept += [text[position : span[0]], MARK]
            position = span[1]
    return "".join(kept) + text[position:]


def unquoted(written: str) -> tuple[str, str]:
    """The opening quote, if there is one, and the value."""
    quote = next((mark for mark in ('\\"', '"', "'") if written.startswith(mark)), "")
    return quote, written.removeprefix(quote).removesuffix(quote) if quote else written.rstrip(",;)}]")


def is_expression(value: str) -> bool:
    return bool(re.match(r"[&*]?[A-Za-z_][\w.:]{0,200}[(\[<{]|[A-Za-z_]+(\??\.[A-Za-z_]+)+!?$|[(\[{=>|]", value))


def _secret_after(text: str, end: int, lead: str, name: str, held: int) -> tuple[int, int] | None:
    near = text[end : end + 80]
    vague_forms = ("sign", "argument", "space") if name == "pass" or name.startswith("--") else ("sign", "argument")
    for form, marks, pattern in _LINKS:
        if not any(mark in near for mark in marks) or (held == MAYBE and form not in vague_forms):
            continue
        if not (link := re.compile(pattern).match(text, end)):
            continue
        bare = "[^<\n]" if form == "element" else r"""[^\s"'`&]""" if lead.endswith(("?", "&")) else _BARE
        if not (written := re.compile(rf"""{QUOTED}|["']?{bare}{{1,{_JUDGED_CHARACTERS}}}+""").match(text, link.end())):
            continue
        quote, value = unquoted(written[0])
        if form in ("space", "sentence") and not quote:
            value = value.rstrip(".:?*")
        stop = (start := written.start() + len(quote)) + len(value)
        candidate = _Candidate(lead, name, held, link[0], value, bool(quote), text[stop : stop + 12])
        if (
            value
            and not re.match(PLACEHOLDER, value)
            and value.lower() not in _NOT_VALUES
            and candidate.is_secret(form)
        ):
            is_cut = len(written[0]) >= _JUDGED_CHARACTERS and not (quote and written[0].endswith(quote))
            rest = re.compile(f"{bare}++").match(text, stop) if is_cut else None
            return start, rest.end() if rest else stop
        if form == "sign" and value not in (">", ">-", "|", "|-"):  # Only YAML's block goes on in the next line.
            break
    return None


def _secret_near(text: str, end: int, name: str, held: int) -> tuple[int, int] | None:
    near = "\n".join(text[end : end + _NEAR_CHARACTERS + _JUDGED_CHARACTERS].split("\n", 2)[:2])
    if not any(map(str.isdigit, near)) or MARK in near[:_NEAR_CHARACTERS]:
        return None
    key = re.search(_NEAR_KEY, near)
    reach = _NEAR_CHARACTERS if held >= KEY else len(re.split(r"[^\W\d]", near, maxsplit=1)[0]) + 1
    if key and key.start() < reach and is_random(key[0]):
        return end + key.start(), end + key.end()
    is_for_a_password = (held == PASSWORD and name != "PASS") or name.lower() in ("passwords", "creds", "credentials")
    for found in re.finditer(_NEAR_PASSWORD, near) if is_for_a_password else ():
        value, between = found[1].rstrip("."), near[: found.start(1)]
        # In the next line only a field of the same entry counts, and in a list of fields only the first.
        is_its_own = re.fullmatch(r"[^\n,;]*(?:\n\s*(?:-|value:|default ?=|<string>) ?[\"']?)?", between)
        is_unlike_a_name = re.search(r"\d", value) and re.search(r"[A-Z][a-z].*[\d!]$|\w[!@#$%^*]", value)
        if len(between) < _NEAR_CHARACTERS and is_its_own and is_unlike_a_name and is_chosen(value):
            return end + found.start(1), end + found.start(1) + len(value)
    return None


def is_random(value: str) -> bool:
    """Names and paths change between small letters, capitals and digits far less often."""
    changes = len(re.findall(r"[a-z][A-Z\d]|[A-Z](?=[A-Z\d])|\d[A-Za-z]", value))
    return changes * 5 > len(value) and bool(re.search(r"\d", value))


def is_chosen(value: str) -> bool:
    """Letters with a digit or a sign, as no word has."""
    has_both = re.search(r"[A-Za-z]", value) and re.search(r"\d|[!@#$%^&*+]\w", value)
    is_term = re.fullmatch(r"(?i)(?:sha|argon|pbkdf|base|utf|aes|oauth|v)-?[\d.]+\w{0,2}|\d+-[a-z]+", value)
    return bool(has_both) and len(value) >= 6 and not is_term and _is_literal(value)


def _is_literal(value: str) -> bool:
    is_place = re.search(r"^[~./]|://|\.[a-z]{1,4}(?::[\d-]+)?$| ", value)
    return not is_place and not is_expression(value)


class _Candidate:
    """In the order of the text: `lead`, `name`, `link`, `value`, `after`. Not a dataclass, which would slow hooks."""

    def __init__(self, lead: str, name: str, held: int, link: str, value: str, is_quoted: bool, after: str) -> None:
        self.lead, self.name, self.link, self.value, self.after = lead, name, link, value, after
        self.held, self.is_quoted = held, is_quoted

    def is_secret(self, form: str) -> bool:
        if self.held == MAYBE:
            return self._is_secret_despite_its_name(form)
        if form in ("pair", "element"):
            return form == "pair" or self.lead.endswith(("<", ":"))
        if form == "sign":
            return self._is_assigned()
        if form == "argument" and re.search(_SETTERS, self.lead):
            return True
        if form == "space" and (self.name.startswith("--") or re.search(_COMMANDS, self.lead)):
            return self.value not in _PROSE
        if form == "next line" and self.after[:1] not in "\r\n":
            return False
        if self.held == KEY:
            return self._looks_generated() or (self.link.endswith((" is ", " is: ")) and is_chosen(self.value))
        return is_chosen(self.value) or (form in ("space", "sentence") and self._is_told())

    def _is_secret_despite_its_name(self, form: str) -> bool:
        if self.name.lower() == "pass":
            is_a_field = self.link == "=" and re.search(r"(?i)user\w*=\S+ $", self.lead)
            return bool(is_a_field) or (is_chosen(self.value) and (form == "sign" or self.lead.endswith((", ", "/ "))))
        if form == "argument" and self.name.isupper() and re.search(_SETTERS, self.lead):
            return len(self.value) >= 8 and is_chosen(self.value.split()[0])
        if "session" in self.name.lower() and "-" in self.value:
            return False
        if form == "sign" and (self.lead.endswith(("?", "&", "&amp;")) or self.name.isupper()):
            is_pin = self.name.endswith("PIN") and self.value.isdigit() and len(self.value) >= 4
            return is_pin or self._looks_generated() or (len(self.value) >= 8 and is_chosen(self.value))
        # A plain `key` is often a hash that names something, and a hash is in one case.
        is_hash = self.name.islower() and self.name.isalpha() and self.value.islower() and not self.is_quoted
        return self._looks_generated() and not is_hash

    def _is_assigned(self) -> bool:
        name, value, is_password = self.name, self.value, self.held == PASSWORD
        like_a_variable = name.isupper() and self.link == "="
        if name.lower().endswith("pwd") and value.startswith("/"):
            return False
        if name == "PASS" and not like_a_variable:  # A test's result.
            return False
        if not is_password and re.fullmatch(r"[\d_.,]{1,11}", value):  # An amount.
            return False
        if self.is_quoted:
            return is_password or len(value) >= 6
        if like_a_variable:
            return not is_expression(value) or not value.endswith(("(", "[", ")", "]"))
        if is_expression(value):
            return False
        if re.fullmatch(r"[A-Za-z_]+[.:?!]?", value):
            is_in_code = " =" in self.link and (self.lead[-1:] not in "\n" or "_" in value or "." in name)
            names_a_variable = is_in_code or re.search(r"(?i)pass|pw|secret|token|key", value)
            ends_there = self.after[:1] in "\r\n\"'" or self.after.startswith((" #", " ("))
            return not names_a_variable and (
                (len(value) >= 20 and "_" not in value) or (is_password and (self.link == "=" or ends_there))
            )
        return is_password or (len(value) >= 6 and value.isascii())

    def _looks_generated(self) -> bool:
        runs = re.findall(r"[A-Za-z0-9+]{12,}", self.value)
        is_mixed = any(not run.isalpha() and not run.isdigit() for run in runs)
        return is_mixed and len(self.value) >= 16 and _is_literal(self.value)

    def _is_told(self) -> bool:
        """Whether a sentence gives a password that looks like any word."""
        if self.value.lower() in _PROSE or not self.name.lower().endswith(
            ("password", "passphrase", "passcode", "psk")
        ):
            return False
        if self.is_quoted:
            return " " not in self.value or self.link == " is " or self.after.startswith(('" to ', "' to "))
        if self.value.isdigit():
            return len(self.value) >= 4
        if not re.fullmatch(r"[\w!-]{4,}", self.value) or self.value.endswith(("ed", "ing", "ly")):
            return False
        ends_there = self.after[:1] in "\r\n.,"
        if self.link == " ":
            is_used = re.search(r"(?i)\b(?:use|using|with|enter|try) (?:the )?$", self.lead)
            return bool(is_used or "." in self.name) and (
                ends_there or self.after.startswith((" to ", " for ", " when "))
            )
        if self.link == " to ":
            return ends_there and bool(re.search(r"(?i)\b(?:set|changed?|reset) (?:\w+ ){1,2}$", self.lead))
        is_owned = re.search(r"(?i)\b(?:my|our|wi-?fi|admin|root|sudo|ssh|new|db|database) $", self.lead)
        is_named = self.lead.lower().endswith("the ") and not self.value.endswith(_ADJECTIVE_ENDINGS)
        ends_there = ends_there or self.after.startswith((" and the user", " if you"))
        return (
            ends_there
            and self.link.endswith((" is ", " now "))
            and bool(is_owned or is_named or self.link.startswith(" for "))
        )
