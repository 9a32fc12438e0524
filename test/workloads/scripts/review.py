import re
from collections import Counter
from datetime import datetime

counts = Counter(re.findall(r"[a-z]+", json["text"].lower()))
return {
    "distinct": len(counts),
    "top": sorted(counts, key=lambda word: (-counts[word], word))[:3],
    "month": datetime.fromisoformat(json["posted"]).strftime("%Y-%m"),
    "author": re.sub(r"^(.).*@", r"\1***@", json["author"]),
}
