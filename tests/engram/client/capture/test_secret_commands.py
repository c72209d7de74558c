import pytest

from engram.client.capture.events import TurnEvents


@pytest.fixture
def captured(tmp_path):
    def captured(output, name="Bash", **given):
        return TurnEvents("session", tmp_path).tool("use", name, given, output, False, {})[0]

    return captured


@pytest.mark.parametrize(
    "command",
    [
        *("cat ~/.aws/credentials", "cat prod.env|head", "(cat <.env.local)", 'type "C:\\app\\.env"', "cat .env*"),
        *("cd ~/.aws && cat credentials", "sudo cat /etc/shadow", "cat /run/secrets/db", "word " * 80 + "; cat .env"),
        *("echo $API_KEY", 'printf %s "${DB_PASSWORD_1}"', "echo %GH_TOKEN%", "printenv STRIPE_KEY", "env", "set"),
        *("env | sort", "docker exec web printenv", "export -p", "gh auth token", "kubectl get secret db -o yaml"),
        *("python -c \"print(os.environ['API_KEY'])\"", "node -e 'console.log(process.env.API_KEY)'"),
    ],
)
def test_the_output_of_a_command_that_prints_secrets_is_dropped(captured, command):
    assert captured("Canary", command=command)["output"] == ""


@pytest.mark.parametrize(
    "command",
    [
        *("echo $HOME $PWD", "env CI=1 make", "set -e; make", "python -m venv env", "grep -rn process.env src"),
        *("cat .git/HEAD", "grep -r credentials src", 'curl -H "X-Key: $API_KEY" localhost', "cat src/token.py"),
        "git commit -m 'Read .env before credentials.json'",
        'git commit -m "$(cat <<\'EOF\'\nIgnore ".env" files\nEOF\n)"',
        "cat > notes.md <<EOF\nplain words\nEOF",
    ],
)
def test_other_commands_are_kept_with_their_output(captured, command):
    event = captured("plain", command=command)
    assert (event["input"], event["output"]) == (command, "plain")


@pytest.mark.parametrize(
    "command",
    [
        "cat > .env <<EOF\nODD=Canary\nEOF\nmake",
        "cat <<-'END' | sudo tee -a /srv/prod.env\n\tODD=Canary\n\tEND\nmake",
        'make; cat >>~/.aws/credentials << "EOF"\nODD=Canary',
        'echo "A=1\nODD=Canary; B=2" >> .env && make',
        "printf '%s' ODD=Canary | tee .env.local; make",
        "tee .env <<< ODD=Canary; make",
        "sed -i 's/ODD=.*/ODD=Canary/' .env; make",
    ],
)
def test_what_a_command_writes_into_a_file_of_secrets_is_dropped(captured, command):
    kept = captured("", command=command)["input"]
    assert ("Canary" in kept, "make" in kept) == (False, True)


def test_a_search_shows_no_line_of_a_file_of_secrets(captured):
    assert captured("Canary", "Grep", pattern="ODD", path="app/.env")["output"] == ""
    found = captured("./.env:2:ODD=Canary\napp.py:1:ODD", command="grep -rn ODD .")
    assert found["output"] == "./.env:[redacted]\napp.py:1:ODD"
