"""The English by which a sentence says what a number is. The patterns are for text in which names are masked."""

import re

FIRST_METRIC, FIRST_HOLDER, LAST_HOLDER = 0x20000, 0x22000, 0x2A6D0
METRIC = f"[{chr(FIRST_METRIC)}-{chr(FIRST_HOLDER - 1)}]++"
HOLDER = f"[{chr(FIRST_HOLDER)}-{chr(LAST_HOLDER)}]++"


def _words(alternatives: str) -> re.Pattern[str]:
    return re.compile(rf"(?<!\w)(?:{alternatives})(?!\w)", re.IGNORECASE)


def _ending(alternatives: str) -> re.Pattern[str]:
    return re.compile(rf"(?:{alternatives})\s*$", re.IGNORECASE)


def _pattern(alternatives: str) -> re.Pattern[str]:
    return re.compile(alternatives, re.IGNORECASE)


FUNCTION_WORD = _words(
    r"and|or|but|to|for|in|on|of|with|by|at|as|is|was|were|are|from|than|that|which|while|when|after|against|versus|vs"
    r"|compared|over|under|the|an?|instead|rather|respectively|overall|here|using|across|whereas|before|so|if|it|we"
    r"|units?|points?"
)
COMMON = _words(r"time|mean|score|value|error|rate|size|with|without|high|only|none|base|best|both|each|test|first")
CLAUSE_BREAK = re.compile(r"[;—]|, | - |\b(?:and|but|while|whereas|which|although|though|because|so|before|then)\b")

# Whose number it is. The first three are for text that is not yet masked.
_THING = r"method|approach|solver|solution|model|implementation|candidate|algorithm|program|code|version|configuration"
BASELINE = rf"baseline|(?:original|provided|initial|unmodified|starting|unchanged) (?:{_THING})(?!s)"
CANDIDATE = (
    rf"(?<!second[ -])(?<!next[ -])(?<!third[ -])(?<!\bat )(?<!previous )(?<!earlier )(?<!then[ -])"
    rf"best(?![- ](?:known|first|practice|case|of|so far|ablation|other))(?: (?:{_THING}))?"
    rf"|winner|ours|(?:our|proposed|winning|selected|final|optimi[sz]ed|improved|presented) (?:{_THING})(?!s)"
    r"|the candidate(?!s| (?:that|which|with|in which|C?\d+\b(?!\.\d)))"
)
NUMBERED = r"(?:(?-i:C)|cfg|(?<!the )(?:candidate|node) )\d{1,6}"
OBJECT = _ending(
    r"(?:\b(?:than|over|from|against|versus|vs\.?|beat(?:s|en|ing)?|outperform\w*|surpass\w*|exceed\w*|(?:un)?like"
    r"|minus|(?:compared|comparison|relative|respect) (?:with|to)|(?:improv|buil)\w+ (?:up)?on|below|above|behind"
    r"|(?:child|ablation|variant|ahead) of|as \w+ as|times)|\s[-–]|×)"
    r"(?: (?:that|those) of| for| with| in| under)?(?: the)?"
)
OWNS_NEXT = _pattern(rf"(?:'s)?(?: (?:mean|value|score|result|average|{METRIC}))*(?: of| at| was| is)?\s*[(:=]?\s*")
OWNED_BY_NEXT = _pattern(r"[\s)\]]*(?:(?:for|of|with|in|by|under|on|from) (?:the )?|(\())?")
ANOTHER = _words(r"against|versus|vs|compared|than|parent|child|others?|ablation|variant|without|remov\w+|earlier|next")
OPPOSED = _pattern(r"\s*(?:against|versus|vs\.?|compared (?:with|to)) \W?\d")
WE = _words(rf"we|our|this (?:work|paper|change|{_THING})|the (?:change|method|approach|results?)")
PRONOUN = _pattern(r"\W*(?:\w+,? )?(?:it|its|they|this)\b(?! (?:is|was) \w+ (?:to|that)\b)")
WE_ACHIEVE = _words(r"we (?:\w+ )?(?:achiev|reach|obtain|reduc|improv|measur|cut|get)\w*")

# When it was measured.
CONFIRMED = _words(
    r"(?<!not )(?<!before )(?<!never )(?<!not been )(?<!not be )(?<!unlike the )"
    r"(?:confirm(?:ed|ation|atory)|re-?measur\w+|re-?runs?|fresh \w+|held-out|paired|verified|after the search"
    r"|measured again)"
)
AS_CONFIRMED = _pattern(r"^\D*, (?:as|which) [\w -]{0,30}confirm")
SEARCHED = _words(
    r"(?<!after the )(?<!local )(?<!automated )search(?:'s)?|unconfirmed|not (?:been |be )?confirmed"
    r"|before confirmation|measured once|single (?:run|measurement|seed)s?"
)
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
    "faster": _words(r"faster|quicker|speed-?ups?|(?:speeds?|sped) up|accelerat\w+|as fast|more (?:quick|rapid)ly"),
    "slower": _words(r"slower|slow-?downs?|slow(?:s|ed)|as slow|more slowly"),
}
SUPERLATIVES = {
    **dict.fromkeys(["lowest", "smallest", "shortest", "fewest"], "lower"),
    **dict.fromkeys(["highest", "largest", "longest", "greatest"], "higher"),
    **{"fastest": "faster", "quickest": "faster", "slowest": "slower", "worst": "worse"},
}
# Only a clause that ranks one holder among all: "the fastest of the ablations" and "so far" leave some out.
RANKS_FIRST = _pattern(
    rf"\s*(?:(?:of all(?: \w+)?|overall|in the search),? )?(?:the )?{HOLDER}(?: (?!not|never)\w+){{1,2}} the "
    rf"(?P<word>{'|'.join(SUPERLATIVES)})(?: (?:mean )?(?P<noun>(?!overall)\w+))?"
    r"(?: overall| in the search| of all| of the (?P<among>\w+))?\W*"
)
THING = _words(_THING)
# "Shorter paths" speaks of a metric named `path_length`.
DIMENSIONS = {"short": "length", "long": "length", "small": "size", "large": "size", "few": "count", "more": "count"}
PREFERENCE = _words(r"(?:(lower|smaller|less)|higher|larger|more)(?: \w+){0,3} (?:is|are|being) better")
NO_DIRECTION = _words(
    rf"{PREFERENCE.pattern}|(?:lower|upper) (?:bound|end|limit|panel)|no longer|falls? (?:within|inside|outside|short)"
    r"|(?:see|shown|table|figure|described|listed|out) (?:below|above)"
)
COMPARES = _words(r"differ\w*|gap|margin|change|delta|Δ|contrast|effect|minus")
MAGNITUDE = _words(r"by(?= $)|gap|margin|absolute|magnitude|apart|within")
FACTOR = _words(r"speed-?up|slow-?down|factor|ratio")
SPREAD = _words(r"rang\w+|var(?:y|ies|ied|ying)|span\w*|spread")
INTERVAL = _words(r"CIs?|intervals?|bounds?|confidence")
LEVEL = _pattern(r"\s*(?:(?:paired|joint|two-sided|simultaneous|bootstrap|Student|t)[ -])*(?:CIs?\b|confid|interval)")

# How exactly it is meant.
ABOUT = _ending(r"\b(?:about|around|roughly|approximately|approx\.|nearly|almost|some|close to)|≈")
OVER = _ending(r"\b(?:(?<!no )(?:more|greater) than|(?:by|of|is|was|an?|well|just) over|at least)|>")
UNDER = _ending(r"\b(?:(?<!no )less than|under|below|at most|up to|within|no more than)|<")

# Whether it is offered as a result.
# The quantities that a paper is apt to claim without having measured them.
QUANTITIES = _words(r"accuracy|precision|recall|F1|AUC|throughput|memory|energy|bandwidth|perplexity|success rate")
_LINK = (
    r"(?:[\s:=(≈<>]+(?:of|was|is|were|to|by|at|an?|the|only|just|about|around|roughly|nearly|over|under|below|above"
    r"|mean|from|less|than)\b){0,4}[\s:=(≈<>]*"
)
REPORTS = _ending(
    rf"(?<!\w)(?:{METRIC}|{QUANTITIES.pattern}|achiev\w+|reach\w*|scor\w+|attain\w*|obtain\w*|measured|yield\w*|took"
    rf"|takes|gave|result\w*|differ\w+|record(?:s|ed)|finish\w* in|r[au]ns? in"
    rf"|{HOLDER} (?:was|is|had|has|got|gets|needs|needed|at))(?: (?:of|for) (?:the )?{HOLDER})?{_LINK}"
)
NAMES_RESULT = _pattern(rf" (?:{METRIC}|{QUANTITIES.pattern})")
MULTIPLE_OF = _pattern(r" (?:as (?:fast|slow|good|long|high|low|large|accurate|quick)|\w+er than|faster|slower|better)")
TIME = _words(r"(?:(?:run(?:ning)?|wall(?:-clock)?|execution|CPU)[ -]?)?time|speed|latency")
_MEASURE = rf"(?:{METRIC}|(?P<quantity>{TIME.pattern}|{QUANTITIES.pattern}|cost|error|loss)|performance|score)"
SHARE_OF = _pattern(rf"(?: of)?(?: the| its)?(?: \w+'s| mean)? (?:\w+er )?{_MEASURE}(?!\w)")
MEASURE_CHANGED = _ending(rf"(?<!\w){_MEASURE}(?: \w+){{0,2}} (?:by |in |to )?")
DECLARED_UNIT = _pattern(
    rf"(?<!\w)(?:{METRIC}|times|timings|values|results)(?: in (?:the )?\w+(?: §)?)? (?:is|are)"
    r"(?: given| reported| shown| listed)? in (\w+)"
)
STIPULATED = _words(r"goal|target|threshold|tolerance|limit\w*|budget|requir\w+|constraint|must|aims?|ask\w*|timeout")
# "The share of forecasts whose error is at most …": the bound that follows says what is counted.
DEFINES = _words(r"(?:percentage|share|fraction|proportion|number) of (?:[\w-]+ ){1,3}(?:whose|that|which|with|within)")
LABEL = _ending(
    r"§|#|\b(?:(?:sub)?sec(?:tion)?|fig(?:ure)?|tab(?:le)?|eq(?:uation|n)?|appendix|chapter|theorem|lemma|algorithm"
    r"|step|line|page|pp?|vol|no|version|listing|item|phase|stage|round|depth|seed|status|definition|BY|GPL)s?\.?"
    r"(?: \(?[\d.]+\)?(?:,| and| to|-+|–))?(?: \(| )"
)
STATISTIC = _ending(
    r"(?:(?<![\w-])(?P<letter>[ptzdrFUW]|R\^?2|χ\^?2|[ρσ])\s*(?:\([\d, ]*\))?\s*[=<>≈]+|\b(?P<name>p[- ]?values?"
    r"|Cohen's d|effect size|standard (?:deviation|error)|std|s\.?d|s\.?e\.?m?|variance|correlation|median"
    rf"|[tzF][- ](?:statistic|score))(?:\.| coefficient| {METRIC})?){_LINK}"
)
DEVIATION = _words(r"standard (?:deviation|error)s?|s\.?d|std")
TESTS = _words(r"Wilcoxon|Whitney|ANOVA|Kruskal\W+Wallis|McNemar|Smirnov|(?:chi-squared?|permutation) test")
_WHICH = r"[ -](?:(?:fresh|paired|independent|random|new|different|valid|distinct|further|CPU|processor),? ){0,2}"
_REPEATS = r"pairs|seeds|re-?runs|runs|repeats|repetitions|replicat\w+s|trials"
_CASES = r"instances|data[ -]?sets|benchmarks|(?<=test )(?:cases|problems)"
_ADJECTIVES = rf"(?:(?!{FUNCTION_WORD.pattern}|per )[\w-]+(?<!s),? ){{0,2}}"
COUNTED = {
    "failed": _pattern(r"(?: \w+)? (?:failed|crashed)"),
    "wins": _pattern(rf" wins\b|(?: (?:out )?of (?:the |all )?|/)[\w,]+ {_ADJECTIVES}(?:{_REPEATS}|{_CASES})\b"),
    "candidates": _pattern(rf"{_WHICH}(?:candidates|variants|configurations|attempts|nodes|experiments)\b"),
    "repeats": _pattern(rf"{_WHICH}(?P<noun>{_REPEATS})\b"),
    "cases": _pattern(rf" {_ADJECTIVES}(?P<noun>{_CASES})\b"),
    "cores": _pattern(rf"{_WHICH}(?:cores?|CPUs|processors)\b"),
}
# Of some among the things that the goal counts: before the number, after its noun, and what says otherwise.
SOME = _ending(r"(?:^|[,;:]|\b(?:and|only|other|another|remaining|first|last|inner|outer|\w{3,}est))")
WHICH_ONES = _pattern(r" (?:that|which|along|near|around|touch\w*|(?:on|at) (?:the|its|each))\b")
ALL = _ending(r"\b(?:all|for|with|(?:instances?|problems?|tasks?) \w+|we \w+)")
WINS = _ending(r"\b(?:wins?|won)(?: on| in)?(?: all)?")
SAMPLE_SIZE = re.compile(r"\b[nN] ?= ?$")
SEARCH_TRIED = _ending(r"\b(?:we|search)(?: \w+)? (?:tried|explored|evaluated|generated|tested)(?: a total of)?")
NONE_FAILED = _words(
    r"(?:no|none of the(?: \w+)?) candidates? (?:failed|crashed)(?! \w)"
    r"|(?:all(?: the)?|every) candidates? (?:succeeded|(?:was|were) valid|ran successfully)(?! \w)"
)
TOTAL = _words(r"tried|explor\w+|evaluat\w+|total|in all|generat\w+|out of|tested|examined|considered")

# Whether a sentence asserts what it says, and what it says of the verdict.
NEGATION = _words(r"no|not|never|neither|nor|none|nothing|cannot|\w+n't|without|fail\w*|unable|lack\w*|absence|non")
HEDGE = _words(
    r"may|might|could|would|should|can|will|whether|if|unless|aim\w*|goal|hypothes\w+|expect\w*|intend\w*|hop\w+"
    r"|tr(?:y|ied|ying)|attempt\w*|s(?:eek|ought)\w*|ask\w*|apparent\w*|appear\w*|seem\w*|look\w*|possib\w+|potential\w*"
    r"|future|idea|any|unconfirmed|untested|meant|designed|only (?:when|after)|counts? as|claim\w*|search(?:ed)? for"
)
GAIN = _words(r"improvements?|gains?|speed-?ups?|advantage|reductions?")
SHOWN = _words(
    r"(?:confirm|show|demonstrat|achiev|yield|deliver|find|obtain|observ|giv|hold)\w*|found|gave|real|clear|detectable"
    r"|there (?:was|is)|ha[sd] an?"
)
IS_CONFIRMED = _words(r"the results? (?:is|was|are|were) (?:\w+ly )?confirmed")
RETRACTED = _pattern(
    r"unconfirmed|\b(?:but|yet|however)\b.*\bno|\bnot (?:\w+ )?(?:confirm|significant)|vanish|disappear"
)
IN_GENERAL = _words(r"must|why|how|open|needs?|requires?")
DESCRIBES = _pattern(r"(?<!\w)(?:\d|mean|estimate|slight|nominal|marginal|numerical)")
EVERY = _words(r"all|every|each|both")
SIGNIFICANT = _words(r"(?:statistically )?significan(?:t|tly|ce)(?! (?:digits?|figures?|level|threshold))")
NULL_RESULT = _words(
    r"no (?:\w+ ){0,2}(?:gain|improvement|difference)|not (?:statistically )?significant|indistinguishable"
    r"|(?:not|fail\w* to) (?:improve|outperform|beat)|(?:not|no) better|cannot be told from zero"
    r"|(?:result|gain|improvement) (?:is|was|remains) (?:un|not )confirmed"
)
ZERO = _pattern(r"\b(?:interval|CI)\b.{0,60}?\b(?:(exclud)|includ|contain|span|cross)\w* (?:zero|0(?![.\d]))")
UNTESTED = _words(r"untested|unverified|not (?:been |be )?(?:tested|measured|verified|evaluated)|no evidence")
_AUTHOR, _YEAR = r"([A-Z][a-z]+)(?: (?:and|&) [A-Z]\w+)?", r"(?:19\d|20[0-3])\d"
TYPED_CITATION = re.compile(rf"\b{_AUTHOR} (?:et al\b|\({_YEAR}\))|\({_AUTHOR}, {_YEAR}\)| \[\d{{1,3}}\]")
