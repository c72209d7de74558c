"""Commands that print or write secrets. In a file of secrets anything may be one, whatever it looks like."""

import itertools
import re

from engram.client.capture.named_secrets import MARK
from engram.client.capture.secret_names import held_by
from engram.client.secret_files import is_secret_file

# Beyond the files that are never stored, these are not shown.
_BEGINNINGS = (".env", "credentials.", "secrets.", "secret.", "service-account", "service_account", "client_secret")
_ENDINGS = (
    *("/shadow", "/environ", "gh/hosts.yml", "/auth.json", "/token", "_token", "-token", ".secret", ".secrets"),
    *(".m2/settings.xml", ".gradle/gradle.properties", ".config/hub", ".terraformrc", ".databrickscfg", "kaggle.json"),
    *("mysql/debian.cnf", ".msmtprc", ".authinfo", "local.settings.json", ".flaskenv"),
)
_FOLDERS = ("/run/secrets/", "/etc/wireguard/", "/system-connections/")
_COPY_ENDINGS = (".bak", ".backup", ".old", ".orig", ".save", "~")
# Data, not code, that is named for a secret, lies in a folder of them, or sets a stage's environment.
_NAMED_FILE = (
    r"(?:(?:^|[/._-])(?:passwords?|token|secrets?|(?:api|access|private)[_-]?keys?)|(?:^|/)\.?secrets/[\w-]+)"
    r"(?:\.(?:txt|json|ya?ml|ini|conf))?$|(?:^|/)env\.(?:prod|production|staging|local|dev|development)$"
)
_READERS = ("cat", "bat", "head", "tail", "less", "more", "type", "get-content")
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
    *("--show-secrets", "sops --decrypt", "ansible-vault view", "docker-compose config", "config view --flatten"),
    *("terraform output", "terraform show", "pulumi config", "gopass ", "lpass show", "bw list", "keyring get"),
    *("gpg -d", "gpg --decrypt", "--export-secret", "openssl rand", "openssl genrsa", "openssl genpkey", "pwgen"),
    *("rails credentials", "rails secret", "npm token", "railway variables", "env:list", "env:get", "dotenv list"),
    *("dotenv get", "direnv export", "show-environment", "-p environment", "launchctl getenv", "key=clear"),
    *("nmcli -s ", "wg show all dump", "ps eww", "ps auxe"),
)
# Tools that print a secret when one of their words names it.
_ASKS_FOR_A_SECRET = (
    r"(?<![\w./-])(?:aws|az|gcloud|doctl|kubectl|oc|kubeadm|fly|flyctl|vault|infisical|nmcli|(?:npm|git) config) "
    r"[^\n;&|\"']{0,200}?(?:(?:secret|token|credential|password)s?|\bkeys|assume-role|for-rbac)(?![\w.-])"
)
_SETS_A_SECRET = r"\b(?:secrets? (?:set|create|put)|create secret|config:set|env:set|dotenv set)\b"
_WHOLE_ENVIRONMENT = (
    r"(?m)(?:^|[;&|(\"']|\b(?:sudo|command|(?:sudo -|exec |docker run |ssh )[^\n;&|]{1,80}?) ) {0,8}+"
    r"(?:(?:/usr)?/bin/)?(?:(?:print)?env(?: -0)?|set|export(?: -p)?|(?:declare|typeset)(?: -[px]{1,2})?)"
    r" {0,8}+(?:$|[;&|)>\"']|2>)"
    r"|-p [\"']?process\.env(?!\.)|\b(?:p|pp|puts) ENV(?![\w\[.])|jq -n [\"']?(?:env|\$ENV)"
    r"|(?i:(?:get-childitem|gci|dir|ls) env:)|\((?:dict\()?(?:os\.environ|process\.env)\)"
)
_PRINTS = ("echo", "print", "console.log", "write-host", "write-output", "declare -p", "puts", "<<", "node -p")
_VARIABLE = (
    r"(?:\$ENV\{|\$\{?!?(?:env:)?|%|printenv (?:\w{1,80}+ (?=\w)){0,8}|declare -p |\.env\."
    r"""|(?i:environ|env)(?:\.get)?[(\[]\\?["'])(\w{1,80}+)"""
)
# An address of these kinds has a password or a key in it.
_SECRET_ADDRESSES = ("DSN", "WEBHOOK_URL", "WEBHOOK", "CONNECTION_STRING", "DATABASE_URL", "REDIS_URL", "MONGODB_URI")
_HEREDOC = r"""(?<!<)<<(?!<)[-~]? ?["'\\]?((?!\d+\b[^\n])\w[\w-]{0,60})"""
_STRING = r""""(?:[^"\\]|\\.)*+"?|'[^']*+'?"""
_WRITE = (
    rf"""(?s)(\b(?:echo|printf|sed -i\S{{0,8}})|<<<) ?((?:{_STRING}|[^\n;&|>"'])*+)"""
    r"((?:>>?|\| ?(?:sudo (?:-\w )?)?tee(?: -a| --append)?) {0,8}+[^\s;&|]{1,500}+)?"
)


def names_secret_file(text: str) -> bool:
    words = text.lower().replace("\\", "/").translate(_SEPARATORS).split()
    if "credentials" in words and words[0] in ("cd", *_READERS):
        return True
    if any(reader in _READERS and _is_named_file(word) for reader, word in itertools.pairwise(words)):
        return True
    return any(map(_is_secret_path, words))


def shows_secrets(command: str) -> bool:
    """Whether the output may hold a file of secrets, or the value of a secret variable."""
    if "git commit" in command:  # The message may speak of such things, and the output is the record of the commit.
        command = re.sub(rf"(?s) -a?m ?(?:{_STRING})", "", _without_heredocs(command, every=True))
    lowered = re.sub(" +", " ", command.lower())
    if names_secret_file(command) or any(f" {printer}" in f" {lowered}" for printer in _PRINTERS):
        return True
    names_one = any(word in lowered for word in ("secret", "token", "cred", "passw", "keys", "-role", "rbac"))
    if names_one and re.search(_ASKS_FOR_A_SECRET, lowered):
        return True
    if any(word in lowered for word in ("env", "set", "export", "declare")) and re.search(_WHOLE_ENVIRONMENT, command):
        return True
    names = re.findall(_VARIABLE, command) if lowered[:1] == "$" or any(word in lowered for word in _PRINTS) else []
    return any(
        (held_by(name) and not name.upper().endswith("SESSION_ID")) or name.endswith(_SECRET_ADDRESSES)
        for name in names
        if name not in ("PWD", "OLDPWD", "key", "keys", "tokens")
    )


def without_written_secrets(command: str) -> str:
    """Without what the command writes into a file or a store of secrets."""
    if any(word in command for word in ("secret", ":set", "dotenv")) and re.search(_SETS_A_SECRET, command):
        command = re.sub(rf"\b(echo|printf) (?:{_STRING}|[^\n;&|]){{1,2000}}+(?=\|)", rf"\1 {MARK} ", command)
        command = re.sub(r"(from-literal=[\w.-]{1,80}+=|dotenv set \w{1,80}+ )\S++", rf"\1{MARK}", command)
        command = _without_assigned(command)
    if not names_secret_file(command):
        return command

    def replace(found: re.Match[str]) -> str:
        line_before = found.string[max(0, found.start() - 200) : found.start()].rpartition("\n")[2]
        if found[1].startswith("sed") and names_secret_file(found[2]):
            return f"{found[1]} {re.sub(_STRING, MARK, found[2])}{found[3] or ''}"
        if names_secret_file(found[3] or (line_before if found[1] == "<<<" else "")):
            return f"{found[1]} {MARK} {found[3] or ''}"
        return found[0]

    command = re.sub(_WRITE, replace, _without_heredocs(command))
    # There are too many other ways to write a file to know them all.
    return command if "git commit" in command else _without_assigned(command)


def _without_assigned(command: str) -> str:
    return re.sub(
        r"""((?:\b|(?<=\\n))[A-Z][A-Z0-9_]{0,80}+=)(?:"\w[^"\n]*+"|'\w[^'\n]*+'|[^\s"';&|$]++)""", rf"\1{MARK}", command
    )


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
    if word.endswith(_COPY_ENDINGS):
        word = word.rstrip("~") if word.endswith("~") else word.rpartition(".")[0]
    is_listed = word.rpartition("/")[2].startswith(_BEGINNINGS) or word.endswith(_ENDINGS)
    is_listed = is_listed or any(folder in word for folder in _FOLDERS)
    # With no ending, "auth/password" may be a folder of code and "user.password" an expression.
    is_data = word.endswith((".txt", ".json", ".yml", ".yaml", ".ini", ".conf")) and _is_named_file(word)
    return is_secret_file(word) or (is_path and is_listed) or is_data


def _is_named_file(word: str) -> bool:
    return any(cue in word for cue in ("passw", "token", "secret", "key", "env.")) and bool(
        re.search(_NAMED_FILE, word)
    )


def _without_heredocs(command: str, *, every: bool = False) -> str:
    kept, end, is_secret, continued = [], None, False, ""
    for line in command.split("\n"):
        if end is None:
            kept.append(line)
            whole, continued = continued + line, (continued + line)[-500:] if line.endswith("\\") else ""
            if "<<" in line and (opening := re.search(_HEREDOC, line)):
                end, is_secret = opening[1], every or names_secret_file(whole)
                kept += [MARK] * is_secret
        elif line.strip() == end:
            kept.append(line)
            end = None
        elif not is_secret:
            kept.append(line)
    return "\n".join(kept)
