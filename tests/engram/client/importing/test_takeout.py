from tests.support.memory import drawing

TOP = "Takeout/Google Fotos"


def sidecar(seconds, **more):
    return {"title": "x.jpg", "photoTakenTime": {"timestamp": str(seconds)}, **more}


def test_pictures_meet_their_sidecars_across_zips_once_and_stay_forgotten(daemon, run_import, make_zip):
    weir, second, edited, bare = (drawing(colour=colour) for colour in ("red", "green", "blue", "pink"))
    lyon = {"geoData": {"latitude": 45.764, "longitude": 4.8357}, "people": [{"name": "Grandmother"}]}
    pictures = {
        f"{TOP}/Ferien/IMG_1.jpg": weir,
        f"{TOP}/Fotos von 2017/IMG_1.jpg": weir,
        f"{TOP}/Fotos von 2017/IMG_1(1).jpg": second,
        f"{TOP}/Fotos von 2017/IMG_1-bearbeitet.jpg": edited,
        f"{TOP}/Fotos von 2017/binned.jpg": drawing(colour="black"),
        f"{TOP}/Fotos von 2017/empty.jpg": b"",
        f"{TOP}/Fotos von 2021/IMG-20210612-WA0004.jpg": bare,
        "Takeout/archive_browser.html": "<p>Index</p>",
    }
    sidecars = {
        f"{TOP}/Ferien/Metadaten.json": {"albumData": {"title": "Summer by the river"}},
        f"{TOP}/Fotos von 2017/IMG_1.jpg.supplemental-metadata.json": sidecar(1500120000, description="Picnic", **lyon),
        f"{TOP}/Fotos von 2017/IMG_1.jpg.supplemental-metadata(1).json": sidecar(1510000000),
        f"{TOP}/Fotos von 2017/binned.jpg.json": sidecar(1500120000, trashed=True),
        f"{TOP}/Fotos von 2017/elsewhere.jpg.json": sidecar(1500120000),
    }
    parts = make_zip("takeout-001.zip", pictures), make_zip("takeout-002.zip", sidecars)
    assert (run_import(*parts, "--dry-run")["files"], daemon.search(type="image")) == (4, [])

    done = run_import(*parts)
    assert [done[name] for name in ("sources", "files", "trashed", "absent", "incidental")] == [["takeout"], 4, 1, 1, 1]
    assert ["empty.jpg" in problem for problem in done["problems"]] == [True]
    stored = {hit["filename"]: hit for hit in daemon.search()}
    assert {name: hit["timestamp"][:10] for name, hit in stored.items()} == {
        "IMG_1.jpg": "2017-07-15",
        "IMG_1-bearbeitet.jpg": "2017-07-15",
        "IMG_1(1).jpg": "2017-11-06",
        "IMG-20210612-WA0004.jpg": "2021-06-12",
    }
    picnic = stored["IMG_1.jpg"]
    assert (picnic["description"], picnic["tags"]) == ("Picnic", ["Grandmother", "Summer by the river"])
    assert "Lyon" in picnic["place"]

    daemon.post("/api/forget", {"ids": [picnic["id"]]})
    second, again = run_import(*parts), run_import(*parts, "--again")
    assert (second["files"], second["known"], again["files"], again["forgotten"]) == (0, 0, 0, 2)
