"""Which files hold keys or credentials, by their names and first bytes."""

import re

NAMES = (
    ".envrc", ".netrc", "_netrc", ".npmrc", ".pypirc", ".pgpass", ".htpasswd", ".git-credentials", "credentials",
    "credentials.json", ".credentials.json", "secrets.json", "secrets.toml", "secrets.yml", "secrets.yaml",
    ".my.cnf", ".s3cfg", ".boto", ".vault-token", ".dev.vars", ".dockercfg", ".secrets", "kubeconfig",
    "wpa_supplicant.conf", "wp-config.php", "rclone.conf",
)  # fmt: skip
BEGINNINGS = (".env.", ".env-", ".env_", "id_rsa", "id_dsa", "id_ecdsa", "id_ed25519")
ENDINGS = (
    ".env", ".pem", ".key", ".p8", ".p12", ".pfx", ".ppk", ".jks", ".keystore", ".kdbx", ".tfstate", ".tfvars",
    ".nmconnection",
)  # fmt: skip
FOLDERS = frozenset({".ssh", ".gnupg", ".aws", ".azure", ".kube", ".docker", ".git", "gcloud"})
SNIFFED_BYTES = 64 << 10
_PRIVATE_KEY = rb"-----BEGIN [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----|PuTTY-User-Key-File-|AGE-SECRET-KEY-1[A-Z0-9]{58}"


def is_secret_file(path: str, content: bytes = b"") -> bool:
    *folders, name = path.strip().lower().replace("\\", "/").split("/")
    if name in NAMES or name.startswith(BEGINNINGS) or name.endswith(ENDINGS) or FOLDERS & {*folders, name}:
        return True
    return bool(content and re.search(_PRIVATE_KEY, content[:SNIFFED_BYTES]))
