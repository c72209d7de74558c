"""Commands that print or write secrets. In a file of secrets anything may be one, whatever it looks like."""

import re

from engram.client.capture.named_secrets import MARK
from engram.client.capture.secret_names import held_by
from engram.client.secret_files import is_secret_file

# Beyond the files that are never stored, these are not shown.
_BEGINNINGS = (".env", "credentials.", "secrets.", "secret.", "service-account", "service_account", "client_secret")
_ENDINGS = ("/shadow", "/environ", "gh/hosts.yml", "/auth.json", "/token", "_token", "-token", "token.txt", ".secret")
_NOT_FILES = ("process.env", "import.meta.env", "gcloud")
_SEPARATORS = str.maketrans(dict.fromkeys("|;&<>()`\"'=,{}*", " "))
_PRINTERS = (
    *(
        "gh auth token",
        "--show-token",
        "aws configure get",
        "export-credentials",
        "get-secret-value",
        "get-access-token",
    ),
    *("get-login-password", "get-session-token", "sts assume-role", "create-access-key", "--with-decryption"),
    *("print-access-token", "print-identity-token", "secrets versions access", "keyvault secret show", "get secret"),
    *("config view --raw", "vault read", "vault kv get", "op read", "op item get", "pass show", "bw get", "sops -d"),
    *("find-generic-password", "find-internet-password", "secret-tool lookup", "git credential fill", "heroku config"),
    *("heroku auth:token", "doppler secrets", "compose config", "wg genkey", "wg showconf", "age-keygen"),
    *("--show-secrets", "sops --decrypt", "ansible-vault view", "kubectl create token"),
)
_WHOLE_ENVIRONMENT = (
    r"(?m)(?:^|[;&|(\"']|\b(?:sudo|exec [^\n;&|]{1,80}?|ssh \S{1,80}) ) {0,8}+(?:/usr/bin/)?"
    r"(?:env|printenv|set|export(?: -p)?|(?:declare|typeset) -[px]{1,2}) {0,8}+(?:$|[;&|)>\"']|2>)"
    r"|(?i:(?:get-childitem|gci|dir|ls) env:)|\((?:dict\()?(?:os\.environ|process\.env)\)"
)
_PRINTS = ("echo", "print", "console.log", "write-host", "write-output", "declare -p", "puts", "<<")
_VARIABLE = r"""(?:\$\{?(?:env:)?|%|printenv |declare -p |\.env\.|(?i:environ|env)(?:\.get)?[(\[]\\?["'])(\w{1,80}+)"""
_HEREDOC = r"""(?<!<)<<(?!<)[-~]? ?["'\\]?([A-Za-z_][\w-]{0,60})"""
_STRING = r""""(?:[^"\\]|\\.)*+"?|'[^']*+'?"""
_WRITE = (
    rf"""(?s)(\b(?:echo|printf|sed -i\S{{0,8}})|<<<) ?((?:{_STRING}|[^\n;&|>"'])*+)"""
    r"((?:>>?|\| ?(?:sudo )?tee(?: -a)?) ?[^\s;&|]{1,500}+)?"
)


def names_secret_file(text: str) -> bool:
    words = text.lower().replace("\\", "/").translate(_SEPARATORS).split()
    return any(map(_is_secret_path, words)) or ("credentials" in words and words[0] in ("cat", "cd", "head", "less"))


def shows_secrets(command: str) -> bool:
    """Whether the output may hold a file of secrets, or the value of a secret variable."""
    if "git commit" in command:  # The message may speak of such things, and the output is the record of the commit.
        command = re.sub(rf"(?s) -a?m ?(?:{_STRING})", "", _without_heredocs(command, every=True))
    lowered = command.lower()
    if names_secret_file(command) or any(f" {printer}" in f" {lowered}" for printer in _PRINTERS):
        return True
    if any(word in lowered for word in ("env", "set", "export", "declare")) and re.search(_WHOLE_ENVIRONMENT, command):
        return True
    names = re.findall(_VARIABLE, command) if any(word in lowered for word in _PRINTS) else []
    return any(held_by(name) for name in names if name not in ("PWD", "OLDPWD", "key", "keys"))


def without_written_secrets(command: str) -> str:
    """Without what the command writes into a file of secrets."""
    if not names_secret_file(command):
        return command

    def replace(found: re.Match[str]) -> str:
        line_before = found.string[max(0, found.start() - 200) : found.start()].rpartition("\n")[2]
        if found[1].startswith("sed") and names_secret_file(found[2]):
            return f"{found[1]} {re.sub(_STRING, MARK, found[2])}{found[3] or ''}"
        if names_secret_file(found[3] or (line_before if found[1] == "<<<" else "")):
            return f"{found[1]} {MARK} {found[3] or ''}"
        return found[0]

    return re.sub(_WRITE, replace, _without_heredocs(command))


def without_lines_of_secret_files(output: str) -> str:
    """A search through a folder prints each line behind its file's name."""
    lines = (line.partition(":") for line in output.split("\n"))
    return "\n".join(
        name + colon + (MARK if rest and " " not in name and "." in name and is_secret_file(name) else rest)
        for name, colon, rest in lines
    )


def _is_secret_path(word: str) -> bool:
    if word in _NOT_FILES or word == "credentials" or "://" in word or ".git" in word.split("/"):
        return False
    is_path = "/" in word or "." in word
    is_listed = word.rpartition("/")[2].startswith(_BEGINNINGS) or word.endswith(_ENDINGS) or "/run/secrets/" in word
    return is_secret_file(word) or (is_path and is_listed)


def _without_heredocs(command: str, *, every: bool = False) -> str:
    kept, end, is_secret = [], None, False
    for line in command.split("\n"):
        if end is None:
            kept.append(line)
            if "<<" in line and (opening := re.search(_HEREDOC, line)):
                end, is_secret = opening[1], every or names_secret_file(line)
                kept += [MARK] * is_secret
        elif line.strip() == end:
            kept.append(line)
            end = None
        elif not is_secret:
            kept.append(line)
    return "\n".join(kept)
