import hashlib
import random
import uuid

import pytest

from memory.readers.name_dates import date_in

DATED = {
    "IMG-20210612-WA0004.jpg": "2021-06-12T00:00:00",
    "PTT-20210612-WA0011.opus": "2021-06-12T00:00:00",
    "IMG_20210612_214107_1.jpg": "2021-06-12T21:41:07",
    "IMG20210612214107.jpg": "2021-06-12T21:41:07",
    "20210612_214107(0).jpg": "2021-06-12T21:41:07",
    "DJI_20210612214107_0001_D.JPG": "2021-06-12T21:41:07",
    "PXL_20210612_214107123.MP.jpg": "2021-06-12T21:41:07+00:00",
    "GMT20210612-214107_Recording.m4a": "2021-06-12T21:41:07+00:00",
    "FB_IMG_1623534067123.jpg": "2021-06-12T21:41:07+00:00",
    "Screenshot_20210612-214107_Maps.png": "2021-06-12T21:41:07",
    "Screenshot_2021-06-12-21-41-07-123_com.app.jpg": "2021-06-12T21:41:07",
    "Screenshot 2021-06-12 at 9.41.07\u202fPM.png": "2021-06-12T21:41:07",
    "Screen Shot 2021-06-12 at 12.41.07 AM.png": "2021-06-12T00:41:07",
    "Screenshot 2021-06-12 214107.png": "2021-06-12T21:41:07",
    "Bildschirmfoto 2021-06-12 um 21.41.07.png": "2021-06-12T21:41:07",
    "Captura de pantalla 2021-06-12 a las 21.41.07.png": "2021-06-12T21:41:07",
    "WhatsApp Image 2021-06-12 at 21.41.07 (1).jpeg": "2021-06-12T21:41:07",
    "signal-2021-06-12-214107.jpg": "2021-06-12T21:41:07",
    "photo_12_2021-06-12_21-41-07.jpg": "2021-06-12T21:41:07",
    "2021-06-12T21:41:07.log": "2021-06-12T21:41:07",
    "scan_20210612_0003.pdf": "2021-06-12T00:00:00",
    "2021-06-12-99-77.txt": "2021-06-12T00:00:00",
    "journal/2021_06_12.md": "2021-06-12T00:00:00",
    "1962.07.04 wedding.tif": "1962-07-04T00:00:00",
    "2021年6月12日.txt": "2021-06-12T00:00:00",
    "Minutes 12th June 2021.txt": "2021-06-12T00:00:00",
    "Scan Jun 12, 2021.pdf": "2021-06-12T00:00:00",
    "Rechnung 25.06.2021.pdf": "2021-06-25T00:00:00",
    "06-25-2021.pdf": "2021-06-25T00:00:00",
    "statement 2021-06-12 to 2021-07-11.pdf": "2021-06-12T00:00:00",
}
UNDATED = """IMG_2019.jpg DSC20191304.jpg 03-04-2019.pdf report-2019.pdf 2019-03.txt order-20190304.pdf no.20190304.pdf
    a20190304f.jpg 120190304.jpg 201903041.jpg 4006381-20190304.pdf 1623534067123.jpg app-v2019.03.04.zip
    20190304-1234-4abc-8def-123456789abc.png 20190304_10155512345678901_n.jpg 2019-02-30.md 2021-06-12/photo.jpg
    10.0.13.2019.log Marathon-10-2019.gpx"""


@pytest.mark.parametrize("name", DATED)
def test_a_date_in_a_name_is_found(name):
    assert date_in(name).isoformat() == DATED[name]


def test_other_digits_are_no_date():
    hashes = [hashlib.md5(bytes(length)).hexdigest() for length in range(2000)]
    chance = random.Random(1)
    numbers = [str(chance.randrange(10**length)) for length in (9, 10, 12, 13, 16) for _ in range(500)]
    uuids = [str(uuid.UUID(each)) for each in hashes]
    assert [name for name in (*UNDATED.split(), *hashes, *numbers, *uuids) if date_in(name)] == []
