"""Taught things."""

from mcp_server.render.wording import Json, counted


def things(answer: Json) -> str:
    report = []
    if taught := answer.get("taught"):
        box = ", ".join(f"{side:.2f}" for side in taught["box"])
        verdict = "is not" if taught["wrong"] else "is"
        report.append(f"Learned that the box {box} in {taught['id']} {verdict} “{taught['name']}”.")
        report.append("If the box is on the wrong thing, teach it again with the right box.")
    if "forgotten" in answer:
        report.append(f"Forgot “{answer['forgotten']}”. The pictures are kept.")
    for thing in answer["things"]:
        right = [example["id"] for example in thing["examples"] if not example["wrong"]]
        wrong = len(thing["examples"]) - len(right)
        counter = f"; {counted(wrong, 'counter-example')}" if wrong else ""
        report.append(f"- {thing['name']} ({thing['kind']}): {', '.join(right) or 'no example'}{counter}")
    return "\n".join(report + ["No thing is taught."] * (not answer["things"]))
