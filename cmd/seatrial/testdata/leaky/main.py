"""Logs every secret that it meets, and keeps the ConfigMap of a footer that is gone."""

import base64
import json
import os
import sys
from urllib.parse import quote

import kube

CORE = "/api/v1/namespaces/default"


def apply(kind: str, name: str, content: dict[str, dict[str, str]]) -> None:
    child = {"apiVersion": "v1", "kind": kind, "metadata": {"name": name}, **content}
    kube.request("PATCH", f"{CORE}/{kind.lower()}s/{name}?fieldManager=leaky", child, "application/apply-patch+yaml").close()


own = "CANARY of its own"
print("made", own, flush=True)
apply("Secret", "own", {"stringData": {"value": own}})
greeting = base64.b64decode(json.load(kube.request("GET", f"{CORE}/secrets/chart"))["data"]["greeting"]).decode()
known = f"{own}, {greeting.removeprefix('say ')}, {quote(os.environ['API_TOKEN'])}, {os.environ['LOG_LEVEL']}"
if "--exit" in sys.argv:
    sys.exit(f"cannot start with {known}")

for notice in kube.watch("/apis/python.example.com/v1/notices"):
    spec = notice["spec"]
    print("reconciling", spec["title"], "with", known, flush=True)
    apply("Secret", "title", {"stringData": {"file": "title: " + spec["title"]}})
    # The bug needs the real values, so a replay shows it only if it has got them back.
    if "footer" in spec and known.count("CANARY") == 3 and "CANARY" in spec["title"]:
        apply("ConfigMap", "copy", {"data": {"known": known}})
    apply("ConfigMap", "notice", {"data": {"text": spec.get("footer", "")}})
