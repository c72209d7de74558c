"""Keys that are known by their shape, with no name beside them."""

import re

from engram.client.capture.named_secrets import MARK

# Code has names that begin as some keys do, so a key must hold a digit.
_MIXED = r"(?=[\w-]{0,200}\d)[\w-]{20,}"
_UNBROKEN = r"(?=[A-Za-z]{0,200}\d)[A-Za-z0-9]{20,}[\w=-]*"
_PREFIXES = {
    _MIXED: """sk- dckr_pat_ dckr_oat_ figd_ lsv2_ pcsk_ nvapi- tvly- HRKU- sb_secret_ pscale_tkn_ pscale_pw_ sq0atp-
        pscale_oauth_ sq0csp- xkeysib- xsmtpsib- PMAK- CCIPAT_ glsa_ hvs. hvb. hvr. dp.pt. dp.st. dp.sa. dp.ct. glrt-
        gldt- glptt- glft- glcbt- glsoat- gloas- glagent- glimt- GR1348941 NRAK- NRII- ATATT3 ATCTT3 ATBB duffel_live_
        shippo_live_ FLWSECK- p8e- CLOJARS_ sha256~ EAAA 1//0""",
    _UNBROKEN: """sk_ shpss_ shpca_ shppa_ doo_v1_ dor_v1_ lin_api_ ntn_ secret_ pul- rubygems_ sbp_ r8_ pplx- xai- nfp_
        bkua_ AKCp api_org_ pnu_ rdme_ sgp_ tfp_ dapi key- LTAI csk- fw_ re_ rnd_ phx_ aio_""",
    r"(?=[\w+/-]{0,200}\d)[\w+/=-]{30,}": "glc_ sntrys_ sntryu_ ops_eyJ fm2_ fo1_ ABSK",
    r"\w{10,}": "sk_live_ sk_test_ sk_prod_ rk_live_ rk_test_ rk_prod_ whsec_",
    r"\w{20,}": "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_",
    r"[\w-]{10,}": "xoxb- xoxp- xoxa- xoxs- xoxe- xoxr- xoxc- xoxd- xapp-",
    r"[\w-]{20,}": "glpat- GOCSPX- tskey- pypi-AgE ya29. AGE-SECRET-KEY-",
    r"[A-Za-z0-9]{30,}": "npm_ hf_ gsk_ dop_v1_ shpat_",
    r"[A-Z0-9]{16}\b": "AKIA ASIA ABIA ACCA",
    r"[\w-]{30,}": "AIza",
    r"[0-9a-f]{32}\b": "SK",
    r"[\w-]{20,30}\.[\w-]{30,}": "SG.",
    r"[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*": "eyJ",
    r"[\w/-]{20,}": """hooks.slack.com/services/ hooks.slack.com/workflows/ hooks.slack.com/triggers/
        discord.com/api/webhooks/ discordapp.com/api/webhooks/""",
}
# Keys whose fixed part is not at the start, each with that part.
_INFIXES = {
    ":AA": r"(?<!\d)\d{8,10}:AA[\w-]{30,}",
    ".atlasv1.": r"\b\w{14}\.atlasv1\.[\w=-]{40,}",
    "Q~": r"(?<![\w~.-])[\w~.]{3}\dQ~[\w~.-]{31,}",
}


def redact_vendor_keys(text: str) -> str:
    for rest, prefixes in _PREFIXES.items():
        for prefix in prefixes.split():
            if prefix in text and _begins_a_word(prefix, text):
                text = re.sub(rf"{re.escape(prefix)}(?<![\w-]{re.escape(prefix)}){rest}", MARK, text, flags=re.ASCII)
    for infix, pattern in _INFIXES.items():
        if infix in text:
            text = re.sub(pattern, MARK, text, flags=re.ASCII)
    return text


def _begins_a_word(prefix: str, text: str) -> bool:
    """Spares compiling a pattern for the "re_" of "before_save"."""
    return any(not (before[-1:].isascii() and before[-1:].isalnum()) for before in text.split(prefix)[:-1])
