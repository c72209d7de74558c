"""Mailboxes, calendars, contact cards, RTF, captions and JSON are read as text, and numbers as they are shown."""

import io
import json
import re
from datetime import timedelta
from email.message import EmailMessage

import openpyxl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from memory.readers import identify, limits
from memory.readers.documents.number_formats import shown
from tests.memory.readers.samples import docx, places, zipped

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


@pytest.mark.parametrize("extension", ["ics", "vcf", "srt", "mbox"])
@pytest.mark.parametrize("line_end", ["\r", " \n"])
def test_other_line_ends_change_nothing(reading_of, extension, line_end):
    encoded_mail = "From - \nSubject: Hut\nContent-Transfer-Encoding: base64\n\nVGhlIGtleQ==\n"
    sample = encoded_mail if extension == "mbox" else SAMPLES[extension].replace("\n ", "")
    changed = re.sub(r"(?<=.)\n", line_end, sample).replace("\n", line_end[-1])
    assert places(reading_of(changed.encode(), f"a.{extension}")) == places(reading_of(sample.encode()))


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


def test_nothing_in_a_calendar_is_left_out_unsaid(reading_of):
    event = (
        "BEGIN:VEVENT\nSUMMARY:Choir\nDTSTAMP:soon\nRRULE:FREQ=MONTHLY;BYDAY=-1FR\nATTACH:https://example.org/songs\n"
        "ATTACH;ENCODING=BASE64;VALUE=BINARY:aGVsbG8=\nEND:VEVENT\n"
    )
    zone = "BEGIN:VTIMEZONE\nTZID:Here\nBEGIN:STANDARD\nTZOFFSETTO:+0100\nEND:STANDARD\nEND:VTIMEZONE\n"
    busy = "BEGIN:VFREEBUSY\nCOMMENT:Away\nEND:VFREEBUSY\n"
    reading = reading_of(calendar("X-WR-CALNAME:Home\\, sweet\n", zone, event, busy).encode())
    text = "Choir\nRepeats: monthly, on the last Friday\nAttachment: https://example.org/songs\nCOMMENT:Away"
    assert places(reading) == [(None, text), (None, "Home, sweet")]
    assert reading.problem == "entry 1 has a damaged line; the file attached to entry 1 was not read"
    assert reading_of(calendar(EVENT).encode()[:-14]).problem == "its end is cut off"


@pytest.mark.parametrize("content", [calendar(EVENT), APPLE_CARD.replace("Sam", "Zoë")], ids=["ics", "vcf"])
def test_a_line_may_be_folded_inside_a_character(reading_of, content):
    folded = content.encode().replace("ë".encode(), b"\xc3\r\n \xab")
    assert places(reading_of(folded)) == places(reading_of(content.encode()))


@pytest.mark.parametrize("extension", SAMPLES)
@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(at=st.floats(0.3, 1), length=st.integers(0, 20), junk=st.text('\n :;=,\\{}"<>ä1', max_size=4))
def test_damage_in_the_middle_never_makes_a_file_unreadable(reading_of, extension, at, length, junk):
    sample = SAMPLES[extension]
    start = int(at * len(sample))
    reading = reading_of((sample[:start] + junk + sample[start + length :]).encode(), f"a.{extension}")
    assert "only in part" not in (reading.problem or "")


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


def test_a_card_in_other_spellings_and_with_another_inside(reading_of):
    inner = "AGENT:\nBEGIN:VCARD\nFN:Sam\nEND:VCARD\nNOTE:Keeps bees\n"
    card = "BEGIN:VCARD\nVERSION:2.1\nFN;ENCODING=quoted-printable:Gau=C3=9F, Carl\n{}END:VCARD\n"
    assert places(reading_of(card.format("").encode())) == [(None, "Gauß, Carl")]
    birthday = card.format("BDAY;X-APPLE-OMIT-YEAR=1604:1604-03-14\n")
    assert places(reading_of(birthday.encode())) == [(None, "Gauß, Carl\nBirthday: --03-14")]
    assert "Keeps bees" in reading_of(card.format(inner).encode()).sections[-1].text


def test_captions_give_each_word_once_with_its_time(reading_of):
    said = [("41:06", "the ferry leaves"), ("41:08", "at dawn"), ("41:10", "Ann Lee: Fish & chips")]
    assert places(reading_of(SCROLLING.encode())) == said
    sections = reading_of(SUBRIP.encode()).sections
    assert [(section.seconds, section.text) for section in sections] == [(1.5, "No."), (3, "No. 3 < 4")]


def test_rtf_with_its_header_footnote_and_text_box(reading_of):
    reading = reading_of(RTF)
    assert places(reading) == [(None, "Draft\nDie Kündigung 😀 ключ\nSee below\nBoxed")]
    assert (reading.taken_at.isoformat(), reading.problem) == ("2019-03-04T09:00:00", None)
    assert reading_of(RTF[:-50]).problem == "its end is cut off or damaged"


@pytest.mark.parametrize(
    ("source", "text"),
    [
        (rb"5 {\f1 m}g, {\f1\'a3} 10{\super\fs9 3} H{\sub 2}O {\f1\u-3999\'61}", "5 μg, ≤ 10³ H₂O α"),
        (rb'5 {\field{\*\fldinst SYMBOL 109 \\f "Symbol" \\s 12}{\fldrslt\f1}}g', "5 μg"),
        (rb"Pay {\deleted\revauthdel1 100}{\revised 200}", "Pay 200"),
        (rb"One {\*\shppict{\pict{\*\picprop}\bin4 }}{\}}two", "One two"),
        (rb"{\*\shppict{\pict{\*\picprop}89}}C:\\bin1", r"C:\bin1"),
        (rb'{\field{\*\fldinst{HYPERLINK "http://a"}}{\fldrslt One}} and ' * 2 + b"end", "One and One and end"),
    ],
)
def test_rtf_says_what_a_word_processor_shows(reading_of, source, text):
    reading = reading_of(rb"{\rtf1{\fonttbl{\f0 Arial;}{\f1\fcharset2{\*\panose 05}Symbol;}}\f0 " + source + b"}")
    assert (places(reading), reading.problem) == ([(None, text)], None)


@pytest.mark.parametrize("line", ["From MAILER-DAEMON", "From a@example.org 2024-03-04T10:00:00Z", "From - "])
def test_mails_may_be_parted_by_any_from_line(reading_of, line):
    content = mailbox("One", "Two").replace("From a@example.org Mon Mar  4 10:00:00 2024", line)
    assert [where for where, _ in places(reading_of(content.encode(), "a.mbox"))] == ["mail 1", "mail 2"]


def test_a_mail_that_is_cut_off_says_so(reading_of):
    mail = EmailMessage()
    mail["Subject"] = "Minutes"
    mail.set_content("Attached")
    mail.add_attachment("word " * 50, filename="minutes.txt")
    assert reading_of(mail.as_bytes()[:-100]).problem == "its end may be cut off"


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


def opendocument(kind, content, **parts):
    return zipped(
        {"mimetype": f"application/vnd.oasis.opendocument.{kind}", "content.xml": f"<d>{content}</d>", **parts}
    )


RAISING = "<style name='T1'><text-properties text-position='super 58%'/></style>"
POWERS = {
    "html": b"<html><p>10<sup>3</sup> or 4",
    "odt": opendocument("text", f"{RAISING}<p>10<span style-name='T1'>3</span> or 4</p>"),
    "slide": docx(
        "<p><r><t>10</t></r><r><rPr baseline='30000'/><t>3</t></r><r><rPr baseline='0'/><t> or 4</t></r></p>"
    ),
}


@pytest.mark.parametrize("kind", POWERS)
def test_a_raised_digit_stays_raised(reading_of, kind):
    assert places(reading_of(POWERS[kind])) == [(None, "10³ or 4")]


def test_equal_cells_that_are_written_once_are_all_read(reading_of):
    cells = [(3, "<p>5</p>"), (2, ""), (1, "<p>7</p>"), (16_000, "")]
    row = "".join(f"<table-cell number-columns-repeated='{count}'>{text}</table-cell>" for count, text in cells)
    sheet = opendocument("spreadsheet", f"<table name='Sums'><table-row>{row}</table-row></table>")
    assert places(reading_of(sheet)) == [("sheet Sums", "5\t5\t5\t\t\t7")]


def test_a_formula_that_is_not_read_is_a_problem(reading_of):
    manifest = "<m><file-entry media-type='application/vnd.oasis.opendocument.formula'/></m>"
    reading = reading_of(opendocument("text", "<p>Add</p>", **{"META-INF/manifest.xml": manifest}))
    assert (places(reading), reading.problem) == ([(None, "Add")], "its formulas were not read")
