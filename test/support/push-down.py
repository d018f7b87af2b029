"""Reads an ORC file with Spark: push-down.py FILE FILTER...

Prints, as JSON, the answer to each filter without push-down, with it, and with it row by row.
"""
import json
import sys

from pyspark.sql import SparkSession

spark = (
    SparkSession.builder.master("local[2]")
    .config("spark.ui.enabled", "false")
    .config("spark.sql.session.timeZone", "UTC")
    .getOrCreate()
)
path, *filters = sys.argv[1:]
answers = []
for push_down, vectorized in [(False, True), (True, True), (True, False)]:
    spark.conf.set("spark.sql.orc.filterPushdown", push_down)
    spark.conf.set("spark.sql.orc.enableVectorizedReader", vectorized)
    table = spark.read.orc(path)
    digest = ["count(*)", "bit_xor(xxhash64(*))"]
    answers.append([list(table.where(text).selectExpr(*digest).first()) for text in filters])
print(json.dumps(answers))
