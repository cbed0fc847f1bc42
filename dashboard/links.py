"""Widgets whose state is the page's address, so that a link restores the view.

A choice is stored as its position among the options. No id, label or word enters an address.
"""

from collections.abc import Callable, Sequence
from typing import Any, NoReturn, TypeVar

import streamlit as st

Option = TypeVar("Option")


def numbers(name: str, below: int) -> list[int]:
    """What the address holds under this name, without anything out of range."""
    parts = st.query_params.get(name, "").split("-")
    return [int(part) for part in parts if part.isdecimal() and len(part) < 9 and int(part) < below]


def _encode(positions: int | Sequence[int]) -> str:
    return str(positions) if isinstance(positions, int) else "-".join(map(str, positions))


def put(name: str, positions: int | Sequence[int]) -> None:
    st.query_params[name] = _encode(positions)


def go(address: str, *, keep: Sequence[str] = (), **positions: int | Sequence[int]) -> NoReturn:
    """Open another page of the same run. `keep` names the choices that carry over."""
    kept = {name: st.query_params[name] for name in ("run", *keep) if name in st.query_params}
    chosen = {name: _encode(at) for name, at in positions.items()}
    st.switch_page(
        st.Page(lambda: None, url_path=address, title=address), query_params=kept | chosen
    )


def _bound(name: str, value: Any, to_positions: Callable[[Any], Any]) -> dict[str, Any]:
    key = f"link-{name}"
    st.session_state[key] = value
    return {"key": key, "on_change": lambda: put(name, to_positions(st.session_state[key]))}


def one_of(
    widget: Callable[..., Any],
    label: str,
    options: Sequence[Option],
    name: str,
    default: int = 0,
    **more: Any,
) -> Option:
    options = list(options)
    current = options[next(iter(numbers(name, len(options))), default)]
    return widget(label, options, **_bound(name, current, options.index), **more)


def among(
    widget: Callable[..., Any],
    label: str,
    options: Sequence[Option],
    whole: Sequence[Option],
    name: str,
    **more: Any,
) -> Option:
    """One of some `options`, stored by its position in the `whole` that they were drawn from."""
    wanted = (whole[position] for position in numbers(name, len(whole)))
    current = next((option for option in wanted if option in options), options[0])
    return widget(label, options, **_bound(name, current, whole.index), **more)


def some_of(
    widget: Callable[..., Any], label: str, options: Sequence[Option], name: str, **more: Any
) -> list[Option]:
    options = list(options)
    current = [options[position] for position in dict.fromkeys(numbers(name, len(options)))]
    bound = _bound(name, current, lambda chosen: list(map(options.index, chosen)))
    return widget(label, options, **bound, **more)


def number(
    widget: Callable[..., Any], label: str, name: str, *, most: int, default: int, **more: Any
) -> int:
    current = max(1, next(iter(numbers(name, most + 1)), min(default, most)))
    return widget(label, 1, most, **_bound(name, current, int), **more)


def switch(widget: Callable[..., Any], label: str, name: str) -> bool:
    return widget(label, **_bound(name, numbers(name, 2) == [1], int))
