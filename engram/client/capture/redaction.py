"""Taking secrets, private passages and Engram's own words out of a text.

Each pattern starts at a literal and repeats nothing without bound before it can fail, so time grows with the length
of the text alone. A pattern is compiled only when the text holds one of its cues.
"""

import functools
import os
import re
from collections.abc import Callable

from engram.client import paths

MARK = "[redacted]"
# How much more than is kept gets redacted, so that no secret is cut in half before it is recognised.
MARGIN = 2000
MAX_KEY_LINES = 100
# Between backticks it is talked about, and not used.
_PRIVATE_TAG = r"<(/?)(?i:private)>(?!(?<=(?i:`<private>))`|(?<=(?i:`</private>))`)"

_TOKENS = {
    "sk-": r"(?=[\w-]{0,200}\d)[\w-]{20,}",
    **dict.fromkeys(("sk_live_", "sk_test_", "rk_live_", "whsec_"), r"\w{10,}"),
    **dict.fromkeys(("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"), r"\w{20,}"),
    **dict.fromkeys(("xoxb-", "xoxp-", "xoxa-", "xoxs-", "xapp-"), r"[\w-]{10,}"),
    **dict.fromkeys(("glpat-", "GOCSPX-", "tskey-", "pypi-AgE", "ya29.", "AGE-SECRET-KEY-"), r"[\w-]{20,}"),
    **dict.fromkeys(("npm_", "hf_", "gsk_", "dop_v1_", "shpat_"), r"[A-Za-z0-9]{30,}"),
    **dict.fromkeys(("AKIA", "ASIA"), r"[A-Z0-9]{16}\b"),
    "AIza": r"[\w-]{30,}",
    "SG.": r"[\w-]{20,30}\.[\w-]{30,}",
    "eyJ": r"[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*",
    "hooks.slack.com/services/": r"[\w/]{20,}",
    "discord.com/api/webhooks/": r"[\w/-]{20,}",
}
_QUOTED = r"""\\"[^"\n]{1,2000}?\\"|"(?:[^"\\\n]|\\.){1,2000}+"|'[^'\n]{1,2000}+'"""
_VALUE = rf"""(?P<value>{_QUOTED}|["']?(?:\\ |[^\s"'`])++)"""
# For where no sign assigns the value, so that only an unmistakable name will do.
_PLAIN_NAME = r"[\w./-]{0,60}?(?i:password|passwd|secret|token|(?:api|access|secret|private)_?key)"
_SCHEME = r"(?:bearer|basic|token|digest|api-?key|key|bot|negotiate|oauth) {1,8}|[\w-]{2,20}+ (?=[\w+/-]{0,99}[\d=])"
_PARAMETERS = r"""(?:(?:, ?)?\w{1,40}+=(?:\\?"\w[^"\n]{0,2000}+"|[^\s"'`\\,]++))++"""
_PEM_END = r"-----END [A-Z0-9 ]{1,60}-----"
_NAME = r"(?P<name>pass(?:word|wd|phrase)?|pwd|secret(?:_key_base)?|token|key|credentials?|_auth)"
_SECRET_KEY = r"(?i)(api|access|secret|private|auth|signing|encryption|master|account|license|client|app)[_.-]?$"
_PLACEHOLDER = r"\$[A-Z_]+$|\$[a-z_]+$|\$[{(]|\{\{|\{\w+\}$|<[\w -]+>$|%\(?\w+[%)]|\*+$|\.{3}$|\[redacted"
_NOT_VALUES = {
    *("str", "string", "bytes", "int", "bool", "boolean", "number", "any", "text", "varchar", "optional", "required"),
    *("none", "null", "nil", "undefined", "true", "false", "yes", "no", "await", "new", "self", "this", "value"),
}


def clean(text: str, longest: int) -> str:
    """Fit to store. Of a text that is too long, the beginning and the end are kept."""
    text = _without_keys(without_private(_as_displayed(text)))
    for tag in ("engram-memory", "recalled") if "<" in text else ():
        text = _without_blocks(text, tag)
    half = longest // 2
    if len(text) > longest + 2 * MARGIN:
        head, tail = text[: half + MARGIN], text[-half - MARGIN :]
        head, tail = _redact(head), _redact(tail)
        # Redaction shortens, so the raw edges are dropped by count and not by position.
        text = f"{head[:-MARGIN][:half]}\n[…]\n{tail[MARGIN:][-half:]}"
    elif len(text := _redact(text)) > longest:
        text = f"{text[:half]}\n[…]\n{text[-half:]}"
    return text.encode(errors="replace").decode().strip()


def _as_displayed(text: str) -> str:
    """Without NULs and a terminal's colours, which would part a name from its value."""
    text = text.replace("\0", "")
    return re.sub(r"\x1b\[[0-9;]{0,40}+[mK]", "", text) if "\x1b" in text else text


def without_private(text: str) -> str:
    """A passage that is never closed runs to the end."""
    if "<" not in text:
        return text
    kept, depth, position = [], 0, 0
    for tag in re.finditer(_PRIVATE_TAG, text):
        if not depth:
            kept.append(text[position : tag.start()])
        depth, position = max(0, depth + (-1 if tag[1] else 1)), tag.end()
    return "".join(kept) + ("" if depth else text[position:])


def is_left_open(text: str) -> bool:
    return not without_private(f"{text}\0").endswith("\0")


def _without_blocks(text: str, tag: str) -> str:
    first, *rest = text.split(f"<{tag}>")
    return first + "".join(part.partition(f"</{tag}>")[2] if f"</{tag}>" in part else f"<{tag}>{part}" for part in rest)


def _without_keys(text: str) -> str:
    """PEM blocks, also one that has lost its end or its beginning."""
    if "-" not in text:  # Far quicker to look for than a longer string.
        return text
    begun, ended = text.count("-----BEGIN "), text.count("-----END ")
    if begun:
        whole = rf"(?:[^-]|-(?!----))*+{_PEM_END}"
        cut_short = r"(?:(?:\s|\\n|[\w-]{1,20}: [^\n]{1,80}){0,20}+[\w+/=]{8,}+)*+"
        text = re.sub(rf"-----BEGIN [A-Z0-9 ]{{1,60}}-----(?:{whole}|{cut_short})", MARK, text)
    if ended:
        *before_ends, rest = re.split(_PEM_END, text)
        text = "".join(_without_last_lines(part) + MARK for part in before_ends) + rest
    if begun != ended:  # The lines of a piece may stand behind line numbers, file names or quotes.
        text = re.sub(r"(?<![A-Za-z0-9+/])(?=[a-z0-9+/]*+[A-Z])[A-Za-z0-9+/]{60,}+=*", MARK, text)
    return text


def _without_last_lines(text: str) -> str:
    lines = text.rsplit("\n", MAX_KEY_LINES)
    while lines and re.fullmatch(r"[A-Za-z0-9+/=]{0,80}", lines[-1].strip()):
        lines.pop()
    return text[: sum(len(line) + 1 for line in lines)]


def _redact(text: str) -> str:
    for token in _own_tokens():
        text = text.replace(token, MARK)
    for prefix, rest in _TOKENS.items():
        if prefix in text:
            text = re.sub(rf"{re.escape(prefix)}(?<![\w-]{re.escape(prefix)}){rest}", MARK, text, flags=re.ASCII)
    lowered = text.lower()
    for cues, pattern, is_secret in _RULES:
        if any(cue in lowered for cue in cues):
            text = re.sub(pattern, functools.partial(_replace, is_secret), text)
    return text


def _replace(is_secret: Callable[[re.Match[str], str], bool], found: re.Match[str]) -> str:
    value, before = found["value"], found.string[found.start() : found.start("value")]
    quote = next((mark for mark in ('\\"', '"', "'") if value.startswith(mark)), "")
    bare = value.removeprefix(quote).removesuffix(quote) if quote else value.rstrip(",;)}]")
    if not bare or re.match(_PLACEHOLDER, bare) or not is_secret(found, bare):
        # What was taken for the value may hold another assignment, as in `key=a&password=b`.
        return before + _redact_parts(value)
    return before + quote + MARK + value[len(quote) + len(bare) :]


def _redact_parts(value: str) -> str:
    if not re.search(r"[=:]", value):
        return value
    assignment = r"""(?i)((?:password|passwd|pwd|secret|token|api[_-]?key)\\?["']?[=:] ?\\?["']?)[^\s"'&,;\\)]+"""
    return re.sub(assignment, rf"\1{MARK}", value)


def _always(found: re.Match[str], value: str) -> bool:
    return True


def _is_no_word(found: re.Match[str], value: str) -> bool:
    return found["value"][0] in "\"'" or not re.fullmatch(r"[A-Za-z_-]+[.:?!*]*", value)


def _is_argument(found: re.Match[str], value: str) -> bool:
    return value.strip(".:") not in ("and", "or", "is", "to", "for", "with", "flag", "option", "argument")


def _is_credential(found: re.Match[str], value: str) -> bool:
    return bool(found["scheme"]) or (_is_no_word(found, value) and not _is_expression(value))


def _is_expression(value: str) -> bool:
    return bool(re.match(r"[A-Za-z_][\w.:]{0,200}[(\[<]|[A-Za-z_]+(\??\.[A-Za-z_]+)+!?$|[(\[{=>|]", value))


def _is_assigned_secret(found: re.Match[str], value: str) -> bool:
    name, sign = found["name"], found["sign"]
    prefix = found.string[max(0, found.start() - 20) : found.start()]
    like_a_variable = name.isupper() and sign == "="
    if name.lower() == "key" and not re.search(_SECRET_KEY, prefix):
        random_looking = len(value) >= 16 and re.fullmatch(r"(?=.*\d)[\w+/=-]+", value)
        return bool(random_looking and (name.isupper() or prefix.endswith(("?", "&"))))
    if name.lower() == "pass" and not (prefix.endswith(("_", ".", "-")) or like_a_variable):
        return False
    if value.lower() in _NOT_VALUES or (name.lower() == "pwd" and value.startswith("/")):
        return False
    is_password = name.lower().startswith("p")
    if found["value"][0] in "\"'\\":
        return is_password or len(value) >= 6
    if like_a_variable:
        return not _is_expression(value) or not value.endswith(("(", "[", ")", "]"))
    if _is_expression(value):
        return False
    if re.fullmatch(r"[A-Za-z_]+[.:?!]?", value):
        names_a_variable = " =" in sign or re.search(r"(?i)pass|pw|secret|token|key", value)
        ends_there = found.string[found.end() : found.end() + 1] in "\r\n\"'" and found["value"] == value
        return not names_a_variable and (
            (len(value) >= 20 and "_" not in value) or (is_password and (sign == "=" or ends_there))
        )
    return is_password or len(value) >= 6


_RULES: list[tuple[tuple[str, ...], str, Callable[[re.Match[str], str], bool]]] = [
    (("@",), r":\\?/\\?/[^\s/:]{0,200}+:(?!\d{1,5}\\?/)(?P<value>[^\s\"']{1,200})(?=@[\w\[])", _always),
    (("@",), r"://(?=[\w-]{0,200}\d)(?P<value>[\w-]{20,200}+)(?=@)", _always),
    (("@tcp(",), r":(?P<value>[^\s\"':]{1,200})(?=@tcp\()", _always),
    (
        ("authorization",),
        r"(?i)authorization\\?[\"']?\]? ?(?:=>|[:=]|,(?= ?[\"']))[ \t]{0,8}\\?[\"']?"
        rf"(?P<scheme>{_SCHEME})?(?P<value>{_PARAMETERS}|[^\s\"'`\\]++)",
        _is_credential,
    ),
    (("bearer ",), r"(?i)bearer (?P<value>[\w.~+/=-]{8,}+)", _is_no_word),
    (("cookie:",), r"(?i)cookie: ?(?P<value>[\w.-]{1,100}+=[^\n\"']++)", _always),
    (
        ("pass", "pwd", "secret", "token", "key", "credential", "_auth"),
        rf"(?i){_NAME}\d?(?:\\?[\"']\]?|\*\*|`)?(?P<sign>(?:: ?str(?:ing)?)?[ \t]{{0,20}}(?::=|=>|=(?!=)|:(?!:))"
        rf"[ \t]{{0,20}})(?:\*\* )?(?:`(?=\w)|\$(?='))?{_VALUE}",
        _is_assigned_secret,
    ),
    (
        ("setenv ", "setx ", "set -", "env ", "config set ", "configure set "),
        rf"\b(?:setenv|setx|set -[a-zA-Z]{{1,3}}|ENV|config(?:ure)? set) {_PLAIN_NAME} {{1,8}}{_VALUE}",
        _is_argument,
    ),
    (("env(", "environ."), rf"(?:env|environ\.\w{{3,10}})\([\"']{_PLAIN_NAME}[\"'], ?(?P<value>{_QUOTED})", _always),
    (("value:", 'value":'), rf"name\"?: \"?{_PLAIN_NAME}\"?,?\s{{1,60}}\"?value\"?: {_VALUE}", _always),
    (("</",), rf"<(?P<tag>{_PLAIN_NAME})>(?P<value>[^<\n]{{1,2000}}+)(?=</(?P=tag)>)", _always),
    (("machine ",), rf"\slogin \S{{1,100}}+\s{{1,20}}password {_VALUE}", _is_argument),
    (("--",), rf"--(?:[a-z]{{1,20}}-)?(?:password|passphrase|token|secret|api-key) (?!-){_VALUE}", _is_argument),
    (
        ("password", "passphrase", "key is", "token is", "secret is"),
        rf"(?i)(?:pass(?:word|phrase)(?: is:?| to| (?=')|(?: for [\w .-]{{1,30}}? is))|(?:api key|token|secret) is:?)"
        rf" ?`?(?<=[ `]){_VALUE}",
        _is_no_word,
    ),
    (("identified by",), rf"(?i)identified by (?P<value>{_QUOTED})", _always),
    (("curl",), r"\s(?:-u ?|--user[ =])[\"']?[\w.@-]{1,100}+:(?P<value>[^\s\"']++)", _always),
    (("mysql", "mariadb"), rf"(?:mysql|mariadb)[^\n|;]{{0,200}}? -p{_VALUE}", _always),
    (("redis-cli",), rf"redis-cli[^\n|;]{{0,200}}? -a {_VALUE}", _always),
    (("sshpass", "docker login"), rf"(?:sshpass|docker login[^\n|;]{{0,200}}?) -p ?{_VALUE}", _always),
]


@functools.cache
def _own_tokens() -> list[str]:
    """The daemon's token looks like nothing in particular, but its value is known."""
    home = paths.data_home()
    tokens = [os.environ.get("ENGRAM_TOKEN"), paths.read_object(home / paths.CONNECTION).get("token")]
    tokens.append(paths.read_text(home / paths.TOKEN))
    return [token.strip() for token in tokens if isinstance(token, str) and len(token.strip()) >= 16]
