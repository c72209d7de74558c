"""Which command a sentence is. Rules decide, and each one that writes needs its own verb near the start."""

import re
from dataclasses import dataclass

_WAKE_WORD = r"(?:alexa|jarvis|nabu|naboo|mycroft|engram|siri|computer|ai)"
_FILLER = r"(?:hey|hi|hello|ok|okay|oh|um+|uh+|er|so|well|and|also|now|right|alright|actually|just|please|excuse me)"
_ASKS_FOR = (
    r"(?:(?:can|could|would|will) you(?: mind| be able to)?|i(?:'d| would)? (?:like|want|need) you to|you need to"
    r"|go ahead and|kindly|let'?s)"
)
_OPENING = re.compile(rf"(?i)^\W*(?:(?:{_WAKE_WORD}|{_FILLER}|{_ASKS_FOR})(?:[\s,.!?:]+|$))*")
_CLOSING = re.compile(r"(?i)(?:[\s,.!?]+(?:please|thanks|thank you|will you|would you))*[\s,.!?]*$")
_THANKED = re.compile(r"(?i)\b(?:say|send|write|to|a)$")

_WH = r"(?:what|where|when|who|whose|which|why|how)"
_ALARM = r"(?:reminders?|timers?|alarms?|countdown)"
_SET = (
    r"(?:set\w*|mak(?:e|ing)|creat\w+|add|start|begin|schedule|put|give me|get|need|want|like|(?<!^we )"
    r"(?<!^i )have|open|play|run"
    r"|program|activate|turn on|^new|how about)"
)
_THE = r"(?:my|the|our)"
_TELL_ME = (
    r"(?:(?:tell(?:ing)?|give|show|remind) (?:me|us)|let me know|do you (?:know|remember|have)|find out|look up|check"
    r"|i(?:'d| would)? (?:like|want|need) to know)"
)
# Whisper's spellings of the name.
_CLAUDE = r"(?:claude?|clawed|clod|cloud|clyde)"
_TIME = r"(?:current |exact |local |full |present )?"
_DAY = r"(?:today|tomorrow)"
_HERE = r"(?: (?:in here|here|inside|indoors|(?:in|of) (?:the|this) (?:room|house)|right now|now|at the moment|like))*"


@dataclass(frozen=True)
class Command:
    intent: str
    said: str  # the sentence, less its greeting and its "please"
    subject: str = ""  # the words that the command is about


# In order. A rule must match from the start, and its group `x` is the subject.
_RULES = (
    (
        "undo",
        r"(?:(?:no|sorry|wait|oops)\W+)*(?:(?:cancel|undo|scratch|forget|delete|scrap|erase) (?:that|it|this)"
        r"(?: (?:last )?(?:one|note|reminder|timer|alarm|message))?|never ?mind(?: that)?|undo|cancel|no)$",
    ),
    ("tell_claude", rf"(?:tell|ask|message),? {_CLAUDE}\b[,.:]? ?(?:that,? )?(?P<x>.*)"),
    ("tell_claude", rf"let {_CLAUDE} know\b[,.:]? ?(?:that,? )?(?P<x>.*)"),
    (
        "remember",
        r"(?:(?:remember|(?:keep|bear) in mind|(?:don't|do not) forget|note)[,.]? (?:that|this)\b"
        r"|(?:make|take|add|leave) a note(?: that| of| saying)?\b|(?:write|jot|note) (?:this |that |it )?down\b"
        r"(?: that\b)?"
        r"|note to self\b|note(?=[,:]))[,.:]? ?(?P<x>.*)",
    ),
    ("remember", rf"remember[,.:]? (?!(?:{_WH}|to|if|whether|me)\b)(?P<x>\S+(?: \S+){{2,}})(?<!\?)$"),
    ("remember", rf"(?!{_WH}\b)(?P<x>\S+(?: \S+){{2,}})[,.] (?:please )?remember that$"),
    (
        "cancel_reminder",
        rf"(?:cancel|delete|remove|stop|clear|drop|forget|(?:turn|switch) off|get rid of) (?P<x>.*\b{_ALARM}\b.*)",
    ),
    ("cancel_reminder", rf"(?:turn|switch) (?P<x>.*\b{_ALARM}) off$"),
    ("cancel_reminder", r"(?:(?:don't|do not|no need to) remind|stop reminding) (?:me|us) (?P<x>.*)"),
    (
        "refused",
        r"(?:forget|delete|erase|wipe|unpin|pin)\b|(?:turn|switch|lift|disable|enable|end|stop|change)\b.*"
        r"\b(?:privacy|settings?|camera|microphone|quiet hours)\b|privacy\b",
    ),
    ("list_reminders", rf"(?:{_TELL_ME} )?how (?:long|much time|much longer|many minutes)\b.*\b(?P<x>{_ALARM})\b"),
    ("list_reminders", r"how (?:long|much time|much longer)(?: is| do i have)? (?:left|to go)$"),
    (
        "list_reminders",
        r"(?!remind me (?:to|at|in|on) )(?:.* )?(?:what|things?|everything)\b.*\b"
        r"(?:(?:asked|told|ask|tell) you to (?:\w+ ){0,2}(?:remember|remind)"
        r"|(?:trying|wanted|want|supposed|meant|things) to (?:remember|recall)|be reminded)",
    ),
    (
        "question",
        r"remind (?:me|us)(?: again)?,? (?:of |about )?"
        rf"(?P<x>(?!when (?:i|we|it's|it is)\b|what \w+ it is){_WH}\b.*)",
    ),
    ("question", r"remind (?:me|us) of (?P<x>(?:my|your|our) (?:(?!\b(?:at|in|on|tomorrow|tonight)\b).)*)$"),
    (
        "other",
        rf"(?:\w+ ){{0,2}}(?:\w+n't|do not|never|no need to) (?:want |need |set |wake |remind |have )"
        rf"(?=.*\b(?:{_ALARM}|me|us)\b)(?!.*\bforget\b)",
    ),
    ("clock", r"remind me what (?:time|day|date) it is$"),
    (
        "remind",
        r"(?!(?:did|do|does|why|you|that|this|it)\b(?! (?:morning|afternoon|evening)))(?:.* )?remind (?:me|us)\b",
    ),
    (
        "list_reminders",
        rf"(?:what|which|when|is|are|did|do|does|have i|any|how many|list|read|check|recite|repeat|go (?:through|over)"
        rf"|{_TELL_ME} (?:what|which|if|whether|all|every\w*|my|the|about))\b.*?\b(?P<x>{_ALARM})\b(?<!fire alarm)"
        r"(?<!smoke alarm)(?! (?:code|pin|password|company|panel|battery|key|fob))",
    ),
    (
        "list_reminders",
        r"(?!(?:add|put)\b).*\b(?:(?<!set )(?<!two )(?P<x>reminders)|reminder list)\b(?! (?:for|at) \d)",
    ),
    (
        "remind",
        rf"(?!(?:where|who|why)\b)(?:.* )?{_SET}\b(?: \S+){{0,7}}? (?<!fire )(?<!smoke )(?<!car ){_ALARM}\b"
        r"(?! (?:code|system|clock$))",
    ),
    (
        "remind",
        rf"(?:\S+ ){{0,4}}?(?:seconds?|minutes?|hours?|\S+-(?:second|minute|hour))(?: \w+)? timer\b|"
        rf"(?:an? )?{_ALARM}(?:$|[,.:]| (?:for|at|to|in|\d))",
    ),
    (
        "remind",
        r"(?:.* )?(?:be reminded|(?:don't|do not) (?:let (?:me|us) )?forget|wake (?:me|us)|count(?:ing)? ?down)\b",
    ),
    ("remind", rf"remember to\b|(?:.* )?(?:{_ALARM} (?:to |should )?(?:go(?:es)? off|ring)|put .* on my reminder)"),
    (
        "remind",
        r"(?:.* )?(?:(?:need|want|have|like) to (?:wake|get|be) up|(?:get me|help me (?:get|wake)) up"
        r"|be woken)\b.* (?:at|by|in) ",
    ),
    (
        "remind_if_timed",
        r"(?:alert|notify|ping|buzz|nudge|warn|time|tell|call) (?:me|us) (?:in|at|after|to|for|when|once)\b",
    ),
    ("remind_if_timed", r"ring(?: me| my phone)? (?:at|in)\b"),
    (
        "remind_if_timed",
        r"let (?:me|us) know (?:in|at|after|when|once)\b|give (?:me|us) a (?:shout|nudge)|make sure (?:i|we)\b",
    ),
    (
        "clock",
        rf"(?:(?:in|at) [^,]+?,? )?(?:{_TELL_ME},? )?(?:what {_TIME}time (?:is it|it is|do you have)|what"
        rf"(?:'s| is) the {_TIME}time"
        rf"|(?:have you (?:got )?|got )?(?:the )?{_TIME}time|what hour\b.* is it|how late is it)"
        r"(?: (?:right now|now|currently|exactly|at the moment|is))*(?:,? (?:in|on|over in) .*| \w+ time(?: ?zone)?)?$",
    ),
    (
        "clock",
        rf"(?:(?:{_DAY}(?: is)?|in \S+ \w+|\S+ \w+ from \w+),? )?(?:{_TELL_ME},? )?"
        r"(?:(?:what|which)(?:'s| is| will| would)?(?: be)? )?"
        rf"(?:the |{_DAY}'s )?{_TIME}(?:date|day|month|year)(?: of the (?:week|month))?"
        rf"(?: (?:is|it|it's|will|be|gonna|going to|are we|{_DAY}|now|what|exactly))*(?: in \S+ \w+(?: from \w+)?"
        r"| \S+ \w+ from \w+)?$",
    ),
    (
        "clock",
        r"(?:in \S+ \w+,? )?what (?:is|will|would) (?:it|today|tomorrow)(?: be)?$|what(?:'s| is) the "
        r"(?:current |full )?(?:time and date|date and time|day and date)$",
    ),
    (
        "climate",
        rf"(?:{_TELL_ME},? )?(?:(?:what(?:'s| is)|how(?:'s| is)|what) )?(?:the )?(?:room(?:'s)? |current |indoor )*"
        rf"(?:temperature|humidity|climate)(?: and (?:the )?\w+)?(?: is(?: it)?)?{_HERE}(?: is)?$"
        rf"|(?:{_TELL_ME},? )?(?:how (?:warm|hot|cold|humid|damp|dry) (?:is it|it is|is (?:the|this) room)"
        rf"|is it (?:too )?(?:warm|hot|cold|humid|damp|dry)){_HERE}$",
    ),
    (
        "agenda",
        rf"(?:{_TELL_ME},? )?(?:what(?:'s| is)|what (?:do|have) (?:i|we) (?:have|got)|"
        r"(?:is there |(?:do|have) (?:i|we) (?:have|got) )?anything"
        r"|what (?:am i|are we) doing)(?: (?:on (?:my|the|our) (?:calendar|schedule|agenda)|(?:my|the|our) "
        r"(?:schedule|agenda|plan)"
        r"|going on|on|happening|planned|coming up|due|scheduled|to do))*(?: for| on)?"
        r"(?P<x> (?:today|tonight|tomorrow.*|(?:this|next) \w+|\w+day(?: \w+)?)|(?<= on)|(?<= up)|(?<=dar)|"
        r"(?<=ule)|(?<=nda))$",
    ),
    (
        "find",
        rf"(?:.*[,.] )?(?:{_TELL_ME},? )?where(?:'s|'re| is| are| was| were) (?:the last place i (?:had|saw) )?"
        r"(?P<x>.+?)(?: (?:now|at|gone|kept|last seen))*$",
    ),
    (
        "find",
        r"(?:.* )?(?:where|when(?=.* (?:see|saw|seen) ))(?: was the last time)?"
        r" (?:did |do |have )?(?:i|we|you) (?:last )?"
        rf"(?:leave|left|put|place|keep|see|saw|seen|have|had) (?P<x>(?:{_THE}|an?) .+?)(?: last)?$",
    ),
    ("find", r"when (?:was|were) (?P<x>.+) last seen$"),
    ("find", rf"(?:.* )?where (?P<x>{_THE} .+?) (?:is|are|went|(?:might|could) be)$"),
    (
        "find",
        r"(?:.* )?(?:find(?:ing)?|locat(?:e|ing)|(?:look|search)(?:ing)? for|lost|misplaced|seen|location of"
        r"|track(?: down)?) "
        r"(?P<x>(?:my|our) .+?)(?:,.*| (?:and|for me|do you|can you|anywhere|because)\b.*)?$",
    ),
    ("find", r"(?:find|have you seen|did you see|i can't find) (?P<x>the \S+(?: \S+)?|an? \S+)$"),
    ("find", r"(?P<x>(?:my|our) .+?) (?:(?:is|are|has|have) (?:\w+ )?(?:lost|missing)|can(?:not|'t) be found)\b"),
    ("question", rf"{_TELL_ME},? (?:about |if |whether )?(?P<x>.+)"),
    (
        "question",
        rf"(?P<x>(?:(?:.*, |(?:at|in|on|for|to) )?{_WH}s?|is|are|am|was|were|do|does|did|can|have|has|should"
        r"|will)\b.+)",
    ),
)
_COMPILED = [(intent, re.compile(pattern, re.IGNORECASE)) for intent, pattern in _RULES]


def plain(text: str) -> str:
    """Without the wake word, the greeting, "could you", "please" and the closing punctuation."""
    said = _OPENING.sub("", " ".join(text.replace("’", "'").split()))
    shorter = _CLOSING.sub("", said)
    return said.rstrip(" ,.!?") if _THANKED.search(shorter) else shorter


def readings(text: str) -> list[Command]:
    """Every rule that matches, the best first. The last is always there: a question, or `other`."""
    said = plain(text)
    is_asked = text.rstrip().endswith("?")
    found = [
        Command(intent, said, (match.groupdict().get("x") or "").strip())
        for intent, pattern in _COMPILED
        if (match := pattern.match(said))
    ]
    # "Remember that time in Rome?" asks, and "Can you remember that the key is here?" tells.
    if is_asked and not re.search(rf"(?i)\b(?:{_ASKS_FOR}|please)\b", text):
        found = [command for command in found if command.intent != "remember"]
    return [*found, Command("question" if is_asked and said else "other", said, said)]
