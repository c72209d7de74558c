"""A number as a spreadsheet's format shows it: `$1,249.50`, `15%`, `02134`, `1 1/2`."""

import operator
import re
from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction

TOKEN = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*].|General|[Ee][-+]|.', re.IGNORECASE | re.DOTALL)
CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=)(-?\d+\.?\d*)\]")
COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=": operator.eq,
    "<>": operator.ne,
}
DIGITS = ("0", "#", "?")
ROUNDING = Context(prec=700, rounding=ROUND_HALF_UP)  # enough digits for any float


def shown(value: float, number_format: str) -> str:
    """With a point for decimals and commas for thousands, since a file does not record its author's locale."""
    if number_format not in ("General", "@"):
        tokens, sign = _section(value, number_format)
        number = Decimal(f"{abs(value):.15g}") * 100 ** tokens.count("%")
        if text := " ".join(_formatted(number, tokens).split()):  # A value that the format hides is kept.
            return sign + text
    return f"{value:.15g}" if isinstance(value, float) else str(value)


def _section(value: float, number_format: str) -> tuple[list[str], str]:
    """A format has up to three sections for numbers: positive, negative and zero, unless they state conditions."""
    sections: list[list[str]] = [[]]
    for token in TOKEN.findall(number_format):
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    sections = [section for section in sections[:3] if "@" not in section] or [[]]
    sign = "-" if value < 0 else ""
    if CONDITION.search(number_format):
        for section in sections:
            conditions = filter(None, map(CONDITION.fullmatch, section))
            if all(COMPARISONS[each[1]](value, float(each[2])) for each in conditions):
                return section, "" if "-" in section[:3] or "(" in section else sign
        return [], sign
    if value < 0 and len(sections) > 1:
        # Where only a colour marks it as negative, the text needs the sign.
        return sections[1], "" if {"-", "(", "−"} & set("".join(map(_literal, sections[1]))) else sign
    return sections[2 if value == 0 and len(sections) > 2 else 0], sign


def _formatted(number: Decimal, tokens: list[str]) -> str:
    if not any(token in DIGITS for token in tokens):
        return "".join(f"{float(number):.15g}" if token.lower() == "general" else _literal(token) for token in tokens)
    if "/" in tokens and tokens[tokens.index("/") - 1] in ("#", "?"):
        return _fraction(number, tokens)
    if mark := next((at for at, token in enumerate(tokens) if token.upper() in ("E+", "E-")), None):
        step = max(1, _count(tokens[: tokens.index(".") if "." in tokens else mark]))
        exponent = number.adjusted() // step * step if number else 0
        sign = "-" if exponent < 0 else tokens[mark][1].strip("-")
        mantissa = _decimal(number.scaleb(-exponent), tokens[:mark])
        return f"{mantissa}E{sign}{_whole(str(abs(exponent)), tokens[mark + 1 :])}"
    return _decimal(number, tokens)


def _decimal(number: Decimal, tokens: list[str]) -> str:
    commas = "".join("0" if token in DIGITS else token if token in ",." else " " for token in tokens)
    thousands = sum(map(len, re.findall(r"(?<=0),+(?![0,])", commas)))  # Each comma after the digits divides.
    tokens = [
        token
        for token, kind in zip(tokens, re.sub(r"(?<=0),+", lambda run: "x" * len(run[0]), commas), strict=True)
        if kind != "x"
    ]
    point = tokens.index(".") if "." in tokens else len(tokens)
    before, after = tokens[:point], tokens[point + 1 :]
    rounded = number.scaleb(-3 * thousands).quantize(Decimal(1).scaleb(-_count(after)), context=ROUNDING)
    whole, _, decimals = f"{rounded:f}".partition(".")
    whole = whole.lstrip("0").zfill(before.count("0"))
    if "0,0" in commas and whole:
        whole = re.sub(r"(?<=\d)(?=(\d{3})+$)", ",", whole)
    digits = iter(decimals := decimals.rstrip("0").ljust(after.count("0"), "0"))
    rest = "".join(next(digits, "") if token in DIGITS else _literal(token) for token in after)
    return _whole(whole, before) + ("." if decimals else "") + rest


def _whole(digits: str, tokens: list[str]) -> str:
    """Fills the places from the right, as in `000-0000`. The first place takes the digits that are left over."""
    text, places = "", _count(tokens)
    for token in reversed(tokens):
        if token in DIGITS:
            places -= 1
            digits, taken = (digits[:-1], digits[-1:]) if places else ("", digits)
            text = (taken or token.strip("#?")) + text
        else:
            text = _literal(token) + text
    return text + digits


def _fraction(number: Decimal, tokens: list[str]) -> str:
    places = [at for at, token in enumerate(tokens) if token in DIGITS or token.isdigit()]
    above, _, below = "".join(tokens[places[0] : places[-1] + 1]).partition("/")
    whole = int(number) if " " in above else 0
    if below.isdigit() and int(below):
        numerator, denominator = int((number - whole) * int(below) + Decimal("0.5")), int(below)
    else:
        numerator, denominator = (
            Fraction(number - whole).limit_denominator(10 ** max(1, len(below)) - 1).as_integer_ratio()
        )
    if " " in above and numerator in (0, denominator):
        text = str(whole + bool(numerator))
    else:
        text = f"{whole or ''} {numerator}/{denominator}".strip()
    return "".join([*map(_literal, tokens[: places[0]]), text, *map(_literal, tokens[places[-1] + 1 :])])


def _count(tokens: list[str]) -> int:
    return sum(token in DIGITS for token in tokens)


def _literal(token: str) -> str:
    if token.startswith("[$"):  # a currency and its locale, as in [$€-407]
        return token[2:-1].partition("-")[0]
    if len(token) > 1 and token[0] in '"\\[_*':
        return {'"': token[1:-1], "\\": token[1:]}.get(token[0], "")
    return token
