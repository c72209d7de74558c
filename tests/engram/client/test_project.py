import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engram.client.project import identify, normalise, root


def git(folder, *arguments):
    folder.mkdir(parents=True, exist_ok=True)
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
    subprocess.run(["git", *identity, *arguments], cwd=folder, check=True, capture_output=True)


@pytest.mark.parametrize("remotes", [True, False])
def test_two_repositories_of_one_name_with_a_worktree_and_a_subfolder_are_two_projects(tmp_path, remotes):
    for owner in "ab":
        git(tmp_path / owner / "api", "init")
        if remotes:
            git(tmp_path / owner / "api", "remote", "add", "upstream", "https://example.com/shared/api")
            git(tmp_path / owner / "api", "remote", "add", "origin", f"git@example.com:{owner}/api.git")
    git(tmp_path / "a/api", "commit", "--allow-empty", "-m", "First")
    git(tmp_path / "a/api", "worktree", "add", str(tmp_path / "fix"))
    first, *same, second = (identify(tmp_path / name) for name in ("a/api", "fix", "fix/web", "a/api/web", "b/api"))
    assert same == [first] * 3
    assert (first["name"], second["name"], first["key"] == second["key"]) == ("api", "api", False)
    assert root(tmp_path / "fix/web") == tmp_path / "fix"


@pytest.mark.parametrize(
    "url",
    [
        "git@Example.com:Team/api.git",
        "ssh://git@example.com:2222/team/api.git/",
        "https://me:fake/Canary@1@example.com/team/api",
        "https://example.com/team/api.git?token=fake",
    ],
)
def test_a_remote_is_the_same_by_any_protocol_and_has_no_credentials(url):
    assert normalise(url) == "example.com/team/api"


@pytest.mark.parametrize("url", ["/srv/api.git", "../api", "file:///srv/api.git", r"C:\code\api", "./a:b"])
def test_a_folder_is_no_remote(url):
    assert normalise(url) == ""


def test_outside_a_repository_the_folder_that_was_opened_is_the_project(tmp_path):
    assert identify(tmp_path / "notes") == {"key": str(tmp_path / "notes"), "name": "notes"}
    assert root(tmp_path / "notes/2026", str(tmp_path / "notes")) == tmp_path / "notes"
    assert root(tmp_path / "other", str(tmp_path / "notes")) == tmp_path / "other"


@given(st.text(st.characters(), max_size=400))
def test_any_folder_has_a_key_and_a_name(name):
    assert all(text.encode() for text in identify(f"/nowhere/{name}").values())
