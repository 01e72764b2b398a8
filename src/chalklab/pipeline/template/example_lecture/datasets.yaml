# The function of each dataset's name in datasets.py makes it. For a file of your own in data/raw/,
# delete both files, and write `source: {path: FILE}` in conf/data/$run.yaml.
$run:
  credit: The Wisconsin breast cancer data of Wolberg, Street and Mangasarian, from scikit-learn.
  embedded: original
