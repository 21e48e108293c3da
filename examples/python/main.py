"""An operator that keeps a ConfigMap for each Notice."""

import sys
from urllib.error import HTTPError

import kube

# The planted bug: a manager for each key, so that none drops a key that has left the spec.
KEEP_REMOVED = "--keep-removed" in sys.argv


def apply(notice, manager, data):
    name, namespace, uid = (notice["metadata"][key] for key in ("name", "namespace", "uid"))
    owner = {"apiVersion": notice["apiVersion"], "kind": notice["kind"], "name": name, "uid": uid, "controller": True}
    child = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name, "ownerReferences": [owner]}, "data": data}
    path = f"/api/v1/namespaces/{namespace}/configmaps/{name}?fieldManager={manager}&force=true"
    kube.request("PATCH", path, child, "application/apply-patch+yaml").close()


def reconcile(notice):
    spec = notice.get("spec", {})
    if KEEP_REMOVED:
        for key, value in spec.items():
            apply(notice, key, {key: value})
    else:
        apply(notice, "notice-operator", spec)


for notice in kube.watch("/apis/python.example.com/v1/notices"):
    try:
        reconcile(notice)
    except HTTPError as error:
        print(notice["metadata"]["name"], error, flush=True)
