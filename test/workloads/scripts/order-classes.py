import statistics
from dataclasses import asdict, dataclass


@dataclass
class Group:
    name: str
    median: float
    spread: float


def summarise(name: str) -> Group:
    cents = [line["cents"] for line in json["lines"] if line["group"] == name]
    return Group(name, statistics.median(cents), statistics.pstdev(cents))


return [asdict(summarise(name)) for name in sorted({line["group"] for line in json["lines"]})]
