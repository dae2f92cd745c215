"""What LaTeX's commands do to the text. The arguments of any other command are read as text."""

import re


def _each(names: str, value: str) -> dict[str, str]:
    return dict.fromkeys(names.split(), value)


PRINTS = {
    **{sign: sign for sign in "%&#_${}"},
    **_each(", thinspace", "\u2009"),
    **_each("; : > quad qquad space enspace newline linebreak hfill", " "),
    **_each("times texttimes", "×"),
    **_each("pm textpm", "±"),
    **_each("approx sim simeq textasciitilde", "≈"),
    **_each("lt ll textless", "<"),
    **_each("gt gg textgreater", ">"),
    **_each("le leq leqslant", "≤"),
    **_each("ge geq geqslant", "≥"),
    **_each("to rightarrow longrightarrow Rightarrow textrightarrow", " → "),
    **_each("mu textmu micro", "µ"),
    **_each("percent textpercent", "%"),
    "S": "§",
    "textsuperscript": "^",
    " ": " ",
    "\n": " ",
    "cdot": "·",
    "textminus": "-",
    "textendash": "–",
    "textemdash": "—",
    "textunderscore": "_",
    "textasciicircum": "^",
    "textdollar": "$",
    "textbar": "|",
    "lbrack": "[",
    "rbrack": "]",
    "chi": "χ",
    "rho": "ρ",
    "sigma": "σ",
    "alpha": "α",
    "Delta": "Δ",
    "sqrt": "√",
    "milli": "m",
    "second": "s",
}

# Their first arguments are layout or names, never text: how many.
SKIPS = {
    name: count
    for count, names in {
        1: "label vspace hspace color textcolor colorbox rowcolor cellcolor "
        "bibliographystyle pagestyle thispagestyle hypersetup geometry captionsetup "
        "scalebox rotatebox raisebox parbox cline cmidrule linespread enlargethispage Needspace "
        "needspace hyperlink hypertarget foreignlanguage documentclass codeavailability coderef",
        2: "setlength addtolength setcounter addtocounter fontsize rule resizebox multirow",
        3: "definecolor addcontentsline specialrule",
    }.items()
    for name in names.split()
} | dict.fromkeys(["addlinespace", "toprule", "midrule", "bottomrule", "hyperref", "makebox", "pagebreak"], 0)
ENVIRONMENT_SKIPS = {"minipage": 1, "subfigure": 1, "multicols": 1, "array": 1, "wrapfigure": 2, "thebibliography": 1}
TABLES = {"tabular": 1, "longtable": 1, "tblr": 1, "tabular*": 2, "tabularx": 2, "tabulary": 2, "xltabular": 2}

POINTERS = {"ref", "eqref", "autoref", "cref", "Cref", "pageref"}
BOLD = {"textbf", "bfseries", "bf", "mathbf", "boldmath"}
# These print nothing of their own: styles, sizes, layout and accents. Any other command is a symbol, read by its name.
SILENT = re.compile(
    r"math[a-z]+|text(?:bf|it|tt|rm|sf|sc|sl|up|md|normal|width|height|quote[a-z]+|backslash|asciigrave)?|emph|underline"
    r"|(?:bf|md)series|(?:it|sl|sc|up)shape|(?:rm|sf|tt)family|bf|it|em|tt|rm|sc|normalfont|selectfont|[a-z]+font"
    r"|tiny|scriptsize|footnotesize|small|normalsize|[lL]arge|LARGE|[hH]uge|(?:small|med|big)skip|centering|ragged[a-z]+"
    r"|(?:no)?indent|maketitle|appendix|(?:one|two)column|(?:new|clear)page|tableofcontents|newblock|allowbreak|sloppy"
    r"|hline|end(?:first)?head|end(?:last)?foot|[a-z]*width|arraybackslash|[fm]box|protect|relax|unskip|xspace|vfill|and"
    r"|ensuremath|operatorname|left|right|[bB]igg?[lr]?|displaystyle|bm|boldsymbol|num|si|nonumber|printbibliography"
    r"|[bcdHijkLloOrtuv]|ss|[aA][aAeE]|[oO][eE]"
)

DEFINITIONS = re.compile(
    r"(?:new|renew|provide)command|DeclareRobustCommand|(?:re)?newenvironment|[gex]?def|let",
)
HEADINGS = {"chapter": 1, "section": 1, "subsection": 2, "subsubsection": 3, "paragraph": 4}
# Printed somewhere else than where they stand, so each is a passage of its own, also in the preamble.
ASIDES = {
    **_each("title subtitle", "title"),
    **_each("caption captionof subcaption", "caption"),
    **_each("author date affiliation address", "byline"),
    **_each("abstract footnotetext marginpar thanks keywords AtBeginDocument AtEndDocument", "note"),
    **_each("fancyhead fancyfoot lhead chead rhead lfoot cfoot rfoot markboth markright", "note"),
}
CITATIONS = re.compile(r"(?:no|paren|text|auto|foot|full|super)?[cC]ite(?:[a-z]{0,8})")

# These bring in text from elsewhere, wherever they stand.
INCLUDES = re.compile(
    r"input|include|subfile|(?:sub)?import|InputIfFileExists|includepdf|includestandalone|lstinputlisting"
    r"|[vV]erbatim[iI]nput|inputminted|csv[a-zA-Z]+|pgfplotstable\w+|DTL\w+|directlua|luaexec|read|catcode"
    r"|(?:New|Renew|Provide|Declare)(?:Expandable)?Document\w+|newrobustcmd|cs[gex]?def|@namedef|ExplSyntaxOn"
)
# These compute, hide or overprint text. A preamble may use them, as long as no text does.
COMPUTES = re.compile(
    r"csname|expandafter|the|number|numexpr|dimexpr|romannumeral|arabic|[rR]oman|value|char|symbol|string|scantokens"
    r"|[a-z]*eval|pgfmath\w+|FP\w+|if(?!f$)[A-Za-z@]*|[hv]?phantom|[lrc]lap|makeatletter|@\w+|usebox|numberstringnum"
)
