"""Calls an openJII-compatible route as openJII's clients do, with the standard library alone.

It needs PETRI_URL, and a signing key's PETRI_KEY_ID and PETRI_KEY_SECRET:

    echo '{"data": {"a": 1.0, "b": 2}}' | python3 signed.py /api/v1/macros/sum/execute
"""

import hashlib
import hmac
import json
import os
import sys
import time
from typing import Any
from urllib.request import Request, urlopen


def post(path: str, payload: Any) -> Any:
    timestamp = str(int(time.time()))
    canonical = json.dumps(payload, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    signature = hmac.new(os.environ["PETRI_KEY_SECRET"].encode(), f"{timestamp}:{canonical}".encode(), hashlib.sha256)
    headers = {
        "Content-Type": "application/json",
        "x-api-key-id": os.environ["PETRI_KEY_ID"],
        "x-databricks-timestamp": timestamp,
        "x-databricks-signature": signature.hexdigest(),
    }
    # The body need not be the canonical text: this one is unsorted, spaced and escaped.
    with urlopen(Request(os.environ["PETRI_URL"] + path, json.dumps(payload).encode(), headers)) as response:
        return json.load(response)


if __name__ == "__main__":
    print(json.dumps(post(sys.argv[1], json.load(sys.stdin.buffer))))
