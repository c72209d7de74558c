"""Standing rules in the owner's own words, such as "never deploy on Fridays". English only.

This goes by wording, so it takes only sentences that say that they hold for good. "Don't commit yet" is no rule.
"""

import re

from memory.text import markdown

# A longer prompt is often pasted from somewhere else.
MAX_PROMPT, MAX_RULE, MAX_RULES = 600, 240, 3
_OPENING = (
    r"(?:(?:oh|also|and|but|so|ok|okay|btw|fyi|please|pls|note|remember(?: to)?|make sure (?:to|you)"
    r"|(?:can|could) you)\W+){0,4}"
)
_DO_NOT = r"(?:don['’]?t|do not) (?!know|think|see|worry|understand|get|want|like|have|need|care|remember|mind)"
_RULE = re.compile(
    rf"""(?ix)\W*{_OPENING.replace(" ", "[ ]")}(?:
        (?:(?:we|you)[ ](?:should|must)[ ])?(?:always|never)[ ](?:ever[ ])?
            (?!mind|been|seen|heard|thought|knew|saw|had|got|did|was|a[ ]|the[ ]|\w+(?:ed|ing|[^s]s)\b)\w+[ ]\w
      | (?:from[ ]now[ ]on|going[ ]forward|in[ ](?:the[ ])?future(?=,|[ ](?:please|always|never|don|use)))
            \W++(?!the\b|it\b|this\b|that\b|we[ ](?:may|might|could))\w
      | (?!i\b|it\b|this\b|that\b)\w.*\bfrom[ ]now[ ]on\b
      | {_DO_NOT.replace(" ", "[ ]")}(?:ever[ ]\w|.*\b(?:unless[ ]I|without[ ]asking)\b
            |.*\b(?:in|into|to|on)[ ](?:my|our)[ ]\w+s\b|\w+[ ]\w+s[ ]?(?:[-–—]|because))
      | stop[ ]\w+ing[ ]\w+[^s\W]s\b
    )"""
)
# These tie a sentence to the moment or to something that it does not name, or describe a program's behaviour.
_NOT_LASTING = re.compile(
    r"(?i)\b(?:yet|for now|today|this time|this (?!repo|project|code)"
    r"|these|those|here|(?:do|does|did|use) (?:it|that)"
    r"|(?:when|while|if) (?:the|an?) \w+ (?:is|are|has|fails|loads))\b"
)


def find(prompt: str) -> list[str]:
    if len(prompt) > MAX_PROMPT or prompt.startswith("/"):
        return []
    own = re.sub(r'["“][^"“”]{20,}["”]', "“…”", prompt)  # A long quotation is somebody else's words.
    found = [sentence for sentence in markdown.sentences(own) if _is_a_rule(sentence)]
    return found[:MAX_RULES]


def _is_a_rule(sentence: str) -> bool:
    is_open = sentence.endswith(":") or (sentence.endswith("?") and not re.match(r"(?i)c(?:an|ould) you", sentence))
    return (
        len(sentence) <= MAX_RULE and not is_open and bool(_RULE.match(sentence)) and not _NOT_LASTING.search(sentence)
    )
