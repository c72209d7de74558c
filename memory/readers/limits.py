"""How much of a file is read. docs/formats.md states each of these."""

# A JPEG is decoded at an eighth of its size; every other picture takes four bytes a pixel.
JPEG_PIXELS = 260_000_000
PIXELS = 130_000_000
PAGES = 10_000
UNPACKED_BYTES = 2_000_000_000
PACKED_FILES = 50_000

CHARACTERS = 2_000_000
OCR_PAGES = 500
SPEECH_SECONDS = 4 * 3600
KEY_FRAMES = 24
ATTACHMENTS = 100
MAIL_DEPTH = 4
# For what has to be in memory all at once: a mail, a drawing, a web page.
WHOLE_BYTES = 64_000_000

FRAME_SIDE = 1568
THUMBNAIL_SIDE = 320
