# `original` is a name in data/raw/, which `chalklab fetch` fills from `address`. Without it, the
# function of the dataset's name in datasets.py makes the `embedded` form.

iris:
  credit: Anderson's and Fisher's measurements, in the UCI version.
  embedded: original
  original: iris.csv
  address: https://raw.githubusercontent.com/SzamanFL/umz20/6689d6b69e5cb349999846ac7768028953ff65af/wyk/iris.csv
  sha256: 1692ac7ac4b4bb267d6f1b4da75fdb4ca597fc1b6232ceefcdc70e63f66465cd

bayes_nasty:
  credit: A file of the course “Uczenie maszynowe”.
  embedded: stand-in
  original: bayes_nasty.tsv
  address: https://raw.githubusercontent.com/SzamanFL/umz20/6689d6b69e5cb349999846ac7768028953ff65af/wyk/bayes_nasty.tsv
  sha256: 183e26afcb11b635642ab4c797d9be0a58b0b1aa7292fe8125e367cc7e83a097

classification:
  credit: A file of the course “Uczenie maszynowe”.
  embedded: stand-in
  original: classification.tsv
  address: https://raw.githubusercontent.com/SzamanFL/umz20/6689d6b69e5cb349999846ac7768028953ff65af/wyk/classification.tsv
  sha256: bb22970163ac4e6906a0106a393043b453efac083b7ee2e086f46406593990cc
