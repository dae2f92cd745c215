"""Conditions and formulas over measurements, such as `max_error <= 1e-6 and value <= ceiling`."""

import ast
import math
import operator
import statistics
from collections.abc import Callable, Mapping
from itertools import pairwise
from typing import Any

MAX_LENGTH = 500

_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
    ast.Not: operator.not_,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
}
_FUNCTIONS: dict[str, Callable[[list[float]], float]] = {
    "geomean": statistics.geometric_mean,
    "mean": statistics.fmean,
    "sum": math.fsum,
    "min": min,
    "max": max,
    "abs": lambda values: math.fabs(*values),
    "sqrt": lambda values: math.sqrt(*values),
}


def names_in(expression: str) -> set[str]:
    """The measurements that it reads. Raises ValueError if it is no expression."""
    return {node.id for node in ast.walk(_parse(expression)) if isinstance(node, ast.Name)} - _FUNCTIONS.keys()


def evaluate(expression: str, values: Mapping[str, float]) -> float:
    """Its value; a condition gives 1 or 0. Raises ValueError for an unknown name or an undefined result."""
    try:
        return float(_value(_parse(expression), values))
    except (ArithmeticError, TypeError, RecursionError) as error:
        raise ValueError(f"{expression!r} cannot be computed: {error}") from error


def _parse(expression: str) -> ast.expr:
    if len(expression) > MAX_LENGTH:
        raise ValueError(f"an expression may have {MAX_LENGTH} characters")
    try:
        return ast.parse(expression.strip(), mode="eval").body
    except SyntaxError as error:
        raise ValueError(f"{expression!r} is not an expression: {error.msg}") from error


def _value(node: ast.expr, values: Mapping[str, float]) -> Any:
    def of(part: ast.expr) -> Any:
        return _value(part, values)

    match node:
        case ast.Constant(value=int() | float() as number):
            return float(number)
        case ast.Name(id=name) if name in values:
            return values[name]
        case ast.Name(id=name):
            raise ValueError(f"{name} was not measured")
        case ast.UnaryOp(op=sign, operand=operand) if type(sign) in _OPERATORS:
            return _OPERATORS[type(sign)](of(operand))
        case ast.BinOp(left=left, op=sign, right=right) if type(sign) in _OPERATORS:
            return _OPERATORS[type(sign)](of(left), of(right))
        case ast.BoolOp(op=joiner, values=parts):
            return (all if isinstance(joiner, ast.And) else any)(of(part) for part in parts)
        case ast.Compare(left=first, ops=signs, comparators=rest) if all(type(sign) in _OPERATORS for sign in signs):
            pairs = pairwise(of(part) for part in (first, *rest))
            return all(_OPERATORS[type(sign)](*pair) for sign, pair in zip(signs, pairs, strict=True))
        case ast.IfExp(test=test, body=body, orelse=otherwise):
            return of(body if of(test) else otherwise)
        case ast.Call(func=ast.Name(id=name), args=arguments, keywords=[]) if name in _FUNCTIONS:
            parts = [part for argument in arguments for part in getattr(argument, "elts", [argument])]
            return _FUNCTIONS[name]([of(part) for part in parts])
    raise ValueError(f"{ast.unparse(node)!r} is not allowed in an expression")
