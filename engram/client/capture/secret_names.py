"""Whether a name, such as `DB_PASSWORD_1` or `apiKeyProd`, is that of a secret. A name is judged by its parts."""

import functools
import re

# What a name can hold. A KEY is long, a PASSWORD may be any word, and MAYBE counts only if the value looks generated.
NOTHING, MAYBE, KEY, PASSWORD = range(4)
OTHER_LANGUAGES = (
    "kennwort",
    "contraseña",
    "senha",
    "wachtwoord",
    "mot de passe",
    "пароль",
    "密码",
    "パスワード",
    "비밀번호",
    "hasło",
    "lösenord",
)
# Each name of a secret holds one of these.
CUES = (
    *("pass", "pw", "psk", "secret", "token", "key", "cred", "auth", "sig", "salt", "pepper", "_pat", "_pin", "jwt"),
    *("y code", "y_code", "bearer", "sessionid", "session_id", *OTHER_LANGUAGES),
)
_PASSWORD_ENDINGS = ("password", "passwd", "passphrase", "passcode", "passwort", "pwd")
_KEY_ENDINGS = ("secret", "token", "credential", "credentials", "creds", "jwt")
_MAYBE = {
    "auth",
    "sig",
    "signature",
    "salt",
    "pepper",
    "pat",
    "pin",
    "secrets",
    "passwords",
    "keys",
    "tokens",
    "bearer",
}
_SECRET_KEYS = (
    *("api", "access", "secret", "private", "auth", "signing", "encryption", "master", "account", "license"),
    *("client", "app", "shared", "hmac", "subscription", "admin", "service", "consumer", "webhook", "recovery"),
)
_PLAIN_KEYS = {"primary", "foreign", "cache", "sort", "partition", "public", "pub", "idempotency", "object", "row"}
# After the telling part, these make the name one about a secret: PASSWORD_FILE, tokenCount, password.py.
_ABOUT = {
    *("file", "filename", "path", "dir", "url", "uri", "endpoint", "host", "port", "name", "names", "id", "ids", "arn"),
    *("type", "kind", "length", "len", "size", "count", "limit", "usage", "budget", "rate", "index", "min", "max"),
    *("field", "input", "label", "prompt", "placeholder", "hint", "title", "description", "message", "error", "help"),
    *("policy", "expiry", "expires", "expiration", "lifetime", "ttl", "timeout", "at", "days", "seconds", "minutes"),
    *("env", "var", "header", "prefix", "required", "enabled", "ref", "regex", "pattern", "format", "mode", "method"),
    *("provider", "store", "manager", "helper", "command", "source", "scope", "algorithm", "version", "reset"),
    *("authentication", "encoder", "strength", "stdin", "user", "username", "sock", "fingerprint", "selector"),
    *("py", "go", "js", "jsx", "ts", "tsx", "rs", "rb", "java", "c", "h", "cpp", "cs", "php", "sh", "md", "txt"),
    *("html", "vue", "yml", "yaml", "toml"),
}
# In a variable's name, these may as well say whose secret it is: DB_PASSWORD_ADMIN_USER.
_OR_ITS_OWNER = {"id", "user", "host", "env", "store", "manager", "py", "go", "js", "java", "php"}


@functools.lru_cache(maxsize=1024)
def held_by(name: str, word_before: str = "") -> int:
    """`word_before` counts where a space parts the name, as in "API key"."""
    if name.lower().endswith(OTHER_LANGUAGES):
        return PASSWORD
    parts = [part.lower() for part in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)]
    if "for" in parts[1:]:  # What follows says whose it is: TOKEN_FOR_USER.
        parts = parts[: parts.index("for", 1)]
    if "".join(parts).endswith("sessionid"):  # A cookie's is a secret, and a conversation's UUID is not.
        return MAYBE
    held = NOTHING
    for place, part in enumerate(parts):
        kind, later = _held_by_part(part, parts[place - 1] if place else word_before.lower()), parts[place + 1 :]
        if part == "pass" and place == 0 and (later or not name.isupper()):  # "tests pass", "pass_rate"
            kind = MAYBE
        if not later or later[-1] not in _ABOUT or (name.isupper() and later[-1] in _OR_ITS_OWNER):
            held = max(held, min(kind, MAYBE) if _ABOUT.intersection(later) else kind)
    return held


def _held_by_part(part: str, before: str) -> int:
    if part.endswith(_PASSWORD_ENDINGS) or part in ("pass", "pw", "psk", "dbpass", "pgpass", "requirepass", "sshpass"):
        return PASSWORD
    if part.endswith(_KEY_ENDINGS) or (before, part) == ("recovery", "code"):
        return KEY
    if part in ("keys", "passwords") and (part != "keys" or before in _SECRET_KEYS):
        return KEY
    if part.endswith("key"):
        qualifier = part.removesuffix("key") or before
        return KEY if qualifier.endswith(_SECRET_KEYS) else NOTHING if qualifier in _PLAIN_KEYS else MAYBE
    return MAYBE if part in _MAYBE else NOTHING
