"""Taking secrets, private passages and Engram's own words out of a text.

Each pattern starts at a literal and repeats nothing without bound before it can fail, so time grows with the length
of the text alone. A pattern is compiled only when the text holds one of its cues.
"""

import functools
import os
import re
from collections.abc import Callable

from engram.client import paths
from engram.client.capture.named_secrets import (
    MARK,
    PLACEHOLDER,
    QUOTED,
    is_chosen,
    is_expression,
    is_random,
    redact_named,
    unquoted,
)
from engram.client.capture.vendor_keys import redact_vendor_keys

# How much more than is kept gets redacted, so that no secret is cut in half before it is recognised.
MARGIN = 2000
MAX_KEY_LINES = 100
# Between backticks it is talked about, and not used.
_PRIVATE_TAG = r"<(/?)(?i:private)>(?!(?<=(?i:`<private>))`|(?<=(?i:`</private>))`)"

_VALUE = rf"""(?P<value>{QUOTED}|["']?(?:\\ |[^\s"'`])++)"""
# A long header may go on in the next line, which is then indented.
_GAP = r"[ \t]{0,8}+(?:\r?\n[ \t]{1,16}+)?"
_SCHEME = (
    rf"(?:bearer|basic|token|digest|api-?key|key|bot|negotiate|oauth)(?=\s){_GAP}|"
    r"[\w-]{2,20}+ (?=[\w+/-]{0,99}[\d=])"
)
_PARAMETERS = r"""(?:(?:, ?)?\w{1,40}+=(?:\\?"\w[^"\n]{0,2000}+"|[^\s"'`\\,]++))++"""
_PEM_END = r"-----END [A-Z0-9 ]{1,60}-----"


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


def holds_a_key(text: str) -> bool:
    """Whether there is a vendor's key or a private key, which is known by its shape alone."""
    return redact_vendor_keys(text) != text or "PRIVATE KEY-----" in text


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
    text = redact_vendor_keys(text)
    lowered = text.lower()
    for cues, pattern, is_secret in _RULES:
        if any(cue in lowered for cue in cues):
            text = re.sub(pattern, functools.partial(_replace, is_secret), text)
    return redact_named(text)


def _replace(is_secret: Callable[[re.Match[str], str], bool], found: re.Match[str]) -> str:
    value, before = found["value"], found.string[found.start() : found.start("value")]
    quote, bare = unquoted(value)
    if not bare or re.match(PLACEHOLDER, bare) or not is_secret(found, bare):
        return found[0]
    return before + quote + MARK + value[len(quote) + len(bare) :]


def _always(found: re.Match[str], value: str) -> bool:
    return True


def _is_no_word(found: re.Match[str], value: str) -> bool:
    return found["value"][0] in "\"'" or not re.fullmatch(r"[A-Za-z_-]+[.:?!*]*", value)


def _is_credential(found: re.Match[str], value: str) -> bool:
    return bool(found["scheme"]) or (_is_no_word(found, value) and not is_expression(value))


def _is_chosen(found: re.Match[str], value: str) -> bool:
    return is_chosen(value)


def _is_password(found: re.Match[str], value: str) -> bool:
    return found["value"][0] in "\"'" or is_chosen(value)


def _is_random(found: re.Match[str], value: str) -> bool:
    return is_random(value)


def _is_no_path(found: re.Match[str], value: str) -> bool:
    """`host:3000/@vite/client` has a port and a path, and `app:12/abc@host` a password."""
    if not re.match(r"\d{1,5}\\?/", value):
        return True
    user = found[0][: found.start("value") - found.start()].strip(":/\\")
    return not value.endswith("/") and "." not in user and user != "localhost"


# Commands, and the pattern of the option that takes their password.
_PASSWORD_OPTIONS = {
    ("mysql", "mariadb", "7z ", "7za "): "-p",
    ("redis-cli",): "(?:-a|AUTH) ",
    (
        "sshpass",
        "mongo",
        "twine ",
        "docker login",
        "podman login",
        "az login",
        "oc login",
        "registry login",
    ): "-p ?(?!\\d+:)",
    ("mosquitto_", "sqlcmd", "ipmitool", "zip "): "-P ?",
    ("ldap",): "-w ",
    ("ssh-keygen",): "-[NP] (?![\"']{2})",
    ("smbclient",): r"-U ?[\w.\\/-]{1,100}+%",
    ("http ", "https "): r"(?:-a|--auth) [\w.@-]{1,100}+:",
}
_LOGIN_CALLS = ("login(", "begin(", "connect(", "connection(", "credential(", "credentials(", "authenticate(")

# Secrets that are known by their place: in an address, a header or a command.
_RULES: list[tuple[tuple[str, ...], str, Callable[[re.Match[str], str], bool]]] = [
    (("@",), r":\\?/\\?/[^\s/:]{0,200}+:(?P<value>[^\s\"']{1,200})(?=@[\w\[])", _is_no_path),
    (("@",), r"://(?=[\w-]{0,200}\d)(?P<value>[\w-]{20,200}+)(?=@)", _always),
    (("@tcp(",), r":(?P<value>[^\s\"':]{1,200})(?=@tcp\()", _always),
    (
        ("authorization",),
        rf"(?i)authorization\\?[\"']?\]? ?(?:=>|[:=：]|,(?= ?[\"'])){_GAP}\\?[\"']?"
        rf"(?P<scheme>{_SCHEME})?(?P<value>{_PARAMETERS}|[^\s\"'`\\]++)",
        _is_credential,
    ),
    (("bearer ",), r"(?i)bearer (?P<value>[\w.~+/=-]{8,}+)", _is_no_word),
    (("cookie:",), rf"(?i)cookie:{_GAP}(?P<value>[\w.-]{{1,100}}+=[^\n\"']++)", _always),
    (("identified by",), rf"(?i)identified by {_VALUE}", _is_password),
    (("identified with",), rf"(?i)identified with \w{{1,60}}+ by (?P<value>{QUOTED})", _always),
    (("curl",), r"\s(?:-[a-zA-Z]{0,4}u ?|--(?:proxy-)?user[ =])[\"']?[\w.@-]{1,100}+:(?P<value>[^\s\"']++)", _always),
    (("curl",), r"""\s(?:-b|--cookie) ["']?(?P<value>[\w.-]{1,100}+=[^\s"']++)""", _always),
    *(
        (commands, rf"(?:{'|'.join(commands)})(?:[^\n|;&]{{0,200}}? )?(?<= ){option}{_VALUE}", _always)
        for commands, option in _PASSWORD_OPTIONS.items()
    ),
    (("add_user ", "net user "), rf"(?:rabbitmqctl add_user|net user) \S{{1,100}}+ {_VALUE}", _is_password),
    (("sqlplus ",), r"sqlplus \w{1,100}+/(?P<value>[^\s@]++)", _always),
    (("securestring ",), rf"(?i)ConvertTo-SecureString (?:-String )?(?P<value>{QUOTED})", _always),
    (("login ",), r"login (?P<value>[\w.+/=-]{20,}+)", _is_random),
    (
        ("login", "log in", "creds", "credentials"),
        rf"(?i)(?:log ?in (?:with|as)|cred(?:ential)?s(?: are|:)) [\w.@-]{{1,60}}+(?: / |:){_VALUE}",
        _is_chosen,
    ),
    (
        _LOGIN_CALLS,
        r"(?i)(?:login|begin|connect(?:ion)?|credentials?|authenticate)\((?:[^,()\n]{1,100}+, ?){1,2}"
        r"""(?P<value>(?P<quote>["'])(?=[^\s"']{0,64}(?-i:[A-Z!@#$%^*]))[^\s"']{6,64}+(?P=quote))""",
        _is_chosen,
    ),
    (
        ("password",),
        r"""(?<!\S)(?P<value>\S{6,64}+)(?= (?:is|as) (?:the|my|our|your) (?:[\w-]{1,20}+ )?password(?! \w{4}))""",
        _is_chosen,
    ),
    (
        ("phrase", "mnemonic", "app password"),
        r"(?im)(?:passphrase|mnemonic|(?:seed|recovery) phrase|app password)(?: is:?| ?[:=]) ?"
        r"(?P<value>(?-i:[a-z])[a-z]{2,12}+(?: [a-z]{3,12}+){3,23}+)\.?$",
        _always,
    ),
    (("pin",), r"(?:\bPIN|\b(?i:pin (?:code|number)|my pin))(?: is|:) ?(?P<value>\d{4,8}+)\b", _always),
    (
        ("code=", "appid=", "session="),
        r"[?&](?:code|appid|session)=(?P<value>[\w.%+/=-]{20,}+)",
        lambda _, value: is_random(value) or value.isalnum(),
    ),
    (("$2", "$5$", "$6$", "$y$", "$argon"), r"\$(?:2[aby]|[56y]|argon2id?)\$(?P<value>[\w./$=,+]{30,}+)", _always),
    (("storepass", "keypass"), rf"-(?:store|key)pass {_VALUE}", _always),
    ((" pass:",), rf" -pass(?:in|out)? pass:{_VALUE}", _always),
    (("secret set",), rf"secret set [^\n|;]{{0,200}}? (?:--body|-b) {_VALUE}", _always),
    (("htpasswd -",), rf"htpasswd -\w{{0,4}}b\w{{0,4}} \S{{1,200}}+ \S{{1,100}}+ {_VALUE}", _always),
    (("wpa_passphrase ",), rf"wpa_passphrase (?:{QUOTED}|[\w-]{{1,32}}+) {_VALUE}", _is_no_word),
    (
        ("chpasswd", "-stdin", "sudo -s", "--with-token"),
        rf"echo (?:-n )?(?P<value>{QUOTED}|\S{{1,200}}+)"
        r"(?= ?\|[^\n|;]{0,200}?(?:chpasswd|--password-stdin|sudo -S|--with-token))",
        _always,
    ),
    (
        ("auth=(", "auth = (", "basicauth("),
        rf"""(?:auth ?= ?|BasicAuth)\((?:"[^"\n]{{0,100}}+"|'[^'\n]{{0,100}}+'), ?(?P<value>{QUOTED})""",
        _always,
    ),
    (("wifi:",), r"WIFI:[^\n]{0,200}?\bP:(?P<value>[^;\n]{1,100}+)", _always),
]


@functools.cache
def _own_tokens() -> list[str]:
    """The daemon's token looks like nothing in particular, but its value is known."""
    home = paths.data_home()
    tokens = [os.environ.get("ENGRAM_TOKEN"), paths.read_object(home / paths.CONNECTION).get("token")]
    tokens.append(paths.read_text(home / paths.TOKEN))
    return [token.strip() for token in tokens if isinstance(token, str) and len(token.strip()) >= 16]
