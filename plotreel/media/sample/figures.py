"""The picture book's characters and props. Each is about 20 units tall."""

from .pen import Pen

FOX, CREAM, DARK = "#e8702a", "#fdf3e3", "#35241f"
BEAR, BEAR_SHADE, MUZZLE = "#8a5a3b", "#70462c", "#dfbb91"
GOLD, WOOD, RED = "#f6c945", "#7a4a28", "#c8402f"


def _fox_head(pen: Pen, asleep: bool = False) -> None:
    for ear in (-2.6, 1.2):
        pen.polygon(FOX, (ear - 1.6, 2), (ear - 0.3, 7.6), (ear + 2.2, 2.6))
        pen.polygon(DARK, (ear - 0.7, 3.6), (ear - 0.2, 6.4), (ear + 1, 3.8))
    pen.oval(FOX, 0, 0, 4.4, 3.8)
    pen.polygon(FOX, (2, 3), (8.4, -1), (1, -3))
    pen.blob(CREAM, (-4.4, -0.8), (2, -0.6), (11, -0.8), (2, -4.4), (-3, -3.8))
    pen.oval(DARK, 8, -1, 0.8)
    if asleep:
        pen.line(DARK, 0.35, [(1, 0.9), (2, 0.4), (3, 0.8)])
    else:
        pen.oval(DARK, 2.2, 0.8, 0.55, 0.7)
        pen.oval("white", 2.4, 1.1, 0.18)


def _fox_tail(pen: Pen) -> None:
    pen.blob(FOX, (2, 0), (-4, -4), (-13, 0), (-15, 7), (-6, 5))
    pen.blob(CREAM, (-9.6, 0.4), (-13, 0.6), (-17, 8), (-9, 5.8), (-11, 3.4))


def _fox_on_its_feet(pen: Pen, stride: float) -> None:
    for hip, swing in ((-5, 1), (5, -0.6), (-5, -1), (5, 1)):
        knee, paw = (hip + swing * stride / 2, 4), (hip + swing * stride, stride / 4)
        pen.line(FOX, 2, [(hip, 9), knee])
        pen.line(DARK, 1.6, [knee, paw])
    _fox_tail(pen.at(-7, 10))
    pen.oval(FOX, 0, 9.5, 8.5, 4)
    pen.oval(CREAM, 6, 10, 2.6, 3)
    _fox_head(pen.at(8, 15))


def fox(pen: Pen) -> None:
    _fox_on_its_feet(pen, 1.6)


def running_fox(pen: Pen) -> None:
    _fox_on_its_feet(pen, 6.5)


def sitting_fox(pen: Pen) -> None:
    _fox_tail(pen.at(-4, 2.5))
    pen.blob(FOX, (-8, -0.5), (6, -0.5), (5, 16), (-1, 16))
    pen.oval(CREAM, 3, 9.5, 2, 4)
    for paw in (1.4, 3.8):
        pen.line(DARK, 1.5, [(paw, 4), (paw, 0.4)])
    _fox_head(pen.at(2.4, 16))


def sleeping_fox(pen: Pen) -> None:
    pen.oval(FOX, 0, 4.4, 9, 4.8)
    _fox_tail(pen.at(-7, 2, 0.8))
    _fox_head(pen.at(7, 4), asleep=True)


def _bear(pen: Pen, legs: float) -> None:
    for side in (-1, 1):
        pen.line(BEAR_SHADE, 4, [(3 * side, legs + 3), (3.4 * side if legs else 6 * side, 1.6)])
        pen.line(BEAR_SHADE, 3, [(5 * side, legs + 11), (8 * side, legs + 6)])
    pen.oval(BEAR, 0, legs + 7.5, 6.6, 7.5)
    pen.oval(MUZZLE, 0.5, legs + 6.5, 3.8, 4.8)
    head = pen.at(0, legs + 17.5)
    for side in (-1, 1):
        head.oval(BEAR, 4 * side, 3.9, 1.9)
        head.oval(MUZZLE, 4 * side, 4, 1)
    head.oval(BEAR, 0, 0, 5.4, 4.8)
    head.oval(MUZZLE, 1, -1.5, 2.5, 2)
    head.oval(DARK, 1.2, -0.7, 0.95, 0.65)
    head.line(DARK, 0.3, [(0.2, -2.1), (1.1, -2.5), (2, -2.1)])
    for eye in (-1.2, 2.8):
        head.oval(DARK, eye, 1.3, 0.5, 0.6)


def bear(pen: Pen) -> None:
    _bear(pen, legs=4)


def sitting_bear(pen: Pen) -> None:
    _bear(pen, legs=0)


def old_map(pen: Pen) -> None:
    pen.polygon("#f0dcaa", (-8, 0), (8, 0.6), (7, 4), (8.4, 7), (7.4, 11), (-7.6, 10.4), (-7, 5))
    for dash in range(5):
        pen.oval(WOOD, -5.4 + 1.8 * dash, 2.4 + 2.2 * (dash % 2) + 0.7 * dash, 0.4)
    pen.line(RED, 0.7, [(3.6, 6), (6, 8.6)])
    pen.line(RED, 0.7, [(3.6, 8.6), (6, 6)])


def treasure(pen: Pen) -> None:
    pen.blob("#5c3720", (-8, 4), (8, 4), (8, 15), (-8, 15))
    for coin in range(18):
        pen.oval(GOLD if coin % 2 else "#e0a82e", -5.4 + 1.35 * (coin % 9), 7.4 + 1.2 * (coin // 9), 1.2)
    pen.polygon(WOOD, (-7, 0), (7, 0), (7, 7), (-7, 7))
    for band in (-5, 0, 5):
        pen.line(GOLD, 0.8, [(band, 0.4), (band, 6.6)])


def basket(pen: Pen) -> None:
    pen.line(WOOD, 0.6, [(-3.6, 5), (-2.6, 9), (0, 10), (2.6, 9), (3.6, 5)])
    for apple in (-2, 0, 2):
        pen.oval(RED, apple, 5.2, 1.4)
    pen.polygon("#c8924e", (-3, 0), (3, 0), (4.2, 5), (-4.2, 5))


def campfire(pen: Pen) -> None:
    pen.blob("#f08a24", (-5, 1), (5, 1), (3, 8), (0, 14), (-2, 7))
    pen.blob(GOLD, (-3, 1), (3, 1), (0, 9))
    for side in (-1, 1):
        pen.line(WOOD, 1.5, [(-5 * side, 0), (5 * side, 1.8)])


def rock(pen: Pen) -> None:
    pen.blob("#7d8290", (-12, -1), (12, -1), (9, 12), (-2, 16), (-10, 9))
    pen.blob("#959aa6", (-7, 6), (2, 8), (4, 13), (-4, 13))
