"""The scene that the simulated camera sees when it is given nothing else."""

from PIL import Image, ImageDraw, ImageFont

SIZE = (640, 480)
OVERSAMPLING = 2  # drawn large and shrunk, for smooth edges

# Shape, colour and coordinates, from back to front.
ROOM = [
    ("rectangle", "#e9dfcf", (0, 0, 640, 330)),
    ("rectangle", "#b98352", (0, 330, 640, 455)),
    ("rectangle", "#8f6039", (0, 455, 640, 480)),
]
WINDOW = [
    ("box", "#ffffff", (400, 36, 600, 206)),
    ("rectangle", "#a5d5f2", (410, 46, 590, 196)),
    ("ellipse", "#ffe27a", (535, 60, 573, 98)),
    ("ellipse", "#ffffff", (425, 84, 480, 104)),
    ("ellipse", "#ffffff", (440, 72, 472, 100)),
    ("polygon", "#86bd7c", (410, 196, 410, 170, 455, 148, 520, 176, 560, 160, 590, 172, 590, 196)),
    ("rectangle", "#ffffff", (497, 46, 503, 196)),
    ("rectangle", "#ffffff", (410, 118, 590, 124)),
]
LAMP = [
    ("polygon", "#f6edcf", (112, 166, 160, 134, 290, 330, 120, 330)),
    ("ellipse", "#9f6d42", (28, 356, 122, 376)),
    ("ellipse", "#2f5d62", (32, 348, 112, 370)),
    ("line", "#2f5d62", (72, 356, 40, 222, 104, 122)),
    ("ellipse", "#ffe9a0", (122, 136, 152, 166)),
    ("polygon", "#3b777d", (92, 122, 114, 106, 168, 128, 104, 174)),
]
LAPTOP = [
    ("ellipse", "#9f6d42", (160, 384, 440, 412)),
    ("box", "#30343c", (200, 210, 396, 346)),
    ("rectangle", "#1b2330", (208, 218, 388, 338)),
    *(
        ("box", color, (218 + indent, 230 + 14 * row, 218 + indent + length, 236 + 14 * row))
        for row, (color, indent, length) in enumerate(
            [("#c792ea", 0, 70), ("#82aaff", 14, 110), ("#c3e88d", 28, 84), ("#f78c6c", 28, 120), ("#82aaff", 14, 52)]
        )
    ),
    ("polygon", "#c9ced6", (200, 346, 396, 346, 426, 394, 170, 394)),
    ("polygon", "#8b929e", (210, 352, 386, 352, 400, 376, 196, 376)),
    ("box", "#b2b8c2", (272, 380, 324, 390)),
]
MUG = [
    ("ellipse", "#9f6d42", (444, 400, 516, 418)),
    ("ellipse", "#c8433a", (484, 364, 520, 400)),
    ("ellipse", "#b98352", (492, 372, 512, 392)),
    ("box", "#d9534a", (448, 354, 498, 412)),
    ("ellipse", "#f3e9e0", (448, 347, 498, 363)),
    ("ellipse", "#5a3620", (452, 350, 494, 361)),
]
PLANT = [
    ("ellipse", "#9f6d42", (542, 358, 616, 376)),
    ("polygon", "#3f8f4f", (574, 320, 540, 290, 526, 244, 562, 274)),
    ("polygon", "#3f8f4f", (580, 320, 592, 272, 628, 246, 614, 292)),
    ("polygon", "#55a862", (577, 320, 562, 268, 578, 220, 594, 268)),
    ("polygon", "#c96f45", (548, 322, 606, 322, 598, 368, 556, 368)),
    ("box", "#db8355", (543, 312, 611, 326)),
]
NOTEBOOK = [
    ("polygon", "#f7f3e8", (52, 404, 138, 398, 152, 440, 56, 448)),
    ("polygon", "#3d5a98", (50, 400, 136, 394, 150, 434, 54, 442)),
]


def draw_desk() -> Image.Image:
    image = Image.new("RGB", (SIZE[0] * OVERSAMPLING, SIZE[1] * OVERSAMPLING))
    pen = ImageDraw.Draw(image)
    for shape, color, coordinates in (*ROOM, *WINDOW, *LAMP, *LAPTOP, *MUG, *PLANT, *NOTEBOOK):
        points = [value * OVERSAMPLING for value in coordinates]
        if shape == "box":
            pen.rounded_rectangle(points, 5 * OVERSAMPLING, fill=color)
        elif shape == "line":
            pen.line(points, fill=color, width=7 * OVERSAMPLING, joint="curve")
        else:
            getattr(pen, shape)(points, fill=color)
    font = ImageFont.load_default(13 * OVERSAMPLING)
    pen.text((10 * OVERSAMPLING, 460 * OVERSAMPLING), "simulated camera", fill="#f3e9e0", font=font)
    return image.reduce(OVERSAMPLING)
