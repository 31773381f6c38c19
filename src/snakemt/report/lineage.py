"""Where the boxes and arrows lie in the drawing of which corpus and model came from which."""

from graphlib import TopologicalSorter
from typing import Any

BOX_WIDTH, BOX_HEIGHT, _ACROSS, _DOWN = 140, 42, 164, 84


def lay_out(edges: list[tuple[str, str, str]]) -> dict[str, Any]:
    """Each box stands one row above the first that is made from it."""
    made_from: dict[str, list[str]] = {}
    for origin, result, _ in edges:
        made_from.setdefault(result, []).append(origin)
    order = list(TopologicalSorter(made_from).static_order())
    row: dict[str, int] = {}
    for node in order:
        row[node] = max((row[origin] + 1 for origin in made_from.get(node, [])), default=0)
    for node in (node for node in order if node not in made_from):
        row[node] = min(row[result] for origin, result, _ in edges if origin == node) - 1
    rows = [[node for node in order if row[node] == at] for at in range(max(row.values()) + 1)]
    width = max(map(len, rows)) * _ACROSS
    places = {
        node: ((width - len(nodes) * _ACROSS) / 2 + (at + 0.5) * _ACROSS, down * _DOWN + 2)
        for down, nodes in enumerate(rows)
        for at, node in enumerate(nodes)
    }

    def path(origin: str, result: str) -> str:
        (x, y), (to_x, to_y) = places[origin], places[result]
        points: tuple[float, ...]
        if to_y - y <= _DOWN:
            below = y + BOX_HEIGHT
            points = x, below, x, to_y - 14, to_x, below + 4, to_x, to_y - 2
        else:  # a longer arrow passes the rows between on their right
            out, half, middle = width + 12 * (to_y - y) / _DOWN, BOX_WIDTH / 2, BOX_HEIGHT / 2
            bends = out, y + _DOWN / 2, out, to_y - middle
            points = x + half, y + middle, *bends, to_x + half + 2, to_y + middle
        return "M{:g} {:g} C{:g} {:g} {:g} {:g} {:g} {:g}".format(*points)

    return {
        "width": width + 12 * len(rows),
        "height": (len(rows) - 1) * _DOWN + BOX_HEIGHT + 4,
        "box": (BOX_WIDTH, BOX_HEIGHT),
        "boxes": [(*node.split(" ", 1), *place) for node, place in places.items()],
        "arrows": [
            (path(origin, result), f"{origin} {how} {result}") for origin, result, how in edges
        ],
    }
