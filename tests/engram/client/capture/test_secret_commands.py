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


MORE_PRINTERS = r"""
cat ~/.aws/credentials | grep -A2 prod
less -F config/prod.env
cat $HOME/.config/gh/hosts.yml
cat ~/.kube/config
cat ~/.m2/settings.xml
cat ~/.config/hub
cat ~/.databrickscfg
cat ~/.cache/huggingface/token
cat token.json
cat apikey
cat ~/.openai_api_key
cat secrets/prod.yaml
cat /etc/mysql/debian.cnf
cat ~/.msmtprc
cat local.settings.json
cat prod.env.bak
cat .flaskenv
git show HEAD:.env
git show HEAD~1:config/prod.env
base64 <~/.ssh/id_rsa
echo "$DATABASE_URL"
echo $SLACK_WEBHOOK_URL
echo ${OPENAI_API_KEY:0:40}
$env:API_KEY
echo $token
printenv HOME API_KEY
printenv | grep -i key
env|grep AWS
command env
sudo -u app env
docker compose exec web env
kubectl exec pod -- env
kubectl -n prod get secret/db -o yaml
kubectl config view --flatten
systemctl show-environment
ps eww 123
export | grep KEY
python -c 'import os; print(os.environ)'
python -c 'import os,json; print(json.dumps(dict(os.environ)))'
node -p process.env
perl -e 'print $ENV{API_KEY}'
base64 <<< $API_KEY
terraform output -json
gopass show db
lpass show db
gpg --export-secret-keys -a
openssl genrsa 2048
python -c 'import secrets; print(secrets.token_hex())'
rails secret
npm config get //registry.npmjs.org/:_authToken
az storage account keys list -n a
aws sts get-federation-token
aws ecr get-authorization-token
fly auth token
railway variables
infisical secrets
kubeadm token create
nmcli dev wifi show-password
wg show all dump
direnv export bash
Get-Content .env
"""


def test_so_is_that_of_other_tools_and_files(captured):
    assert [line for line in MORE_PRINTERS.strip().splitlines() if captured("Canary", command=line)["output"]] == []


@pytest.mark.parametrize(
    "command",
    [
        *(
            "cat src/secrets/store.py",
            "cat design/tokens.json",
            "grep -rn password src",
            "npm test -- token",
            "aws s3 ls",
        ),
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
        "{ echo ODD=Canary; echo B=2; } > .env; make",
        "cat > .env \\\n <<EOF\nodd: Canary\nEOF\nmake",
        "python -c \"open('.env', 'w').write('ODD=Canary')\"; make",
        "echo Canary | gh secret set ODD; make",
        "fly secrets set ODD=Canary; make",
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
