import json
import random
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engram.client.capture.redaction import clean
from tests.support import invented_secrets

KEY_LINES = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCanary\n" * 3
PEM = f"-----BEGIN PRIVATE KEY-----\n{KEY_LINES}-----END PRIVATE KEY-----"
SECRETS = [
    "export PGPASSWORD=fake-Canary1",
    "export PGPASSWORD='fake Canary1'",
    "export PGPASSWORD=$'fake-Canary1'",
    "export PGPASSWORD=fake\\ Canary1",
    "PGPASS\0WORD=fake-Canary1",
    "\x1b[01;31m\x1b[KPGPASSWORD\x1b[m\x1b[K=fake-Canary1",
    '\x1b[34;1m"password"\x1b[0m\x1b[1;39m: \x1b[0m\x1b[0;32m"Canary"\x1b[0m',
    *(f"{command} PGPASSWORD fake-Canary1" for command in ("set -gx", "setenv", "setx", "ENV")),
    "aws configure set aws_secret_access_key fake/Canary1",
    "os.environ.setdefault('PGPASSWORD', 'Canary')",
    "- name: PGPASSWORD\n  value: Canary",
    '{"name": "API_TOKEN", "value": "Canary"}',
    "<password>Canary</password>",
    "machine example.com login me password Canary",
    "**Password:** fake-Canary1",
    "**Password**: `fake-Canary1`",
    "redis-cli -h db -a Canary",
    "Authorization: SSWS fakeCanary2",
    'Authorization: Token token="Canary"',
    'Authorization: Digest username="me", response="Canary"',
    "Authorization: AWS4-HMAC-SHA256 Credential=me/s3, Signature=Canary",
    "['Authorization' => 'Token Canary']",
    "smtp://me@example.com:Canary@mail.example.com",
    "postgres:\\/\\/app:Canary@db",
    "https://fakeCanary0123456789abcdef@example.com/a/b.git",
    "app:Canary@tcp(db:3306)/shop",
    "DB_PASS=Canary npm start",
    "API_KEY_PROD=Canary",
    "DB_PASSWORD_1=Canary",
    "API key: fakeCanary1",
    "define('DB_PASSWORD', 'Canary');",
    'psk="Canary"',
    "https://example.com/a?sv=1&sig=fakeCanary1",
    "use password Canary to log in",
    "my password is Canary.",
    "Authorization: Bearer\r\n Canary",
    "password：Canary",
    "postgres://app:12/Canary@db/shop",
    "API_TOKEN=" + "a1" * 150 + "Canary",
    "API_TOKEN=fake(Canary)1",
    "ADMIN_PASSWORD=$Canary9!",
    "Authorization: Token fakeCanary2",
    "curl -H 'Authorization: Basic Canary' https://example.com",
    '{"Authorization": "Bearer fake.Canary"}',
    "postgres://app:fake-Canary3@db.example.com:5432/app",
    "redis://:fa/ke@Canary3@localhost",
    "https://example.com/v1?page=2&api_key=fakeCanary4&x=1",
    "https://example.com/?key=1&password=Canary",
    "Server=db;User=sa;Password=Canary;",
    'password = "Canary"',
    'password: str = "Canary"',
    "  password: Canary",
    "  password: fake_Canary",
    '{"client_secret": "fake-Canary"}',
    json.dumps(json.dumps({"apiKey": "fake-Canary"})),
    "aws_secret_access_key = fake/Canary+5",
    "STRIPE_KEY=fakeCanary0123456789",
    "//registry.example.com/:_authToken=fake-Canary-6",
    "X-Api-Key: fakeCanary7",
    "Cookie: theme=dark; session=Canary",
    "mysql -u root -pCanary app",
    "curl -u me:Canary https://example.com",
    "tool --password fake-Canary8",
    "tool --password Canary",
    "the wifi password is fake-Canary9.",
    "CREATE USER app WITH PASSWORD 'Canary';",
    "CREATE USER app IDENTIFIED BY 'Canary';",
    *(prefix + "fakeCanary0" * 3 for prefix in ("sk-ant-", "ghp_", "xoxb-", "glpat-", "hf_", "AIza")),
    "eyJfakeCanary.eyJfakeCanary.fakeCanary",
    PEM,
    json.dumps(PEM),
    PEM.partition("-----END")[0] + "-",
    "\n" + PEM.partition("-----\n")[2],
    "\n  " + PEM.partition("-----\n")[2].replace("\n", "\n  "),
    "-----BEGIN PRIVATE KEY-----" + "".join(f"\nkey.txt-{line}-{'Canary00' * 8}" for line in (2, 3)),
    "<private>Canary</private>",
    "<PRIVATE>a <private>b</private> Canary</PRIVATE>",
    "<engram-memory>Canary</engram-memory>",
    "<recalled>\nCanary\n</recalled>",
]
ORDINARY = [
    "commit 9fceb02d0ae598e95dc970b74767f19372d61af8 and sha256:" + "ab12" * 16,
    "id 1daef882-6296-447f-8d76-5c3a917811dd",
    "def login(user: str, password: str, token: Token | None = None) -> Key:",
    "token = tokens[index + 1]; password = request.form['password']",
    "connect(password=password, token=settings.token, api_key=api_key, max_tokens=4096)",
    "const apiKey = process.env.API_KEY;",
    "SECRET_KEY = os.environ['SECRET_KEY']",
    'export PGPASSWORD="$DB_PASSWORD" TOKEN=${TOKEN} KEY=$(cat key) PWD=/home/app',
    "if password == expected: pass",
    'headers = {"Authorization": f"Bearer {token}"}',
    "sorted(rows, key=len); {key: 'user_2024'}; PRIMARY_KEY=id",
    "http://localhost:3000/@vite/client and git@example.com:team/api.git and ssh://git@example.com:22/x",
    """trace("start_authorization", self.ctx); send([{"secret": client.secret}])""",
    "SyntaxError: Unexpected token: punc",
    "PASSWORD_FILE=/run/db MAX_TOKENS=4096 TOKEN_BUDGET=200000 token_type: 'bearer' PASSWORD_MIN_LENGTH=12",
    "--- PASS: TestLogin2 (0.01s)\nsrc/password.py:12: pass_rate = 0.95\nauth.go:120: key: value",
    "Use password authentication to log in, with the password from 1Password. The password is hashed with argon2id.",
    "fields = ['password', 'email']; getToken('github'); CACHE_KEY=build-2024-v2; PUBLIC_KEY=abcdef0123456789abc",
    "the key 9fceb02d0ae598e95dc970b74767f19372d61af8; re_compile_all_patterns_2; https://a.dev:8080/u/me@b.org",
    "The password is wrong, and the bearer token is missing. Fix the password: it fails on login.",
    "pip install scikit-learn task-runner-for-the-2024-pipeline; mkdir -p build; docker run -u 1000:1000",
    "session_id=1daef882-6296-447f-8d76-5c3a917811dd; the token comes from getOAuth2AccessTokenForUser",
    "docker run --name mongo -p 27017:27017 mongo; ssh-keygen -N '' -f id; db.connect(host, 'shop_v2')",
    "The password is mandatory. Send the password to them. password = hash(text, 'sha256')",
    "tests pass: 120, bypass=on",
    "Set `password:` and `token=`, then run `git config set user.name me`; usage: login <password> <token>",
    "- name: DB_PASSWORD\n  valueFrom:\n    secretKeyRef: {}\nos.environ.get('API_TOKEN', '')",
    "Authorization: missing or wrong. See https://registry.example.com/@scope/name and me@example.com",
    "Explain the <engram-memory> tag. 日本語 🙂",
]


@pytest.mark.parametrize("secret", SECRETS)
def test_a_secret_is_taken_out_wherever_a_long_text_is_cut(secret):
    assert "Canary" not in clean(secret, 2000)
    for distance in [*range(900, 1010, 7), *range(2900, 3010, 7)]:
        near, far = "word " * (distance // 5) + " " * (distance % 5), "word " * 3000
        assert "Cana" not in clean(f"{near}{secret}\n{far}", 2000)
        assert "nary" not in clean(f"{far}{secret}\n{near}", 2000)


@pytest.mark.parametrize("text", ORDINARY)
def test_hashes_code_and_prose_are_kept(text):
    assert clean(text, 2000) == text


@pytest.mark.parametrize("examples", [invented_secrets.named(), invented_secrets.tokens()])
def test_nineteen_in_twenty_invented_secrets_are_taken_out(examples):
    missed = [text for text, secret in examples if secret[:8] in clean(text, 2000)]
    assert len(missed) <= len(examples) / 20, missed


def test_nine_in_ten_harder_spellings_are_taken_out():
    examples = invented_secrets.named(invented_secrets.HARDER)
    missed = [text for text, secret in examples if secret[:8] in clean(text, 2000)]
    assert len(missed) <= len(examples) / 10, missed


def test_what_surrounds_a_secret_stays():
    assert clean(f"PGPASSWORD=fake-1 psql\n{PEM}\nDone", 2000) == "PGPASSWORD=[redacted] psql\n[redacted]\nDone"
    assert clean("Before <private>and never closed", 2000) == "Before"


PIECES = [*" \n\"'\\=:@/-<>.a1_", "password", "token", "key", "://", "Bearer ", "authorization", "sk-", "eyJ", "mysql"]
PIECES += ["-----BEGIN A-----", "-----END A-----", "<private>", "</private>", "<recalled>", "curl -u ", "cookie:", "--"]
PIECES += ["A\n", "\x1b[", "\0", "\ud83d", "ENV ", "name: ", "value:", "</", "@tcp(", "authorization: a=", "`", "**"]
PIECES += ["token=a(", "password is ", "_pw", "：", "echo ", "-stdin", "hvs.", "key a ", "\n "]
PIECES += ["login(a,", "mongo ", "zip ", " is the password", "passphrase: abc ", "$6$", "?code=", "aB1", "creds: "]


TEXTS = st.lists(st.sampled_from(PIECES) | st.text(st.characters(), max_size=5), max_size=60).map("".join)


@given(TEXTS)
def test_any_text_comes_out_short_and_storable(text):
    assert len(clean(text, 100).encode().decode()) <= 105


@given(TEXTS, st.sampled_from(["export PGPASSWORD=fake-Canary1", "Authorization: Token fakeCanary2", PEM]), TEXTS)
def test_nothing_on_the_lines_around_a_secret_hides_it(before, secret, after):
    assert "Canary" not in clean(f"{before}\n{secret}\n{after}", 2000)


def test_no_repeated_fragment_makes_a_pattern_crawl():
    chance = random.Random(0)
    fragments = [*PIECES, *("".join(chance.choices(PIECES, k=chance.randint(2, 4))) for _ in range(100))]
    program = (
        "import json, sys; from engram.client.capture.redaction import clean\n"
        "for piece in json.load(sys.stdin): clean(piece * (60_000 // len(piece)) + sys.argv[1], 90_000)"
    )
    # This takes seconds. A pattern that is quadratic takes minutes.
    cues = " ".join(piece for piece in PIECES if "private" not in piece and piece not in "\0\ud83d")
    done = subprocess.run([sys.executable, "-c", program, cues], input=json.dumps(fragments), text=True, timeout=120)
    assert done.returncode == 0
