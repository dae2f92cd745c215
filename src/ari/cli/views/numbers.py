"""Numbers as the terminal shows them."""

from ari.protocol.measurement import Interval


def number(value: float | None, sign: str = "") -> str:
    return "none" if value is None else f"{value:{sign}.6g}"


def with_interval(value: float | None, interval: Interval | None, sign: str = "", level: float = 0.95) -> str:
    bounds = (
        f" ({100 * level:.4g}% interval {number(interval[0], sign)} to {number(interval[1], sign)})" if interval else ""
    )
    return number(value, sign) + bounds


def dollars(cost: float | None) -> str:
    if cost is None:
        return "price unknown"
    return f"${cost:.4f}" if 0 < cost < 0.1 else f"${cost:.2f}"
