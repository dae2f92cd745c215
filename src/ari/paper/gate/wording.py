"""The English by which a sentence says what a number is. No word here belongs to one field."""

import re


def _words(alternatives: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{alternatives})(?!\w)", re.IGNORECASE)


def _ending(alternatives: str) -> re.Pattern[str]:
    return re.compile(rf"(?:{alternatives})\s*$", re.IGNORECASE)


def _start(alternatives: str) -> re.Pattern[str]:
    return re.compile(rf"\s*(?:{alternatives})", re.IGNORECASE)


# Whose number it is.
_THING = r"method|approach|solver|solution|model|implementation|candidate|algorithm|program|code|version|configuration"
BASELINE = rf"baseline|(?:original|provided|initial|unmodified|starting|unchanged) (?:{_THING})"
CANDIDATE = (
    rf"(?<!second[ -])(?<!next[ -])(?<!at )(?<!\bin the )best(?![- ](?:known|first|practice|case|of))(?: (?:{_THING}))?"
    rf"|winner|ours|(?:our|proposed|winning|selected|final|optimi[sz]ed|improved|new) (?:{_THING})"
    r"|the candidate(?! (?:that|which|with|in which|C\d))"
)
OBJECT = _ending(
    r"(?:\b(?:than|over|from|against|versus|vs\.?|beat(?:s|en|ing)?|outperform\w*|surpass\w*|exceed\w*|unlike|like|minus"
    r"|(?:compared|comparison|relative|respect) (?:with|to)|improv\w+ (?:up)?on|(?:child|ablation|variant) of|below|above"
    r"|behind|ahead of|as \w+ as|times)|\s[-–]|×)(?: (?:that|those) of| for| with| in| under)?(?: the)?"
)
OWNS_NEXT = re.compile(
    r"(?:'s)?(?: (?:mean|value|score|result|average|@))*(?: of| at| was| is)?\s*[(:=]?\s*", re.IGNORECASE
)
OWNED_BY_NEXT = re.compile(r"[\s)\]]*(?:(?:for|of|with|in|by|under|on|from) (?:the )?|(\())?", re.IGNORECASE)
CLAUSE_BREAK = re.compile(r"[;—]|, | - |\b(?:and|but|while|whereas|which|although|though|because|so|before|then)\b")
WE = _words(rf"we|our|this (?:work|paper|change|{_THING})|the (?:change|method|approach|results?)")

# When it was measured.
CONFIRMED = _words(
    r"(?<!not )(?<!before )(?<!never )(?<!not been )(?<!not be )"
    r"(?:confirm(?:ed|s|ation|atory)?|re-?measur\w+|re-?runs?|fresh seeds|held-out|paired|on average|verified|replicat\w+)"
)
SEARCHED = _words(r"search(?:'s)?|unconfirmed|not (?:been |be )?confirmed|before confirmation|measured once|single \w+")
IN_SEARCH = _words(r"(?:in|during|within) (?:the )?search|search(?:'s|-time)? (?:value|measure|score|result|gain)\w*")
SUMMARY_SECTION = re.compile(r"abstract|conclu|summary")

# Which way it points.
DIRECTIONS = {
    "lower": _words(
        r"f[ae]ll(?:s|en|ing)?|drop(?:s|ped|ping)?|reduc\w+|decreas\w+|declin\w+|lower(?:s|ed|ing)?|less|fewer|smaller"
        r"|short(?:er|en\w*)|cut(?:s|ting)?|below|sav(?:es?|ed|ings?)|shr[aiu]nk\w*|halv\w+|(?:went|goes|is|was) down"
    ),
    "higher": _words(
        r"r[io]se[sn]?|rising|increas\w+|higher|more(?! \w+(?:ent|ate|ive|ly)\b)|larger|greater|bigger|longer|above"
        r"|gr[eo]w(?:s|n|th|ing)?|rais(?:e[sd]?|ing)|climb\w*|doubl(?:e[sd]|ing)|tripl(?:e[sd]|ing)|(?:went|goes) up"
    ),
    "better": _words(r"improv\w+|better|gain(?:s|ed)?|outperform\w*|beat(?:s|ing)?|superior|surpass\w*|advantage"),
    "worse": _words(r"worse\w*|degrad\w+|regress(?:ed|es)|deteriorat\w+|inferior|underperform\w*"),
    "faster": _words(r"faster|quicker|speed-?ups?|(?:speeds?|sped) up|accelerat\w+|as fast"),
    "slower": _words(r"slower|slow-?downs?|slow(?:s|ed)|as slow"),
}
NO_DIRECTION = _words(
    r"(?:lower|higher|smaller|larger|less|more)(?: \w+){0,3} (?:is|are|being) better|(?:lower|upper) (?:bound|end|limit)"
    r"|(?:see|shown|table|figure|described|listed) (?:below|above)|no longer"
)
COMPARES = _words(r"differ\w*|gap|margin|change|delta|Δ|contrast|effect|minus")
MAGNITUDE = _words(r"differ(?:s|ed)? by|gap|margin|absolute|magnitude|apart|within")
FACTOR = _words(r"speed-?up|slow-?down|factor|ratio")
SPREAD = _words(r"rang\w+|var(?:y|ies|ied|ying)|span\w*|spread")
INTERVAL = _words(r"CIs?|intervals?|bounds?")
LEVEL = _start(
    r"(?:(?:paired|joint|two-sided|simultaneous|bootstrap|Student|t)[ -])*(?:CIs?\b|confidence|intervals?\b)"
)

# How exactly it is meant.
ABOUT = _ending(r"\b(?:about|around|roughly|approximately|approx\.|nearly|almost|some|close to)|≈")
OVER = _ending(r"\b(?:(?<!no )(?:more|greater) than|over|at least)|>")
UNDER = _ending(r"\b(?:(?<!no )less than|under|below|at most|up to|within|no more than)|<")

# Whether it is offered as a result.
_FILLER = r"of|was|is|were|to|by|at|an?|the|only|just|about|around|roughly|nearly|over|under|below|above|mean|from|than"
REPORTS = _ending(
    r"(?:@|\b(?:achiev\w+|reach\w*|scor\w+|attain\w*|obtain\w*|measured|yield\w*|took|takes|gave|result\w*|differ\w+"
    r"|record(?:s|ed)|finish\w* in|r[au]ns? in|(?:§ )(?:was|is|had|has|got|gets|needs|needed|at)))"
    rf"(?: (?:of|for) (?:the )?§)?(?:[\s:=(≈<>]+(?:{_FILLER})\b){{0,4}}[\s:=(≈<>]*"
)
GOAL_WORDS = _words(r"goal|target|threshold|tolerance|limit\w*|budget|requir\w+|constraint|must|aims?|ask\w*|timeout")
FUNCTION_WORD = _words(
    r"and|or|but|to|for|in|on|of|with|by|at|as|is|was|were|are|from|than|that|which|while|when|after|against|versus|vs"
    r"|compared|over|under|the|a|an|instead|rather|respectively|overall|here|using|across|whereas|before|so|if|it|we"
)
LABEL = _ending(
    r"§|#|\b(?:(?:sub)?sec(?:tion)?|fig(?:ure)?|tab(?:le)?|eq(?:uation|n)?|appendix|chapter|theorem|lemma|algorithm|step"
    r"|line|page|pp?|vol|no|version|listing|item|phase|stage|round|depth|seed|status|definition|node|candidate|BY|GPL)s?\.?"
    r"(?: \(?[\d.]+\)?(?:,| and| to|-+|–))?(?: \(| )"
)
# Quantities that a paper might claim to have measured when it has not.
QUANTITIES = _words(
    r"accuracy|precision|recall|F1|AUC|throughput|memory|energy|power|bandwidth|perplexity|success rate"
)
STATISTIC = _ending(
    r"(?:(?<![\w-])(?P<letter>[ptzdrFUW]|R\^?2|χ\^?2|[ρσ])\s*(?:\([\d, ]*\))?\s*[=<>≈]+|\b(?:p[- ]?values?|Cohen's d"
    r"|effect size|standard (?:deviation|error)|std|s\.?d|s\.?e\.?m?|variance|correlation(?: coefficient)?|median"
    rf"|[tzF][- ](?:statistic|score))\.?)(?:[\s:=(≈<>]+(?:{_FILLER}|less)\b){{0,4}}[\s:=(≈<>]*"
)
TESTS = _words(
    r"Wilcoxon|Mann\W+Whitney|ANOVA|Kruskal\W+Wallis|McNemar|Kolmogorov\W+Smirnov|(?:chi-squared?|permutation) test"
)
COUNTED = {
    "candidates": r"candidates|variants|configurations|attempts|nodes|experiments",
    "repeats": r"pairs|seeds|re-?runs|runs|repeats|repetitions|replicat\w+s|trials|re-?measurements",
    "cores": r"cores?|CPUs|processors",
}
TOTAL = _words(r"tried|explor\w+|evaluat\w+|total|in all|search\w*|generat\w+|out of|tested|examined|considered")

# Whether a sentence asserts what it says.
NEGATION = _words(r"no|not|never|neither|nor|none|nothing|cannot|\w+n't|without|fail\w*|unable|lack\w*|absence|non")
HEDGE = _words(
    r"may|might|could|would|should|can|will|whether|if|unless|aim\w*|goal|hypothes\w+|expect\w*|intend\w*|tr(?:y|ied|ying)"
    r"|attempt\w*|s(?:eek|ought)\w*|hop\w+|ask\w*|apparent\w*|appear\w*|seem\w*|possib\w+|potential\w*|future|idea|any"
    r"|unconfirmed|untested|meant|designed|only (?:when|after)|counts? as|claim\w*"
)
SIGNIFICANT = _words(r"(?:statistically )?significan(?:t|tly|ce)(?! (?:digits?|figures?|level|threshold))")
NULL_RESULT = _words(
    r"no (?:\w+ ){0,2}(?:gain|improvement|difference)|not (?:statistically )?significant|indistinguishable"
    r"|(?:not|fail\w* to) (?:improve|outperform|beat)|(?:not|no) better|unconfirmed"
)
ZERO = re.compile(
    r"\b(?:interval|CI)\b.{0,60}?\b(?:(exclud\w+)|includ\w+|contain\w*|span\w*|cross\w*) (?:zero|0(?![.\d]))"
)
UNTESTED = _words(
    r"untested|unverified|not (?:been |be )?(?:tested|measured|verified|evaluated)|no (?:evidence|measurement)"
)
