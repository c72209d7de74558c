"""The English turns of phrase by which the rules know a sentence's job."""

import re

from memory.text.words import terms


def _any(*patterns: str) -> re.Pattern[str]:
    """As whole words, with either apostrophe."""
    return re.compile(rf"\b(?:{'|'.join(patterns)})(?!\w)".replace("'", "['’]"), re.IGNORECASE)


OWNER_DECIDES = _any(
    r"let'?s (?:just |not )?(?:use|go|stick|keep|stay|switch|drop|move|standardi[sz]e|call|make|do|skip|store|put)",
    r"(?:go|going|stick|sticking|stay|staying) (?:with|on)(?= \w)|we(?:'ll| will| should| are going to) \w+",
    r"we(?:'re| are) (?:not )?(?:using|dropping|moving|switching|keeping|going|staying)",
    r"(?:we|I)(?:'ve| have)? (?:decided|chose|chosen|agreed|picked|settled)|decision|the rule is|as a rule",
    r"from now on|going forward|I(?:'d)? (?:prefer|rather)|switch (?:\w+ )?to|instead|rather than",
    r"(?:^|(?<=[,:;] )|(?<=and )|(?<=but )|(?<=please )|(?<=just ))(?:always|never|don'?t(?! know| see| think| get"
    r"| understand| worry| like)|do not|use|keep|no more)(?= \w)",
    r"must(?: not| never)?|(?:has|have|needs?) to (?:stay|remain)",
)
CLAUDE_DECIDES = _any(
    r"chose|chosen|decided|decision|opted|settled on|went (?:with|for)|(?:go|going|sticking|staying) with",
    r"(?:I|we)(?:'ve| have)? (?:picked|kept|used|stuck)|(?:I|we)(?:'ll| will) (?:use|keep|stick|store)",
    r"switched (?:\S+ ){0,4}to|instead of|rather than|in favou?r of|deliberately|on purpose|intentionally",
)
PROPOSES = _any(
    r"recommend\w*|suggest\w*|propose|I(?:'d| would) \w+|my (?:pick|choice|vote|preference)|lean\w*",
    r"(?:best|better|simplest|safest|cleanest|right) (?:option|choice|fit|approach|way|fix|tool)|we (?:could|should)",
)
AGREES = re.compile(
    r"\W*(?:yes|yep|yeah|yup|ok(?:ay)?|sure|agreed?|fine|sounds good|makes sense|go ahead|go for it|do (?:it|that)"
    r"|please do|lgtm|perfect|great|let['’]?s do (?:it|that))\b(?!\W+(?:but|no|not|wait)\b)",
    re.IGNORECASE,
)
PICKS = re.compile(
    r"\b(?:the (first|second|third|fourth)(?: one| option|\W*$)|option ([1-4a-d])\b)|^\W*([1-4a-d])(?:[.,)!]|\s*$)",
    re.IGNORECASE,
)
COMPLAINS = _any(
    r"bug\w*|fix\w*|broke\w*|break(?:s|ing)|crash\w*|fail\w*|\w*errors?|\w*exception|traceback|panic\w*|segfault\w*",
    r"wrong\w*|incorrect\w*|flaky|hang(?:s|ing)?|freez\w+|stuck|leak\w*|regress\w*|deadlock\w*|times? out|timeouts?",
    r"(?:does|do|is|are|did|wo|ca)n'?t (?:\w+ )?(?:work|load|start|show|build|open|run|save|connect|log)\w*",
    r"not (?:work|load|show)\w*|stopped|no longer|twice|duplicat\w+|missing|disappear\w*|slow\w*|off by|[45]0\d|is red",
)
FIXED = _any(r"fixed|fixes|the fix|fix(?=:)|resolved|corrected|repaired|patched")
DIAGNOSED = _any(r"root cause|culprit|caused by|(?:problem|issue|bug|cause) was")
CAUSE = _any(
    r"root cause|caused?|culprit|(?:problem|issue|bug|reason|failure|error|crash|leak) (?:was|is|came|comes)",
    r"(?:was|were|is|are) (?:missing|never|not|being|still)|due to|because",
    r"which (?:\w+s|meant|made)|so (?:it|the|every)",
)
FINDS = _any(
    r"turns out|turned out|(?:I )?found (?:it|that|the)|discovered|root cause|culprit|it seems that|apparently",
    r"the (?:reason|cause|problem|issue|catch|bottleneck) (?:was|is)|note that|worth (?:knowing|noting)|gotcha",
    r"be aware|heads[- ]up|undocumented|caused by",
)
ASKS_WHY = _any(r"why|how come|investigate|find out|figure out|diagnose|what(?:'s| is) (?:causing|wrong|going on)")
ACTED = _any(
    r"now|added|created|implemented|wrote|built|introduced|set up|replaced|changed|updated|removed|deleted|moved",
    r"renamed|split|extracted|merged|converted|migrated|rewrote|refactored|made|granted|bumped|upgraded|pinned",
    r"switched|wrapped|raised|lowered|increased|reduced|enabled|disabled|configured|installed|reverted|fixed",
)
REFACTORS = _any(r"refactor\w*|renam\w+|split|extract\w*|tid(?:y|ied)|clean(?:ed)? ?up|simplif\w+|reorgani[sz]\w+")
BUILDS = _any(r"add(?:ed|s)?|implement\w*|creat\w+|buil[dt]|introduc\w+|support|new|write|wrote|set up")
LEAVES_OPEN = _any(
    r"still (?:needs?|has to|have to|fails?|failing|open|missing|to)|not yet|yet(?=\W*$)|todo|next steps?|follow-up",
    r"remain(?:s|ing)|(?:have|did|could)n'?t (?:\w+ed|run|test|add|get|verify)|left (?:open|to do|for)|tomorrow",
    r"you(?:'ll| will)? (?:still )?need to|untested|blocked|(?:for|until) later|next time",
)
# Talk about the work, which says nothing of its result.
PATTER = re.compile(
    r"\W*(?:(?:now|first|next|ok(?:ay)?),? )?(?:let me|let['’]s (?:look|see|check|start)"
    r"|I['’]ll (?:look|check|read|start|search|run|take)|I['’]m going to|looking at|here['’]s|here is|here are"
    r"|sorry|you['’]re (?:absolutely )?right"
    r"|(?:good|great) (?:catch|question)|all (?:\d+ )?tests|(?:the )?tests (?:all )?pass|let me know)\b",
    re.IGNORECASE,
)
# A question, or a look back.
INQUIRES = re.compile(
    r"[?？؟](?![\w.])|^\W*(?:wh(?:at|en|ere|ich|o|om|ose|y)|how|did|was|were)\b"
    r"|\b(?:remember|recall|remind me|last (?:time|week|month|year)|earlier|previously|ago|yesterday|we (?:did|had)"
    r"|discussed|talked|same (?:as|way)|(?:other|another|previous) (?:project|repo\w*))\b",
    re.IGNORECASE,
)
# Commands that leave something behind.
LASTING_COMMAND = re.compile(
    r"\b(?:git (?:commit|merge|rebase|revert|tag|push|cherry-pick)|(?:npm|pnpm|yarn|uv|pip|cargo|poetry|go|apt|brew)"
    r" (?:install|add|remove|uninstall|get|publish) +[^\s&|;-]|terraform apply|helm (?:install|upgrade)"
    r"|kubectl (?:apply|rollout|delete|scale|set)|gh (?:pr|release) (?:create|merge)"
    r"|sed -i|systemctl (?:restart|enable))|\s(?:deploy|migrate)\b"
)
# The words of steering a coding assistant, which say nothing of what a prompt is about.
STEERING = frozenset(
    terms(
        """yes yeah yep ok okay sure please thanks thank great good nice fine cool perfect sounds looks right wrong
        go ahead continue proceed carry keep stop wait try again retry now next last first one done let lets get got
        start started run rerun test build lint check commit push pull merge fix undo revert change changes work make
        add remove update use take look see show tell explain mean need want think like know still fail pass error
        message code file thing something everything ask hello hi hey morning evening"""
    )
)
