"""Since October 2026 ChatGPT lays out some replies in tags such as `<box gap={3}>`. This keeps the words."""

import html
import re

_CODE = (
    r"(?P<fence>`{3,}+|~{3,}+)(?s:.*?)(?:(?P=fence)|\Z)|``[^\n]{1,2000}?``|`[^`\n]{1,2000}`"
    r"|<CodeBlock\b[^>\n]{0,200}>(?P<code>(?s:.*?))(?:</CodeBlock>|\Z)"
)
_QUOTED = r'"[^"\n]{0,2000}+"'
_EXPRESSION = rf'\{{(?:{_QUOTED}|[^{{}}"]){{0,2000}}+\}}'
for _ in range(2):
    _EXPRESSION = rf'\{{(?:{_QUOTED}|[^{{}}"]|{_EXPRESSION}){{0,2000}}+\}}'
_TAG = rf'</?(?P<name>[A-Za-z][\w-]*+)(?P<attributes>(?:\s(?:{_QUOTED}|{_EXPRESSION}|[^<>{{}}"]){{0,2000}}+|/)?)>'
_CODE_OR_TAG = re.compile(f"{_CODE}|{_TAG}")
# No other reply has these outside its code, so one about HTML or XML is left alone.
_SIGN = re.compile(
    r'<(?:Cite refs?=|Entity .*\bvalue="|Link url=|AsyncImage |WritingBlock |(?:box|row|grid|list)\s[^>]*=\{)'
)
_SHOWN = re.compile(r'\s(?:value|title|label|subject|url)="([^"]+)"')
_DATA = re.compile(r"\s(?:data|items|options|rows)=\{\[")
GONE = "\0"


def without_layout(reply: str) -> str:
    """Code, and the data of a chart or a loop, stay as they are."""
    if "<" not in reply or not any(found["name"] and _SIGN.match(found[0]) for found in _CODE_OR_TAG.finditer(reply)):
        return reply
    closed = set(re.findall(r"</([\w-]+)>", reply))

    def shown(found: re.Match[str]) -> str:
        name, attributes = found["name"], found["attributes"]
        if not name:
            return found["code"] or found[0]
        is_single = attributes.endswith("/")
        if not (is_single or name in closed) or _DATA.search(attributes):
            return found[0]
        words = html.unescape(" ".join(_SHOWN.findall(attributes))) if is_single or name[0].isupper() else ""
        return f"{words}\n" if words and not is_single else words or GONE

    text = _CODE_OR_TAG.sub(shown, reply)
    text = re.sub(rf"(?m)^[ \t]*+{GONE}[ \t{GONE}]*+(?:\n|\Z)", "", text)
    # Two cells side by side must not run together.
    text = re.sub(rf"(?<=[^\s{GONE}]){GONE}{{2,}}+(?=\S)", " ", text)
    return re.sub(rf" {GONE}++(?=[\s.,]|\Z)|{GONE}", "", text).strip()
