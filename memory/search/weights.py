"""Every weight in the ranking, with the evaluation set that chose it.

A set's name means its first half; docs/benchmarks.md gives the results on both halves. "By hand" means that no set
chose the value, and that the tests hold its effect in place.
"""

# A passage's own score. Its keywords count 1.
COSINE = 4.0  # LoCoMo and BEAM
# A direction in which the candidates' vectors have this mean square counts half in the query's; commoner ones, less.
UNDAMPED_VARIANCE = 0.05  # LoCoMo and BEAM
# A keyword's rarity is multiplied by its weight in the text model's reading of the query, to this power.
WORD_IMPORTANCE = 0.7  # LoCoMo and BEAM
LABELS = 0.3  # by hand; a file's name, tags and place, added to the score of its text
# Each is added for a match in any case, and half as much again for the right case.
WHOLE_LITERAL, LITERAL = 4.0, 0.8  # by hand

# Context, where the best passage's own score counts 1.
# Shares of a turn's score that go to the next two turns (an answer follows its question) and to the two before.
TO_LATER, TO_EARLIER = (0.35, 0.15), (0.3, 0.1)  # LoCoMo and BEAM
FROM_CONVERSATION = 0.5  # LoCoMo and BEAM
# What a matching turn usually gains from its neighbours, given to a memory that has none so that the two compare.
WITHOUT_NEIGHBOURS = 0.3  # by hand
NAMED_SPEAKER = 0.6  # LoCoMo and BEAM
# For words of the named speaker that say "I", "my", "we" or "our".
ABOUT_THEMSELVES = 0.15  # LoCoMo and BEAM
NAMED_DATE = 0.8  # LoCoMo

# Confidence, which decides what is strong. It uses the plain cosine and plain rarities, and no context.
STRONG = 0.55  # by hand
KEYWORDS_IN_CONFIDENCE = 0.5  # by hand

# Later statements: cosines with the old memory. Talk within a project is all alike, so it takes more, and words.
NOTES, SAME_TEXT = 0.4, 0.985  # the changed facts
TALK, TALK_WITH_NO_SHARED_WORD = 0.5, 0.7  # the coding conversations
ASKED_ABOUT = 0.25  # the fortnight; where the question names something that both of them name
# How far a later statement may be behind the nearest one, seen from the old memory and seen from the new.
BEHIND_THE_BEST = 0.12  # by hand
# For it to lead: its confidence as a share of the old one's, if it is not near that and if it is.
NEARLY_AS_GOOD, GOOD_ENOUGH = 0.8, 0.5  # the changed facts
PARALLEL = 0.4  # the changed facts; the share of words in which two look-alikes agree

# Pictures. One that is plainly of something else is a poor answer even at a fair logit, and a cluttered one that fits
# no word well can be right at a low one. So a share of the picture's best everyday word counts against the query.
COMPETITOR_IN_CONFIDENCE, STRONG_CONTRAST = 0.5, -2.7  # the object classes
COMPETITOR_IN_RANK, USUAL_COMPETITOR = 0.3, -2.7  # the captioned photographs
# Confidence for each unit of contrast. It falls fast below strong, so that unrelated pictures rank below a weak note.
SLOPE_ABOVE, SLOPE_BELOW = 0.04, 0.08  # by hand
# For one picture against another: the cosine of two that are much alike, and confidence for each unit of cosine.
STRONG_LIKENESS, LIKENESS_SLOPE = 0.72, 1.5  # by hand
