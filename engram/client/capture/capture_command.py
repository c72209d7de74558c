"""`engram capture`: pause, resume, exclude a project, and see how things stand on this machine."""

from collections.abc import Sequence
from pathlib import Path

from engram.client import output, project
from engram.client.capture import daemon_down, spool
from engram.client.capture.privacy import PrivacyRules
from engram.client.capture.state import Json
from engram.client.errors import Failure

ACTIONS = ("status", "pause", "resume", "exclude", "include")


def control(action: str, folder: str | None) -> tuple[Json, str]:
    rules, lines = PrivacyRules(), []
    if action == "pause":
        rules.pause()
    elif action == "resume":
        rules.resume()
    elif action in ("exclude", "include"):
        chosen = _folder(folder or ".", rules)
        rules.exclude(chosen, action == "exclude")
        if action == "exclude":
            lines.append(f"What {project.identify(chosen)['name']} has stored so far stays until `engram forget`.")
        elif rules.excludes(chosen):
            raise Failure(f"{chosen} lies in a folder that is excluded. Include that one; `engram capture` names it.")
    waiting, reason = len(spool.waiting()), daemon_down.reason()
    lines.insert(0, "Capture is paused; `engram capture resume` starts it again." if rules.paused else "Capture is on.")
    lines += [f"Excluded: {one['name']} ({one['folder']})" for one in rules.excluded]
    if waiting:
        lines.append(f"Waiting for the daemon: {waiting:,}. {reason or ''}".strip())
        spool.start_sender()
    return {"paused": rules.paused, "excluded": rules.excluded, "waiting": waiting, "outage": reason}, "\n".join(lines)


def _folder(given: str, rules: PrivacyRules) -> Path:
    """One that is excluded may have been deleted since, and may be given by its project's name."""
    folder = project.real(Path(given).expanduser())
    if folder.is_dir():
        return folder
    for one in rules.excluded:
        if given == one["name"] or str(folder) == one["folder"]:
            return Path(one["folder"])
    raise Failure(f"{given} is not a folder. Name the project's folder, or run this inside it.")


def main(arguments: Sequence[str]) -> int:
    parser = output.parser("capture", "Pause or resume the capture of Claude Code, or exclude a project from it.")
    parser.add_argument("action", nargs="?", choices=ACTIONS, default="status")
    parser.add_argument("folder", nargs="?", help="for exclude and include; by default the current one")
    options = parser.parse_intermixed_args(arguments)
    if options.folder and options.action not in ("exclude", "include"):
        parser.error(f"{options.action} is for all projects, and takes no folder")
    return output.report(lambda: control(options.action, options.folder), options.json)
