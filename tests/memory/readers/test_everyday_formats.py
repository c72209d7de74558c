"""Mailboxes, calendars, contact cards, RTF, captions and JSON are read as text, and numbers as they are shown."""

import io
import json
from datetime import timedelta
from email.message import EmailMessage

import openpyxl
import pytest

from memory.readers import identify, limits
from memory.readers.documents.number_formats import shown
from tests.memory.readers.samples import docx, places

EVENT = """BEGIN:VEVENT
DTSTAMP:20240201T090000Z
DTSTART;TZID=W. Europe Standard Time:20240312T140000
RRULE:FREQ=WEEKLY;BYDAY=TU,TH;COUNT=4
SUMMARY:Check-up\\, Zoë
ATTENDEE;CN="Lee, Ann":mailto:ann@example.org
DESCRIPTION:See the <b>orthod
 ontist</b>.\\nBring the retainer.
BEGIN:VALARM
DESCRIPTION:Reminder
END:VALARM
END:VEVENT
"""
EVENT_TEXT = """Check-up, Zoë
When: Tue 2024-03-12 14:00 W. Europe Standard Time
Repeats: weekly, on Tuesday, Thursday, 4 times
With: Lee, Ann <ann@example.org>
See the orthodontist.
Bring the retainer."""
ANDROID_CARD = """BEGIN:VCARD
VERSION:2.1
N;CHARSET=UTF-8;ENCODING=QUOTED-PRINTABLE:M=C3=BCller;J=C3=B6=
rg;;;
TEL;CELL;PREF:+49 170 5550100
PHOTO;ENCODING=BASE64;JPEG:/9j/4AAQSkZJRgABAQAAAQABAAD
 /2wBDAAIBAQEBAQIBAQECAg

END:VCARD
"""
APPLE_CARD = """BEGIN:VCARD
VERSION:3.0
N:Lee;Ann;;;
FN:Ann Lee
ORG:Weir & Co;
item1.ADR;type=HOME:;;1 Mill Lane;Bath;;BA1 1AA;
item2.X-ABRELATEDNAMES:Sam
item2.X-ABLabel:_$!<Spouse>!$_
NOTE:Keeps bees\\, and hens
END:VCARD
"""
SCROLLING = """WEBVTT
Kind: captions

NOTE made by a machine

00:41:06.000 --> 00:41:08.000 align:start position:0%
\x20
the<00:41:06.300><c> ferry</c><c.colorE5E5E5> leaves</c>

00:41:08.000 --> 00:41:08.010
the ferry leaves

00:41:08.010 --> 00:41:09.000
the ferry leaves
at dawn

7f3a/12-0
41:10.000 --> 41:11.000
<v Ann Lee>Fish &amp; chips</v>
"""
SUBRIP = "1\n00:00:01,500 --> 00:00:02,000\n{\\an8}<i>No.</i>\n\n2\n0:00:03,000 --> 0:00:04,000\nNo.\n\n3 < 4\n"
RTF = (
    rb"{\rtf1\ansi\ansicpg1252{\fonttbl{\f0 Helvetica;}{\f1\fcharset204 Arial;}}{\info{\creatim\yr2019\mo3\dy4\hr9}}"
    rb"{\header Draft\par}\f0 Die K\'fcndigung \u-10179?\u-8704? {\f1\'ea\'eb\'fe\'f7}{\*\footnote See below}"
    rb"{\pict\pngblip 89504e47}{\shp{\*\shpinst{\sp{\sn fillColor}{\sv 255}}{\shptxt Boxed}}}\par}"
)


def calendar(*events):
    return f"BEGIN:VCALENDAR\nVERSION:2.0\n{''.join(events)}END:VCALENDAR\n"


def mailbox(*bodies):
    return "".join(
        "From a@example.org Mon Mar  4 10:00:00 2024\n"
        f"Subject: No {day}\nDate: {day} Mar 2024 10:00 +0100\n\n{body}\n\n"
        for day, body in enumerate(bodies, 1)
    )


SAMPLES = {
    "ics": calendar(EVENT),
    "vcf": APPLE_CARD,
    "vtt": SCROLLING,
    "srt": SUBRIP,
    "json": json.dumps([{"town": "Gräfenberg"}], indent=1),
    "mbox": mailbox("One", "Two"),
    "rtf": RTF.decode(),
}


@pytest.mark.parametrize("extension", SAMPLES)
def test_a_format_is_known_without_its_name_and_read_alike_from_windows(saved, reading_of, extension):
    content = SAMPLES[extension].encode()
    from_windows = SAMPLES[extension].replace("\n", "\r\n").encode("utf-8-sig")
    assert {identify(saved(each), "upload").extension for each in (content, from_windows)} == {extension}
    assert places(reading_of(from_windows)) == places(reading_of(content))


def test_an_invitation_is_unfolded_and_dated(reading_of):
    reading = reading_of(calendar(EVENT).encode())
    assert (places(reading), reading.title, reading.problem) == ([(None, EVENT_TEXT)], "Check-up, Zoë", None)
    assert reading.taken_at.isoformat() == "2024-02-01T09:00:00+00:00"


def test_a_damaged_entry_costs_only_itself(reading_of):
    holiday = "BEGIN:VEVENT\nSUMMARY:Hut\nDTSTART;VALUE=DATE:20240312\nDTEND;VALUE=DATE:20240314\nEND:VEVENT\n"
    reading = reading_of(calendar(holiday, "BEGIN:VTODO\nSUMMARY:Cut off\n", EVENT).encode())
    first, second, third = places(reading)
    assert (first, third) == (("entry 1", "Hut\nWhen: Tue 2024-03-12 to Wed 2024-03-13"), ("entry 3", EVENT_TEXT))
    assert ("Cut off" in second[1], reading.problem) == (True, "entry 2 is damaged, and is kept as written")


def test_an_invitation_in_a_mail_is_read(reading_of):
    mail = EmailMessage()
    mail["Subject"] = "Invitation"
    mail.set_content("Please come")
    mail.add_alternative(calendar(EVENT), subtype="calendar")
    assert places(reading_of(mail.as_bytes()))[1:] == [(None, "Please come"), ("attachment 1", EVENT_TEXT)]


def test_contact_cards_of_both_kinds(reading_of):
    reading = reading_of((ANDROID_CARD + APPLE_CARD + "BEGIN:VCARD\nFN:Cut").encode())
    ann = "Ann Lee\nOrganisation: Weir & Co\nAddress (home): 1 Mill Lane, Bath, BA1 1AA\nRelated (spouse): Sam"
    assert places(reading)[:2] == [
        ("card 1", "Jörg Müller\nPhone (cell): +49 170 5550100"),
        ("card 2", f"{ann}\nNote: Keeps bees, and hens"),
    ]
    assert reading.problem == "card 3 is damaged, and is kept as written"


def test_captions_give_each_word_once_with_its_time(reading_of):
    said = [("41:06", "the ferry leaves"), ("41:08", "at dawn"), ("41:10", "Ann Lee: Fish & chips")]
    assert places(reading_of(SCROLLING.encode())) == said
    sections = reading_of(SUBRIP.encode()).sections
    assert [(section.seconds, section.text) for section in sections] == [(1.5, "No."), (3, "No. 3 < 4")]


def test_rtf_with_its_header_footnote_and_text_box(reading_of):
    reading = reading_of(RTF)
    assert places(reading) == [(None, "Draft\nDie Kündigung 😀 ключ\nSee below\nBoxed")]
    assert (reading.taken_at.isoformat(), reading.problem) == ("2019-03-04T09:00:00", None)
    assert reading_of(RTF[:-50]).problem == "its end is cut off"


def test_every_mail_of_a_mailbox_is_read(reading_of):
    reading = reading_of(mailbox("Hello\n\nFrom here it is 10:30 by bus.\n>From me", "Second").encode())
    (first, text), (second, last) = places(reading)
    assert (first, second, reading.taken_at.day, reading.problem) == ("mail 1", "mail 2", 2, None)
    assert text.endswith("Hello\n\nFrom here it is 10:30 by bus.\nFrom me")
    assert last == "Subject: No 2\nDate: Sat, 02 Mar 2024 10:00:00 +0100\n\nSecond"


def test_a_mailbox_may_be_larger_than_a_mail_and_says_what_was_cut(reading_of, monkeypatch):
    monkeypatch.setattr(limits, "WHOLE_BYTES", 200)
    reading = reading_of(mailbox("long\n" * 100, "Second", "Third").encode())
    assert (reading.sections[-1].text[-5:], "of a mail were read" in reading.problem) == ("Third", True)


def test_json_strings_are_read_as_the_text_that_they_stand_for(reading_of):
    lines = [{"a": 'Gräfenberg\n"😀"', "n": 1.50}, {"b": "für".encode().decode("latin-1"), "c": "iVBOR0" * 200}]
    content = "\n".join(map(json.dumps, lines)) + '\n// C:\\new\n{"cut'
    text = '{"a": "Gräfenberg\n"😀"", "n": 1.5}\n{"b": "für", "c": "(binary data)"}\n// C:\\new\n{"cut'
    assert places(reading_of(content.encode(), "log.jsonl")) == [(None, text)]


@pytest.mark.parametrize(
    ("value", "number_format", "text"),
    [
        (1249.5, '"$"#,##0.00', "$1,249.50"),
        (-1249.5, '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_);_(@_)', "$(1,249.50)"),
        (-3, "#,##0.00\\ [$€-407]", "-3.00 €"),
        (-3, "0.0;[Red]0.0", "-3.0"),
        (0.15, "0%", "15%"),
        (0.12345, "0.0#%", "12.35%"),
        (2134, "00000", "02134"),
        (2025550100, "[<=9999999]###\\-####;\\(###\\)\\ ###\\-####", "(202) 555-0100"),
        (1.5, "# ?/?", "1 1/2"),
        (0.25, "# ?/8", "2/8"),
        (12345.678, "0.00E+00", "1.23E+04"),
        (2_500_000, '0.0,,"M"', "2.5M"),
        (2.5, 'General" kg"', "2.5 kg"),
        (42, ";;;", "42"),
        (0.1 + 0.2, "General", "0.3"),
    ],
)
def test_a_number_is_shown_by_its_format(value, number_format, text):
    assert shown(value, number_format) == text


def test_a_workbook_is_read_as_it_is_shown(reading_of):
    book = openpyxl.Workbook()
    book.active.append([0.15, None, True, timedelta(hours=26, minutes=5)])
    book.active["A1"].number_format = "0%"
    book.save(file := io.BytesIO())
    assert places(reading_of(file.getvalue())) == [("sheet Sheet", "15%\t\tTRUE\t26:05:00")]


def test_fractions_powers_and_formulas_in_word_keep_their_numbers_apart(reading_of):
    def parts(name, **texts):
        return f"<{name}>{''.join(f'<{part}><r><t>{text}</t></r></{part}>' for part, text in texts.items())}</{name}>"

    half = parts("f", num=1, den=2)
    formula = parts("sSup", e="x", sup=2) + "<r><t>=</t></r>" + parts("f", num="a+b", den=2) + parts("rad", e="y")
    body = (
        f"<p><r><t>Add 1</t></r><oMath>{half}</oMath><r><t> cups</t></r></p><p><oMath><r><t>2</t></r>{half}</oMath></p>"
        f"<p><oMath>{formula}</oMath></p>"
        "<p><r><t>10</t></r><r><rPr><vertAlign val='superscript'/></rPr><t>3</t></r><r><t> or 4</t></r></p>"
    )
    assert places(reading_of(docx(body))) == [(None, "Add 1 1/2 cups\n2 1/2\nx^2=(a+b)/2√y\n10³ or 4")]
