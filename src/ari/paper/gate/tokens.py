"""LaTeX as a stream of tokens, with the paper's own macros expanded."""

import re
import unicodedata
from dataclasses import dataclass
from typing import NamedTuple

MAX_CHARACTERS = 1_000_000
_STEPS_PER_TOKEN = 20  # Reading is linear in the source, however its macros nest or recurse.

_VERBATIM = r"verbatim\*?|Verbatim|lstlisting|minted|comment"
_TOKEN = re.compile(
    rf"""(?P<listing>\\begin\s*\{{(?P<environment>{_VERBATIM})\}}(?P<lines>.*?)(?:\\end\{{(?P=environment)\}}|\Z))
    | (?P<verb>\\(?:verb\*?|lstinline)(?P<fence>[^\w\s{{\[])(?P<inline>[^\n]*?)(?:(?P=fence)|(?=\n)|\Z))
    | (?P<link>\\(?:url|href|nolinkurl)\{{[^{{}}\n]*\}})
    | (?P<command>\\(?:[A-Za-z@]+|.))
    | (?P<comment>%[^\n]*)
    | (?P<paragraph>\n(?:[ \t]*\n)+)
    | (?P<space>[ \t\n])
    | (?P<parameter>\#[1-9])
    | (?P<text>⁻[⁰¹²³⁴-⁹]+|[^\W_]+|\^\^|.)""",
    re.VERBOSE | re.DOTALL,
)
_SUPERSCRIPTS = re.compile("[⁻⁺⁰¹²³⁴-⁹]+")
_LOOKALIKES = str.maketrans("−‑‐μ’", "---µ'")


class Unreadable(Exception):
    """The rest of the paper cannot be read."""


class Token(NamedTuple):
    kind: str  # A group of `_TOKEN`, or a mark of the reader's.
    text: str
    line: int

    def is_sign(self, sign: str) -> bool:
        return self.kind == "text" and self.text == sign


@dataclass(frozen=True)
class Macro:
    arguments: int
    body: list[Token]
    default: list[Token] | None = None  # Makes the first argument optional.


def tokenize(source: str, line: int = 1) -> tuple[list[Token], dict[int, str]]:
    """The tokens that TeX would see, and the comments by line."""
    tokens, comments = [], {}
    joined = False  # A comment swallows its line's end and the next line's indentation.
    for match in _TOKEN.finditer(source):
        kind, text = match.lastgroup or "", match[0]
        if kind == "comment":
            comments[line] = text
        elif kind == "listing" and match["environment"] != "comment":
            tokens.append(Token(kind, match["lines"], line))
        elif kind == "verb":
            tokens.append(Token("text", match["inline"], line))
        elif kind != "listing" and not (joined and kind == "space"):
            tokens.append(Token(kind, text, line))
        joined = kind == "comment" or (joined and kind == "space")
        line += text.count("\n")
    return tokens, comments


def normalized(text: str) -> str:
    """One spelling for characters that look alike, and none for those that cannot be seen."""
    if text.isascii() or text == "\u2009":  # A thin space may group digits.
        return text
    text = unicodedata.normalize("NFKC", _SUPERSCRIPTS.sub(r"^\g<0>", text)).translate(_LOOKALIKES)
    return "".join(character for character in text if unicodedata.category(character) != "Cf")


def text_of(tokens: list[Token]) -> str:
    return "".join(token.text for token in tokens).strip()


class Stream:
    def __init__(self, tokens: list[Token]) -> None:
        self._waiting = tokens[::-1]
        self._steps = 10_000 + _STEPS_PER_TOKEN * len(tokens)
        self.macros: dict[str, Macro] = {}
        self.line = 1

    def __bool__(self) -> bool:
        return bool(self._waiting)

    def take(self) -> Token:
        if not self._waiting:
            raise Unreadable("The file ends inside a command or a group")
        token = self._waiting.pop()
        self.line = token.line
        self._spend(1)
        return token

    def put_back(self, *tokens: Token) -> None:
        self._spend(sum(1 + len(token.text) // 10 for token in tokens))
        self._waiting.extend(reversed(tokens))

    def bring_in(self, tokens: list[Token]) -> None:
        self._steps += _STEPS_PER_TOKEN * len(tokens)
        self._waiting.extend(reversed(tokens))

    def word(self) -> list[Token]:
        tokens = []
        while self._waiting and self._waiting[-1].kind == "text":
            tokens.append(self.take())
        return tokens

    def _spend(self, steps: int) -> None:
        self._steps -= steps
        if self._steps < 0:
            raise Unreadable("Macros or groups nest too deeply here")

    def skip_spaces(self) -> None:
        while self._waiting and self._waiting[-1].kind == "space":
            self.take()

    def accept(self, sign: str) -> bool:
        """Take the next token if it is this sign."""
        found = bool(self._waiting) and self._waiting[-1].is_sign(sign)
        if found:
            self.take()
        return found

    def until(self, sign: str) -> list[Token]:
        """The tokens before `sign`, which counts only outside braces."""
        tokens, depth = [], 0
        while not (token := self.take()).is_sign(sign) or depth > 0:
            depth += token.is_sign("{") - token.is_sign("}")
            tokens.append(token)
        return tokens

    def argument(self) -> list[Token]:
        self.skip_spaces()
        token = self.take()
        if token.kind == "text" and len(token.text) > 1:
            self.put_back(token._replace(text=token.text[1:]))
            return [token._replace(text=token.text[0])]
        return self.until("}") if token.is_sign("{") else [token]

    def option(self, brackets: str = "[]") -> list[Token] | None:
        return self.until(brackets[1]) if self.accept(brackets[0]) else None

    def define(self, command: str) -> None:
        """Read the definition that follows `\\newcommand`, `\\def` or the like."""
        self.accept("*")
        name = text_of(self.argument())
        self.skip_spaces()
        if command == "let":
            self.accept("=")
            macro = Macro(0, self.argument())
        elif command.endswith("def"):
            pattern = self.until("{")
            if any(token.kind not in ("parameter", "space") for token in pattern):
                raise Unreadable(f"{name} is defined with delimited arguments")
            macro = Macro(text_of(pattern).count("#"), self.until("}"))
        else:
            count, default = text_of(self.option() or []), self.option()
            macro = Macro(int(count) if re.fullmatch("[0-9]", count) else 0, self.argument(), default)
        if command.endswith("environment"):
            self.macros[f"begin {name}"], self.macros[f"end {name}"] = macro, Macro(0, self.argument())
        elif command != "providecommand" or name not in self.macros:
            self.macros[name] = macro

    def expand(self, name: str, line: int) -> None:
        """Replace a macro and its arguments by its body, which counts as standing on `line`."""
        macro, arguments = self.macros[name], []
        if macro.default is not None:
            arguments.append(self.option() or [token._replace(line=line) for token in macro.default])
        arguments += [self.argument() for _ in range(macro.arguments - len(arguments))]
        by_parameter = {f"#{index}": argument for index, argument in enumerate(arguments, 1)}
        for token in reversed(macro.body):
            self.put_back(*by_parameter.get(token.text, [token._replace(line=line)]))
