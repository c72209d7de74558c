"""Invented secrets in many spellings. The values are made at run time, so that no scanner takes this file for a leak.

In a line, § is a generated key, ¤ a password that a person chose, ¢ a password of letters alone, ¥ a number
and ↵ a new line.
"""

import random
import string

NAMED = r"""
API_KEY_PROD=§
export STRIPE_API_KEY_LIVE="§"
DB_PASSWORD_1=¤
DB_PASSWORD_STAGING_2='¤'
API key: §
Access token: §
define('DB_PASSWORD', '¤');
define( "AUTH_SALT", "§" );
psk="¤"
wpa_passphrase=¢
https://store.example.net/a.zip?sv=2024&sig=§
https://bucket.example.com/a?X-Amz-Expires=60&X-Amz-Signature=§
use password ¤ to log in
log in as admin with the password ¤
SECRET_FOR_WEBHOOKS=§
TOKEN_GITHUB=§
apiKeyProduction: "§"
const dbPasswordOld = '¤';
client-secret-value: §
spring.datasource.password.primary=¤
PASSWORD2=¢
MYSQL_ROOT_PW=¤
REDIS_AUTH=§
SMTP_PASS_BACKUP=¢
ENCRYPTION_KEY_V2=§
JWT_SIGNING_SECRET_2025: §
password：¤
密码：¤
API Key：§
token＝§
Authorization:↵  Bearer §
Authorization: Basic↵ §
X-Api-Key:↵	§
Proxy-Authorization:↵ Token §
postgres://app:12/¤@db.example.com/shop
amqp://guest:2024/¤@queue:5672
mongodb+srv://root:¤@cluster.example.net
jdbc:sqlserver://db;user=sa;password=¤
AccountName=shop;AccountKey=§;EndpointSuffix=example.net
Endpoint=sb://bus.example.net/;SharedAccessKey=§
"private_key_passphrase": "¢"
"refreshTokenValue": "§"
'db_pass' => '¤',
:secret_access_key => "§"
$dbPassword = "¤";
$env:API_TOKEN_CI = "§"
set DEPLOY_TOKEN_EU=§
ARG NPM_TOKEN_READ=§
ENV SECRET_KEY_PROD §
<add key="SmtpPassword" value="¤" />
<property name="db.password" value="¤"/>
<ApiKeyProd>§</ApiKeyProd>
<connection user="app" password="¤"/>
headers.put("X-Auth-Token", "§");
props.setProperty("ssl.keystore.password", "¤")
config.set('apiSecret', '§')
client.setPassword("¤")
builder.apiKey("§").build()
#define WIFI_PASSWORD "¤"
const char* wifi_pass = "¢";
var apiToken string = "§"
static let apiKey: String = "§"
const API_SECRET: &str = "§";
PrivateKey = §
PresharedKey = §
requirepass ¤
client-key-data: §
"auth": "§"
nmcli dev wifi connect Home password ¤
wpa_passphrase HomeNet ¤
openssl enc -aes256 -pass pass:¤
keytool -list -storepass ¤
az login --service-principal --client-secret §
vault login --token-value=§
mosquitto_pub -h hub -u pi -P ¤
sqlcmd -S db -U sa -P ¤
echo 'pi:¤' | sudo chpasswd
echo "¤" | docker login -u me --password-stdin
gh secret set DEPLOY --body "§"
htpasswd -b users.txt admin ¤
kubectl create secret generic db --from-literal=password_rw=¤
ALTER ROLE app WITH ENCRYPTED PASSWORD '¢';
the admin password is now ¤
My API key for the weather service is §
here's the token: §
the password for the router is "¢"
I changed the password to ¤ yesterday
Passwort: ¤
mot de passe : ¤
contraseña: ¤
pw: ¤
user admin, pass ¤
**API key:** `§`
| password | ¤ |
Secret access key: §
Client secret (prod): §
Your new token is↵§
password:↵  ¤
api_key: >-↵  §
- name: API_KEY_PROD↵  value: §
{"key": "DB_PASSWORD_RO", "value": "¤"}
Set-Cookie: sid=§; HttpOnly
SESSION_SECRET_PREVIOUS=§
otpauth://totp/me?secret=§&issuer=shop
https://example.com/cb#access_token=§&state=1
SENTRY_AUTH_TOKEN_WEB ?= §
credentials_prod: §
HMAC_KEY=§
OPENAI_KEY_2=§
github_pat: §
DATABASE_PASSWD_RO: ¢
secretKeyBase = §
X-Vault-Token: §
Ocp-Apim-Subscription-Key: §
PRIVATE-TOKEN: §
password	¤
the bearer token § has expired
os.environ["API_KEY_TEST"] = "§"
BASIC_AUTH=admin:¤
requests.get(url, auth=("admin", "¤"))
recovery code: §
WIFI:T:WPA;S:Home;P:¤;;
passcode = ¤
"""
# Written later, by another model and against the rules as they then stood.
HARDER = r'''
export DB_PW_PROD=¤
MAILGUN_APIKEY2=§
SENDGRID_KEY_STAGING=§
ACCESS_TOKEN_FOR_USER=§
SECRET_KEY_BASE=§
API_KEY_V2_ID=§
MY_PASSWORD_FOR_HOST=¤
DB_PASSWORD_ADMIN_USER=¤
API_TOKEN_GO=§
PASSWORD_ENV_PROD=¤
VAULT_SECRET_ID=§
SESSION_ID_SECRET=§
SENTRY_DSN=https://§@o1.ingest.example.io/12
API_KEY_PROD = §
api key = §
Api-Key §
API key - §
API key → §
The API key is §.
apikey is: §
secret key: §
Secret Key = "§"
my github token is §
the token's §
token -> §
login with admin / ¤
creds are admin:¤
credentials: admin / ¤
username admin password ¤
username: bob, password: ¢
user=bob pass=¢
log in with password ¢
Use the password "correct horse ¢" to log in
use password ¢ to log in
you can use ¤ as the password
¤ is the password
"¤" is my wifi password
the password's ¤
sudo password is ¢
the wifi password is ¢
The password is ¢.
the password is ¢
password is ¢ and the user is bob
the pw is ¤
the pass is ¤
set the password to ¢
My PIN is ¥
the pin code is ¥
PIN: ¥
passphrase: ¢ horse battery staple
passphrase: correct horse ¢ staple
password = correct ¢ battery
mnemonic: abandon ability able about above absent absorb ¢ absurd abuse access accident
seed phrase: abandon ability able about above absent absorb ¢ absurd abuse access accident
define('NONCE_KEY', '¤ x|+');
define('SECURE_AUTH_KEY',  '¤');
define ( 'DB_PASSWORD' , '¢' );
define('DB_PASSWORD',↵ '¢');
define(`DB_PASSWORD`, `¤`)
const password = `¤`;
password = """¤"""
psk=§
wifi-sec.psk ¢
nmcli con modify home wifi-sec.psk "¢"
802-11-wireless-security.psk:   ¢
wep_key0="¤"
WiFi.begin("home", "¤");
smtp.login("me@example.com", "¤")
ftp.login('bob', '¤')
DriverManager.getConnection(url, "root", "¤");
new NetworkCredential("bob", "¤")
mysqli_connect("localhost", "root", "¤", "db");
ConvertTo-SecureString "¤" -AsPlainText -Force
-Password '¤'
net user bob ¤ /add
https://x.blob.example.net/c?sp=r&sig=abc%2B§%3D
https://maps.example.com/api?key=§
https://api.example.com/w?appid=§
https://fn.example.net/api/run?code=§
https://example.com/?jwt=§
https://example.com/?session=§
JSESSIONID=§
sessionid=§
curl --cookie "sid=§" x
curl -b 'session=§' x
curl -d 'user=a&passwd=¢' x
curl --proxy-user bob:¤ x
curl -su bob:¤ x
curl --oauth2-bearer § x
http -a bob:¤ example.com
wget --http-password=¤ x
mongosh -u root -p ¤
mongo --password=¤
podman login -u bob -p ¤ quay.io
az login -u bob -p ¤
oc login -u bob -p ¤
helm registry login r -u bob -p ¤
ldapsearch -x -D cn=admin -w ¤
smbclient //h/s -U bob%¤
sqlplus scott/¤@orcl
zip -P ¤ a.zip b
unzip -P ¤ a.zip
7z a -p¤ a.7z b
ssh-keygen -t ed25519 -N '¤'
ipmitool -U admin -P ¤ power on
rabbitmqctl add_user bob ¤
ngrok config add-authtoken §
npm config set //r.example.com/:_authToken §
git config --global github.token §
twine upload -u __token__ -p §
cargo login §
vault login §
redis-cli AUTH ¤
AUTH ¤
CREATE USER bob IDENTIFIED WITH mysql_native_password BY '¢';
CREATE USER bob IDENTIFIED BY ¤;
SET PASSWORD FOR bob = '¤';
CREATE LOGIN bob WITH PASSWORD = N'¤';
db.createUser({user:"a", pwd:"¢"})
Pwd={¤};
password=(¤)
password: !¤
password: *¤
password: [¤]
PASSWORD = ¢
password = ¢
password = ¤
db_password: ¢ # prod
Password: ¢ (change it later)
"passwords": ["¤", "x"]
"api_keys": ["§"]
API_KEYS=§,§
tokens:↵  - §
password:↵  value: ¤
variable "db_password" {↵ default = "¤"↵}
<key>APIKey</key>↵<string>§</string>
<string name="api_key">§</string>
<password><![CDATA[¤]]></password>
<input type="password" value="¤">
os.getenv("DB_PASSWORD", "¢")
process.env.API_KEY || "§"
process.env.DB_PASSWORD ?? '¤'
${DB_PASSWORD:-¤}
${spring.password:¤}
if password == "¤":
password <- "¤"
char password[] = "¤";
val apiKey: String? = "§"
password: Optional[str] = "¤"
password = SecretStr("¤")
password := []byte("¤")
(def api-key "§")
{:password "¢"}
Password.....: ¤
Temporary password for root@localhost: ¤
Your one-time password is ¥
Unseal Key 1: §
Root Token: §
AWS Secret Access Key [None]: §
Enter password: ¤
App password: abcd ¢ ijkl mnop
root:$6$rounds$§:19000:0:99999:7:::
db.example.com:5432:shop:app:¤
password%3D¤
&quot;password&quot;:&quot;¤&quot;
“password”: “¤”
the password is “¢”
x-auth: §
X-Hub-Signature: sha256=§
license: §
CONNECTION_STRING=Server=a;Pwd=¤
das Passwort ist ¤
la contraseña es ¤
пароль: ¤
비밀번호: ¤
hasło: ¤
lösenord: ¤
clave: ¤
page.fill('#password', '¤')
cy.get('#password').type('¤')
Bearer: §
bearer=§
JWT=§
'''
# A prefix, in two pieces, and how many random characters follow it.
TOKENS = """
sk-|ant-api03- 80, sk-|proj- 60, gh|p_ 36, github|_pat_ 60, gl|pat- 20, gl|rt- 20, gl|dt- 20, gl|ptt- 40, xo|xb- 40,
xo|xe- 60, rk|_test_ 24, sk|_prod_ 24, sq0|atp- 22, sq0|csp- 43, shp|ss_ 32, shp|ca_ 32, do|o_v1_ 64, dp|.pt. 43,
hv|s. 90, hv|b. 90, lin|_api_ 40, nt|n_ 46, PM|AK- 59, pu|l- 40, gl|sa_ 41, gl|c_ 60, sntry|s_ 60, sntry|u_ 64,
ruby|gems_ 48, pscale|_tkn_ 43, pscale|_pw_ 43, sb|p_ 40, sb|_secret_ 31, r8|_ 37, pp|lx- 48, xa|i- 80, AT|ATT3 90,
dckr|_pat_ 27, NR|AK- 27, xkey|sib- 81, fig|d_ 40, nf|p_ 36, op|s_eyJ 90, fm|2_ 90, CCI|PAT_ 50, AK|Cp 69,
ls|v2_pt_ 43, pc|sk_ 60, nv|api- 64, tv|ly- 32, HR|KU- 60, bk|ua_ 40
"""


def named(lines: str = NAMED) -> list[tuple[str, str]]:
    """Each text, and the part of it that must go."""
    chance, found = random.Random(1), []
    for line in lines.strip().splitlines():
        word = chance.choice(["Tulip", "marmot", "Gravel", "otter"]) + chance.choice(["Lamp", "brook", "Fern"])
        values = {"§": _random(chance, 32), "¤": f"{word}{chance.choice(['', '-', '!', '_'])}{chance.randint(2, 99)}"}
        values["¥"] = "839214"
        mark = next(mark for mark in "§¤¢¥" if mark in line)
        found.append((line.replace(mark, values.get(mark, word)).replace("↵", "\n"), values.get(mark, word)))
    return found


def tokens() -> list[tuple[str, str]]:
    """Vendors' keys with no name beside them."""
    chance, found = random.Random(2), []
    for prefix, length in map(str.split, TOKENS.split(",")):
        rest = _random(chance, int(length))
        found.append((f"try {prefix.replace('|', '')}{rest} instead", rest))
    return found


def _random(chance: random.Random, length: int) -> str:
    return "".join(chance.choices(string.ascii_letters + string.digits, k=length - 1)) + str(chance.randrange(10))
