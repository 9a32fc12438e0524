"""Runs the script `price` over a column of JSON text, in a pandas UDF.

It needs PETRI_URL, and PETRI_API_KEY with the scope submit:

    petri script push price docs/examples/demo/price.js
    python3 pipeline.py            # on a pandas data frame
    python3 pipeline.py --spark    # on a local Spark session
"""

import json
import os
import sys
import time
import uuid
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import pandas as pd

URL, KEY = os.environ["PETRI_URL"], os.environ["PETRI_API_KEY"]


def call(path: str, body: bytes | None = None) -> bytes:
    """Tries again through an outage. The idempotency key keeps that from running or billing anything twice."""
    headers = {"Authorization": f"Bearer {KEY}", "Content-Type": "application/x-ndjson"}
    headers["Idempotency-Key"] = str(uuid.uuid4())
    pause = 1
    while True:
        try:
            with urlopen(Request(URL + path, body, headers)) as response:
                return bytes(response.read())
        except OSError as error:
            if pause > 30 or isinstance(error, HTTPError) and error.code not in (429, 502, 503, 504):
                raise
        time.sleep(pause)
        pause *= 2


def item(text: object) -> str:
    """A row that is null or not JSON becomes an item without data, which fails by itself."""
    try:
        return json.dumps({"data": json.loads(text), "context": {"tax_rate": 0.2}} if isinstance(text, str) else {})
    except ValueError:
        return "{}"


def price(data: pd.Series) -> pd.DataFrame:
    """Gives each row its output or its error, in order."""
    batch = json.loads(call("/v1/batches?script=price", "\n".join(map(item, data)).encode()))
    envelopes = map(json.loads, call(f"/v1/batches/{batch['id']}/results?wait=true").splitlines())
    rows = [(json.dumps(e["output"]), None) if e["success"] else (None, e["error"]["message"]) for e in envelopes]
    return pd.DataFrame(rows, columns=["output", "error"], index=data.index)


def main() -> None:
    orders = pd.DataFrame({"data": ['{"lines": [{"qty": 2, "cents": 450}]}', '{"lines": null}', "not JSON"]})
    if "--spark" in sys.argv:
        from pyspark.sql import SparkSession
        from pyspark.sql.functions import pandas_udf

        spark = SparkSession.builder.master("local[1]").getOrCreate()
        udf = pandas_udf(price, "output string, error string")
        frame = spark.createDataFrame(orders).withColumn("result", udf("data"))
        priced = frame.select("data", "result.*").toPandas()
    else:
        priced = orders.join(price(orders["data"]))
    print(priced.to_json(orient="records", lines=True), end="")


if __name__ == "__main__":
    main()
