"""Small files made on the spot."""

import io

import av
from PIL import Image, ImageDraw, ImageFont

from tests.support.memory import drawing


def pdf(pages):
    """Each page is a list of lines."""
    kids = " ".join(f"{4 + 2 * number} 0 R" for number in range(len(pages)))
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} >>",
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>",
    ]
    for lines in pages:
        content = "BT /F 10 Tf 14 TL 40 760 Td " + " ".join(f"({line}) '" for line in lines) + " ET"
        page = f"/MediaBox [0 0 612 792] /Resources << /Font << /F 3 0 R >> >> /Contents {len(objects) + 2} 0 R"
        objects.append(f"<< /Type /Page /Parent 2 0 R {page} >>")
        objects.append(f"<< /Length {len(content)} >>\nstream\n{content}\nendstream")
    body, table = "%PDF-1.4\n", "0000000000 65535 f \n"
    for number, entry in enumerate(objects, 1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{entry}\nendobj\n"
    size = len(objects) + 1
    trailer = f"trailer << /Size {size} /Root 1 0 R >>\nstartxref\n{len(body)}\n%%EOF\n"
    return f"{body}xref\n0 {size}\n{table}{trailer}".encode("ascii")


def film(*scenes, seconds_each=10):
    """A silent MP4. Each scene is a shape and a colour."""
    encoded = io.BytesIO()
    with av.open(encoded, "w", format="mp4") as container:
        stream = container.add_stream("mpeg4", rate=1, options={"g": "1"})
        stream.width, stream.height = 320, 240
        for scene in scenes:
            for _ in range(seconds_each):
                container.mux(stream.encode(av.VideoFrame.from_image(Image.open(io.BytesIO(drawing(*scene))))))
        container.mux(stream.encode())
    return encoded.getvalue()


def sign(*lines):
    image = Image.new("RGB", (640, 360), "white")
    ImageDraw.Draw(image).text((20, 30), "\n".join(lines), "black", ImageFont.load_default(30), spacing=16)
    encoded = io.BytesIO()
    image.save(encoded, "JPEG", quality=92)
    return encoded.getvalue()
