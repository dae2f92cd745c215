"""One small language, a part of Python's, for a plan's conditions, a paper's formulas and the gate's readings."""

import ast
import math
import operator
import statistics
import warnings
from collections import ChainMap
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, cast

MAX_LENGTH = 500
MAX_STEPS = 10_000

Functions = Mapping[str, Callable[..., Any]]

_ARITHMETIC: dict[type, Callable[..., float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}
_COMPARISONS: dict[type, Callable[..., bool]] = {
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.In: lambda item, items: item in items,
    ast.NotIn: lambda item, items: item not in items,
}
# Each takes its values one by one, or in lists.
_AGGREGATES: dict[str, Callable[[list[Any]], Any]] = {
    "geomean": statistics.geometric_mean,
    "mean": statistics.fmean,
    "sum": math.fsum,
    "min": min,
    "max": max,
    "abs": lambda values: math.fabs(*values),
    "sqrt": lambda values: math.sqrt(*values),
    "all": all,
    "any": any,
    "len": lambda values: float(len(values)),
}


class Steps:
    """Bounds the time and the memory that evaluations take."""

    def __init__(self, most: int, whole: Steps | None = None) -> None:
        self._left, self._whole = most, whole

    def part(self, most: int) -> Steps:
        return Steps(most, self)

    def spend(self, steps: int) -> None:
        self._left -= steps
        if self._left < 0:
            raise ValueError("it takes too many steps")
        if self._whole:
            self._whole.spend(steps)


def names_in(expression: str) -> set[str]:
    """The measurements that it reads. Raises ValueError if it is no expression."""
    nodes = list(ast.walk(parse(expression)))
    called = {node.func for node in nodes if isinstance(node, ast.Call) and getattr(node.func, "id", "") in _AGGREGATES}
    return {node.id for node in nodes if isinstance(node, ast.Name) and node not in called}


def evaluate(expression: str, values: Mapping[str, float]) -> float:
    """Its value; a condition gives 1 or 0. Raises ValueError for an unknown name or an undefined result."""
    value = value_of(parse(expression), values, {}, Steps(MAX_STEPS))
    if not isinstance(value, int | float):
        raise ValueError(f"{expression!r} gives no number")
    return float(value)


def parse(expression: str, longest: int = MAX_LENGTH) -> ast.expr:
    if len(expression) > longest:
        raise ValueError(f"an expression may have {longest} characters")
    try:
        with warnings.catch_warnings(action="ignore"):  # Of a backslash in a string.
            tree = ast.parse(expression.strip(), mode="eval").body
        ast.unparse(tree)  # Then it is shallow enough for any other walk too.
    except SyntaxError as error:
        raise ValueError(f"{expression[:200]!r} is not an expression: {error.msg}") from error
    except (RecursionError, MemoryError) as error:
        raise ValueError("the expression is nested too deeply") from error
    return tree


def value_of(node: ast.expr, values: Mapping[str, Any], functions: Functions, steps: Steps) -> Any:
    """A number, a truth, a text or a list of those. It can reach nothing but `values` and `functions`."""
    try:
        return _Evaluation(functions, steps).of(node, values)
    except (ArithmeticError, TypeError, AttributeError, RecursionError) as error:
        raise ValueError(f"{ast.unparse(node)[:200]!r} cannot be computed: {error}") from error


@dataclass
class _Evaluation:
    functions: Functions
    steps: Steps

    def of(self, node: ast.expr, values: Mapping[str, Any]) -> Any:
        def of(part: ast.expr) -> Any:
            return self.of(part, values)

        self.steps.spend(1)
        match node:
            case ast.Constant(value=bool() | str() as value):
                return value
            case ast.Constant(value=int() | float() as number):
                return float(number)
            case ast.Name(id=name) if name in values:
                return values[name]
            case ast.Name(id=name):
                raise ValueError(f"{name} was not measured")
            case ast.UnaryOp(op=ast.Not(), operand=operand):
                return not of(operand)
            case ast.UnaryOp(op=sign, operand=operand) if type(sign) in _ARITHMETIC:
                return _ARITHMETIC[type(sign)](of(operand))
            case ast.BinOp(left=left, op=sign, right=right) if type(sign) in _ARITHMETIC:
                return _ARITHMETIC[type(sign)](of(left) + 0.0, of(right) + 0.0)  # Of numbers, never of texts or lists.
            case ast.BoolOp(op=joiner, values=parts):
                return (all if isinstance(joiner, ast.And) else any)(of(part) for part in parts)
            case ast.Compare(left=first, ops=signs, comparators=rest) if all(type(s) in _COMPARISONS for s in signs):
                pairs = pairwise(self._counted(of(part)) for part in (first, *rest))
                return all(_COMPARISONS[type(sign)](*pair) for sign, pair in zip(signs, pairs, strict=True))
            case ast.IfExp(test=test, body=body, orelse=otherwise):
                return of(body if of(test) else otherwise)
            case ast.List(elts=parts) | ast.Tuple(elts=parts) | ast.Set(elts=parts):
                return [self._counted(of(part)) for part in parts]
            case ast.ListComp() | ast.GeneratorExp():
                return list(self._items(node.elt, node.generators, values))
            case ast.Call(func=ast.Name(id=name), args=arguments, keywords=keywords) if name in self.functions:
                return self.functions[name](*map(of, arguments), **{str(one.arg): of(one.value) for one in keywords})
            case ast.Call(func=ast.Name(id="all"), args=[ast.GeneratorExp() as items], keywords=[]):
                return all(self._items(items.elt, items.generators, values))  # It stops at the one that fails.
            case ast.Call(func=ast.Name(id=name), args=arguments, keywords=[]) if name in _AGGREGATES:
                given = (self._counted(of(argument)) for argument in arguments)
                return _AGGREGATES[name](
                    [one for part in given for one in (part if isinstance(part, list) else [part])]
                )
        raise ValueError(f"{ast.unparse(node)[:200]!r} is not allowed in an expression")

    def _counted(self, value: Any) -> Any:
        """A list costs its size wherever it is used, so that nesting one in another cannot multiply the work."""
        for part in value if isinstance(value, list) else ():
            self.steps.spend(1)
            self._counted(part)
        return value

    def _items(self, item: ast.expr, loops: list[ast.comprehension], values: Mapping[str, Any]) -> Iterator[Any]:
        if not loops:
            yield self._counted(self.of(item, values))
            return
        loop, *inner = loops
        for value in self.of(loop.iter, values):
            self.steps.spend(1)
            several = isinstance(loop.target, ast.Tuple)
            names = [name.id for name in getattr(loop.target, "elts", [loop.target])]
            own = ChainMap[str, Any](dict(zip(names, value if several else [value], strict=True)), cast(Any, values))
            if all(self.of(condition, own) for condition in loop.ifs):
                yield from self._items(item, inner, own)
