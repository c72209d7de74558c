from engram import config_file
from tests.support.chroma import ChromaRun


def test_with_no_daemon_the_chroma_server_is_asked_and_left_as_it_is(doctor, home, tmp_path):
    server = ChromaRun(tmp_path / "server")
    config_file.set_values(home, {"index.url": server.url, "index.key": "fake-Canary-key"})
    report = doctor()
    assert "connection refused" in report.of("warning")["index"]
    assert "fake-Canary-key" not in report.printed
    try:
        server.start()
        assert "answers" in doctor().of("ok")["index"]
        assert server.collections() == {}
    finally:
        server.kill()
